"""A predictor for UEP that needs no network."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Rate

# Appendix B.6.1: the forecast for an arm with too few rewards.
MIN_REWARDS, FALLBACK_MEAN, FALLBACK_VARIANCE = 5, 0.5, 0.1**2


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


def smoothing(n_arms: int, smoothing_rate: Rate) -> Smoothing:
    return Smoothing(smoothing_rate, *np.zeros((3, n_arms)))
