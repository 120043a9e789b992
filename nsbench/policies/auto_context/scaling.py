"""Puts a context's features on one scale, so that neither their units nor their origins matter."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Mask
from nsbench.policies.live_arms import is_live

MOST_DEVIATIONS = 4.0


class Scaler(NamedTuple):
    """Each feature's mean and deviation so far, over all live arms."""

    seen: Floats
    means: Floats
    squares: Floats  # Of the differences from the mean.
    values: Floats  # [feature, 3]: its first three different values, or NaN.

    def standardise(self, rows: Floats, available: Mask | None) -> None:
        """Takes in a round's rows, which lie end to end, and then turns them into standard scores."""
        size = len(self.means)
        for first in range(0, len(rows), size):
            if len(rows) > size and not is_live(available, first // size):
                continue
            self.seen[0] += 1
            for i in range(size):
                self.note_value(i, rows[first + i])
                difference = rows[first + i] - self.means[i]
                self.means[i] += difference / self.seen[0]
                self.squares[i] += difference * (rows[first + i] - self.means[i])
        for i in range(size):
            factor = math.sqrt(self.seen[0] / self.squares[i]) if self.squares[i] > 1e-200 else 0.0
            for place in range(i, len(rows), size):
                score = (rows[place] - self.means[i]) * factor
                rows[place] = min(max(score, -MOST_DEVIATIONS), MOST_DEVIATIONS)

    def note_value(self, i: int, value: float) -> None:
        for place in range(3):
            if math.isnan(self.values[i, place]) or self.values[i, place] == value:
                self.values[i, place] = value
                break

    def square(self, i: int, score: float) -> float:
        """As a standard score itself. That of a feature with two values would only repeat the feature."""
        return 0.0 if math.isnan(self.values[i, 2]) else (score * score - 1) / math.sqrt(2)


def new_scaler(size: int) -> Scaler:
    return Scaler(np.zeros(1), np.zeros(size), np.zeros(size), np.full((size, 3), np.nan))
