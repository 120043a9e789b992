"""Gaussian beliefs about means that follow a first-order autoregression."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints


class Beliefs(NamedTuple):
    """The mean and the variance of each arm's θ in round `clock`, where θ′ = c + g·(θ − c) + N(0, q).

    The clock follows the rewards. A choice looks ahead from it, by as many rounds as the rewards are late.
    """

    level: float  # c
    persistence: float  # g
    innovation: float  # q
    means: Floats
    variances: Floats
    clock: Ints

    def ahead(self, t: int) -> tuple[float, float]:
        """By round `t`, the share of θ − c that is left, and the variance that is added."""
        rounds, g = float(max(t - self.clock[0], 0)), self.persistence
        left = g**rounds if rounds else 1.0
        return left, self.innovation * ((1 - left * left) / (1 - g * g) if g < 1 else rounds)

    def of(self, arm: int, left: float, added: float) -> tuple[float, float]:
        return self.level + left * (self.means[arm] - self.level), left * left * self.variances[arm] + added

    def advance(self, t: int) -> None:
        if t > self.clock[0]:
            left, added = self.ahead(t)
            for arm in range(len(self.means)):
                self.means[arm], self.variances[arm] = self.of(arm, left, added)
            self.clock[0] = t


def new_beliefs(n_arms: int, level: float, persistence: float, innovation: float, variance: float) -> Beliefs:
    means, variances = np.full(n_arms, level), np.full(n_arms, variance)
    return Beliefs(level, persistence, innovation, means, variances, np.zeros(1, np.int64))
