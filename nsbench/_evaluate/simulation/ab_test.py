"""What a team would do without a bandit."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, Risk, Rng
from nsbench.policies.live_arms import count_live, is_live, random_live

_UNDECIDED = -1


class AbTest(NamedTuple):
    """Splits the traffic evenly for `test_share` of the rounds, then sends it all to the best mean.

    It goes on splitting until the test's rewards have arrived. An arm that launches or returns is tested
    against the winner, once any running test is over. When the winner retires, all live arms are tested
    afresh. Each arm in a later test gets its even part of `test_share` of the rounds that are left.
    """

    horizon: int
    test_share: float
    pulls: Floats
    sums: Floats
    entered: Mask  # The live arms of the running test.
    beaten: Mask  # Those that lost a test, and have been live since.
    # One number each:
    started: Ints
    ends: Floats
    heard: Ints  # Rewards have arrived for the rounds before this one.
    winner: Ints
    defender: Ints  # The last winner, while newcomers are tested against it.

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        entrants = untested = 0
        for arm in range(len(self.pulls)):
            live = is_live(available, arm)
            self.entered[arm] &= live
            self.beaten[arm] &= live
            entrants += 1 if self.entered[arm] else 0
            untested += 1 if live and not self.beaten[arm] and arm != self.winner[0] else 0
        if self.winner[0] != _UNDECIDED:
            if not is_live(available, self.winner[0]):
                self.start_test(t, available, True)
            elif untested:
                self.start_test(t, available, False)
        elif entrants == 0 or (self.defender[0] != _UNDECIDED and not self.entered[self.defender[0]]):
            self.start_test(t, available, True)
        elif entrants == 1 or self.heard[0] >= self.ends[0]:
            self.decide(rng)
        return (
            random_live(self.entered, len(self.pulls), rng)
            if self.winner[0] == _UNDECIDED
            else self.winner[0]
        )

    def update(self, t: int, arm: int, reward: float) -> None:
        self.heard[0] = t + 1
        if t >= self.started[0]:
            self.pulls[arm] += 1
            self.sums[arm] += reward

    def start_test(self, t: int, available: Mask | None, afresh: bool) -> None:
        n_arms = len(self.pulls)
        for arm in range(n_arms):
            self.pulls[arm] = self.sums[arm] = 0.0
            self.beaten[arm] &= not afresh
            self.entered[arm] = is_live(available, arm) and not self.beaten[arm]
        share = self.test_share * count_live(self.entered, n_arms) / count_live(available, n_arms)
        self.defender[0] = _UNDECIDED if afresh else self.winner[0]
        self.started[0], self.ends[0], self.winner[0] = t, t + share * (self.horizon - t), _UNDECIDED

    def decide(self, rng: Rng) -> None:
        """Ties are common among few clicks, and are broken at random so that arms' names do not matter."""
        best_mean, tied = -math.inf, 0
        for arm in range(len(self.pulls)):
            if self.entered[arm]:
                self.beaten[arm] = True
                mean = self.sums[arm] / self.pulls[arm] if self.pulls[arm] else -math.inf
                tied = 1 if mean > best_mean else tied + (mean == best_mean)
                if mean >= best_mean and rng.random() * tied < 1:
                    self.winner[0], best_mean = arm, mean
        self.beaten[self.winner[0]] = False


def ab_test(n_arms: int, horizon: int, test_share: Risk = 0.2) -> AbTest:
    pulls, sums = np.zeros((2, n_arms))
    entered, beaten = np.zeros((2, n_arms), bool)
    started, heard = np.zeros((2, 1), np.int64)
    winner, defender = np.full((2, 1), _UNDECIDED)
    return AbTest(
        horizon, test_share, pulls, sums, entered, beaten, started, np.zeros(1), heard, winner, defender
    )
