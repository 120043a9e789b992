"""What a memory knows about each arm, in the form that rules read."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats


class Tally(NamedTuple):
    """For each arm, the weighted number of rewards that count, their sum, and the sum of their squares.

    >>> from nsbench.policies import new_tally
    >>> tally = new_tally(2)
    >>> tally.add(0, 1.0, 1.0)
    >>> tally.add(0, 0.0, 3.0)
    >>> tally.pulls.tolist(), tally.means.tolist(), tally.widths.tolist()
    ([4.0, 0.0], [0.25, 0.0], [0.5, 0.0])
    """

    pulls: Floats
    sums: Floats
    squares: Floats
    # Kept up to date so that an index costs one multiply-add an arm. Both are 0 for an unplayed arm.
    means: Floats
    widths: Floats  # 1 / sqrt(pulls)
    total: Floats  # One number: the sum of `pulls`.
    scores: Floats  # Room for a round's scores, while the highest is found.

    @property
    def n_arms(self) -> int:
        return len(self.pulls)

    def add(self, arm: int, reward: float, weight: float) -> None:
        """Counts a reward, or with a weight of −1 takes it back."""
        pulls = self.pulls[arm] + weight
        self.total[0] += weight
        self.pulls[arm] = pulls
        if pulls > 0:
            self.sums[arm] = summed = self.sums[arm] + weight * reward
            self.means[arm] = summed / pulls
            self.squares[arm] += weight * reward * reward
            self.widths[arm] = 1 / math.sqrt(pulls)
        else:
            self.sums[arm] = self.squares[arm] = self.means[arm] = self.widths[arm] = 0.0

    def forget(self, arm: int) -> None:
        self.total[0] -= self.pulls[arm]
        self.pulls[arm] = self.sums[arm] = self.squares[arm] = self.means[arm] = self.widths[arm] = 0.0

    def discount(self, gamma: float, widening: float) -> None:
        """Discounts every arm. `widening` is 1 / sqrt(gamma)."""
        self.total[0] *= gamma
        for arm in range(len(self.pulls)):
            self.pulls[arm] *= gamma
            self.sums[arm] *= gamma
            self.squares[arm] *= gamma
            self.widths[arm] *= widening

    def variance(self, arm: int) -> float:
        # Rounding can take it below zero when rewards are constant.
        return max(self.squares[arm] / self.pulls[arm] - self.means[arm] ** 2, 0.0)

    def log_time(self, t: int, from_memory: bool) -> float:
        """ln of the round counted from 1, or of the number of pulls that are remembered."""
        return math.log(max(self.total[0], 1.0) if from_memory else t + 1.0)


def new_tally(n_arms: int) -> Tally:
    """An empty tally, for a memory to fill."""
    pulls, sums, squares, means, widths, scores = _aligned_rows(6, n_arms)
    return Tally(pulls, sums, squares, means, widths, np.zeros(1), scores)


def _aligned_rows(rows: int, length: int) -> Floats:
    """Zeros whose every row starts a cache line of 8, so that no vector straddles two."""
    padded = length + -length % 8
    room = np.zeros(rows * padded + 8)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + rows * padded].reshape(rows, padded)[:, :length]


def unit(value: float) -> float:
    """Clips to [0, 1]."""
    return min(max(value, 0.0), 1.0)
