"""Predictors for UEP that need no network."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Rate

# Appendix B.6.1: the forecast for an arm with too few rewards.
MIN_REWARDS, FALLBACK_MEAN, FALLBACK_VARIANCE = 5, 0.5, 0.1**2
RECENT = 20  # As many rewards as the network has for its context.


class Smoothing(NamedTuple):
    """Exponential smoothing: the forecast moves by `rate` times each error, and its variance likewise."""

    rate: float
    seen: Floats
    means: Floats
    variances: Floats

    def observe(self, arm: int, reward: float) -> None:
        self.seen[arm] += 1
        rate, error = max(self.rate, 1 / self.seen[arm]), reward - self.means[arm]
        self.means[arm] += rate * error
        if self.seen[arm] > 1:
            self.variances[arm] += rate * (error * error - self.variances[arm])

    def forecast(self, arm: int) -> tuple[float, float]:
        if self.seen[arm] < MIN_REWARDS:
            return FALLBACK_MEAN, FALLBACK_VARIANCE
        return self.means[arm], self.variances[arm]


class RecentMean(NamedTuple):
    """The mean and the variance of the arm's last 20 rewards."""

    rewards: Floats  # [arm, RECENT], a ring.
    seen: Ints

    def observe(self, arm: int, reward: float) -> None:
        self.rewards[arm, self.seen[arm] % RECENT] = reward
        self.seen[arm] += 1

    def forecast(self, arm: int) -> tuple[float, float]:
        count, total, squares = min(self.seen[arm], RECENT), 0.0, 0.0
        if count < MIN_REWARDS:
            return FALLBACK_MEAN, FALLBACK_VARIANCE
        for reward in self.rewards[arm]:
            total += reward
            squares += reward * reward
        mean = total / count
        return mean, max(squares / count - mean * mean, 0.0)


def recent_mean(n_arms: int) -> RecentMean:
    return RecentMean(np.zeros((n_arms, RECENT)), np.zeros(n_arms, np.int64))


def smoothing(n_arms: int, smoothing_rate: Rate) -> Smoothing:
    return Smoothing(smoothing_rate, *np.zeros((3, n_arms)))
