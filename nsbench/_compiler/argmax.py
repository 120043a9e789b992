"""The place of the highest score, which compiled code finds eight scores at a time."""

import math

from nsbench._common.types import Floats

LANES = 8
# With fewer scores than this, comparing across the lanes costs more than the lanes save.
MANY = 24


def first_highest(scores: Floats) -> int:
    """The first place of the highest score. NaN never wins, and with nothing above −∞ it is 0."""
    return in_lanes(scores) if len(scores) >= MANY else in_turn(scores)


def in_turn(scores: Floats) -> int:
    best, best_score = 0, -math.inf
    for place in range(len(scores)):
        if scores[place] > best_score:
            best, best_score = place, scores[place]
    return best


def in_lanes(scores: Floats) -> int:
    """Replaced by `numba_argmax.py`, for a contiguous array of at least LANES scores."""
    return in_turn(scores)
