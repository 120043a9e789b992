"""What a team would do without a bandit."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, Risk, Rng
from nsbench.policies.live import is_live, random_live

_UNDECIDED = -1


class AbTest(NamedTuple):
    """Splits the traffic evenly for `test_share` of the rounds, then sends it all to the best mean.

    It goes on splitting until the test's rewards have arrived. When the winner retires, it tests the live
    arms afresh, for the same share of the rounds that are left.
    """

    horizon: int
    test_share: float
    pulls: Floats
    sums: Floats
    # One number each:
    started: Ints
    heard: Ints  # Rewards have arrived for the rounds before this one.
    winner: Ints

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        if self.winner[0] != _UNDECIDED and not is_live(available, self.winner[0]):
            self.start_test(t)
        rounds = self.test_share * (self.horizon - self.started[0])
        if self.winner[0] == _UNDECIDED and self.heard[0] >= self.started[0] + rounds:
            self.winner[0] = self.best_arm(rng, available)
        return (
            random_live(available, len(self.pulls), rng) if self.winner[0] == _UNDECIDED else self.winner[0]
        )

    def update(self, t: int, arm: int, reward: float) -> None:
        self.heard[0] = t + 1
        if t >= self.started[0]:
            self.pulls[arm] += 1
            self.sums[arm] += reward

    def start_test(self, t: int) -> None:
        self.started[0], self.winner[0] = t, _UNDECIDED
        for arm in range(len(self.pulls)):
            self.pulls[arm] = self.sums[arm] = 0.0

    def best_arm(self, rng: Rng, available: Mask | None) -> int:
        """Ties are common among few clicks, and are broken at random so that arms' names do not matter."""
        best, best_mean, tied = _UNDECIDED, -math.inf, 0
        for arm in range(len(self.pulls)):
            if self.pulls[arm] > 0 and is_live(available, arm):
                mean = self.sums[arm] / self.pulls[arm]
                tied = 1 if mean > best_mean else tied + (mean == best_mean)
                if mean >= best_mean and rng.random() * tied < 1:
                    best, best_mean = arm, mean
        return best


def ab_test(n_arms: int, horizon: int, test_share: Risk = 0.2) -> AbTest:
    pulls, sums = np.zeros((2, n_arms))
    started, heard = np.zeros((2, 1), np.int64)
    return AbTest(horizon, test_share, pulls, sums, started, heard, np.full(1, _UNDECIDED))
