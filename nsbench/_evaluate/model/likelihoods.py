"""What a log says of each arm in each column: a period, or an hour of a cycle. Arrays are [arm, column]."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from nsbench._common.types import Floats

_TINY = 1e-15


class Binomial(NamedTuple):
    """Binomial counts, on the logit scale."""

    total: Floats
    trials: Floats

    def link(self, mean: Floats) -> Floats:
        return logit(np.clip(mean, _TINY, 1 - _TINY))

    def mean(self, level: Floats) -> Floats:
        return expit(level)

    def log_likelihood(self, level: Floats) -> Floats:
        return self.total * level - self.trials * np.logaddexp(0, level)

    def slope_and_information(self, level: Floats) -> tuple[Floats, Floats]:
        mean = expit(level)
        return self.total - self.trials * mean, self.trials * mean * (1 - mean)

    def convexity(self, level: Floats) -> Floats:
        """mean″ / mean′. Noise of variance v in the level acts on the mean as a shift of v/2 times this."""
        return 1 - 2 * expit(level)


class QuasiGamma(NamedTuple):
    """A gamma quasi-likelihood, on the log scale. It is right about the mean whatever the distribution."""

    total: Floats
    trials: Floats

    def link(self, mean: Floats) -> Floats:
        return np.log(np.maximum(mean, _TINY))

    def mean(self, level: Floats) -> Floats:
        return np.exp(level)

    def log_likelihood(self, level: Floats) -> Floats:
        return -self.total * np.exp(-level) - self.trials * level

    def slope_and_information(self, level: Floats) -> tuple[Floats, Floats]:
        information = self.total * np.exp(-level)
        return information - self.trials, information

    def convexity(self, level: Floats) -> Floats:
        return np.ones_like(level)


Likelihood = Binomial | QuasiGamma
