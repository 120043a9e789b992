"""A Kalman filter over the features' weights for each arm, and a last one for what all arms share."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench._compiler.kernels import always_compiled
from nsbench.policies.vectors import dot

OWN, SHARED = range(2)


class Workings(NamedTuple):
    """The vectors of one forecast, which its correction needs again."""

    features: Floats  # x
    kept: Floats  # φ: the share of each weight that is left since the filter's last reward.
    covariances: Floats  # P·x: of each weight with the forecast.


class Filters(NamedTuple):
    """In g seconds a weight w becomes φ·w + noise, with φ = exp(−g / memory), and keeps its variance v."""

    weights: Floats  # [filter, feature]
    covariances: Floats  # [filter, feature, feature]
    times: Floats  # Of each filter's last reward. At −∞ nothing is kept, which leaves the prior.
    variances: Floats  # v, as [OWN or SHARED, feature]
    memories: Floats
    shared: int  # The last filter.
    scratch: Floats

    def side(self, which: int) -> int:
        return SHARED if which == self.shared else OWN

    def forecast(self, which: int, time: float, workings: Workings) -> tuple[float, float]:
        """The mean and variance of the weights times the features. A filter ages only when it is used."""
        self.age(which, time, workings.kept)
        return self.predict(which, workings)

    def age(self, which: int, time: float, kept: Floats) -> None:
        gap = max(time - self.times[which], 0.0)
        for i in range(len(kept)):
            is_as_before = i > 0 and self.memories[i] == self.memories[i - 1]
            kept[i] = kept[i - 1] if is_as_before else math.exp(-gap / self.memories[i])

    def predict(self, which: int, workings: Workings) -> tuple[float, float]:
        features, kept, covariances = workings.features, workings.kept, workings.covariances
        variances = self.variances[self.side(which)]
        for i in range(len(features)):
            self.scratch[i] = kept[i] * features[i]
        multiply(covariances, self.covariances[which], self.scratch)
        for i in range(len(features)):
            covariances[i] = kept[i] * covariances[i] + variances[i] * (1 - kept[i] * kept[i]) * features[i]
        return dot(self.scratch, self.weights[which]), dot(covariances, features)

    def correct(self, which: int, time: float, workings: Workings, surprise: float, precision: float) -> None:
        """`precision` is one over the variance of the forecast's error, and `surprise` the error times it."""
        kept, covariances = workings.kept, workings.covariances
        variances = self.variances[self.side(which)]
        for i in range(len(kept)):
            self.weights[which, i] = kept[i] * self.weights[which, i] + surprise * covariances[i]
            self.scratch[i] = -precision / 2 * covariances[i]
        fade_and_add(self.covariances[which], kept, covariances, self.scratch)
        for i in range(len(kept)):
            self.covariances[which, i, i] += variances[i] * (1 - kept[i] * kept[i])
        self.times[which] = time

    def copy(self, which: int, source: "Filters") -> None:
        self.times[which] = source.times[which]
        for i in range(len(self.memories)):
            self.weights[which, i] = source.weights[which, i]
            for j in range(len(self.memories)):
                self.covariances[which, i, j] = source.covariances[which, i, j]

    def reset(self) -> None:
        for which in range(len(self.times)):
            self.times[which] = -math.inf


def new_filters(n_arms: int, variances: Floats, memories: Floats) -> Filters:
    count, size = n_arms + 1, len(memories)
    weights, covariances = np.zeros((count, size)), np.zeros((count, size, size))
    return Filters(weights, covariances, np.full(count, -np.inf), variances, memories, n_arms, np.zeros(size))


@always_compiled
def multiply(product: Floats, symmetric: Floats, vector: Floats) -> None:
    """Adds up rows, which the compiler does several numbers at a time."""
    for j in range(len(vector)):
        product[j] = 0.0
    for i in range(len(vector)):
        factor = vector[i]
        for j in range(len(vector)):
            product[j] += symmetric[i, j] * factor


@always_compiled
def fade_and_add(symmetric: Floats, kept: Floats, one: Floats, other: Floats) -> None:
    """M ← φ·M·φ + a·bᵀ + b·aᵀ, in an order that keeps it exactly symmetric."""
    for i in range(len(kept)):
        fade, a, b = kept[i], one[i], other[i]
        for j in range(len(kept)):
            symmetric[i, j] = fade * kept[j] * symmetric[i, j] + (a * other[j] + b * one[j])
