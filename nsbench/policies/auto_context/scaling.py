"""Puts a context's features on one scale, so that neither their units nor their origins matter."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats

MOST_DEVIATIONS = 4.0


class Scaler(NamedTuple):
    """Each feature's mean and deviation so far, over all arms."""

    seen: Floats
    means: Floats
    squares: Floats  # Of the differences from the mean.

    def standardise(self, rows: Floats) -> None:
        """Takes in a round's rows, which lie end to end, and then turns them into standard scores."""
        size = len(self.means)
        for first in range(0, len(rows), size):
            self.seen[0] += 1
            for i in range(size):
                difference = rows[first + i] - self.means[i]
                self.means[i] += difference / self.seen[0]
                self.squares[i] += difference * (rows[first + i] - self.means[i])
        for i in range(size):
            factor = math.sqrt(self.seen[0] / self.squares[i]) if self.squares[i] > 1e-200 else 0.0
            for place in range(i, len(rows), size):
                score = (rows[place] - self.means[i]) * factor
                rows[place] = min(max(score, -MOST_DEVIATIONS), MOST_DEVIATIONS)


def new_scaler(size: int) -> Scaler:
    return Scaler(np.zeros(1), np.zeros(size), np.zeros(size))
