"""How an arm with features x is scored. `solved` is V⁻¹x. `prepare` comes first, for each regression."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, NonNegative, Risk, Rng
from nsbench.policies.linear.memories import LastRounds
from nsbench.policies.linear.ridge import Design, Ridge
from nsbench.policies.vectors import dot


class Optimism(NamedTuple):
    """xᵀθ̂ + α·β·‖x‖, with β = √λ + σ·sqrt(2 ln(1/δ) + d·ln(1 + n/(λd))) (Abbasi-Yadkori et al. 2011).

    The norm is that of V⁻¹ or, with Ṽ, of V⁻¹ṼV⁻¹. n is the sum of the weights or, with Ṽ, of their squares.
    The bounds on ‖x‖ and ‖θ‖ are taken to be 1. With a regression for each arm, d is the size of one.
    """

    alpha: float
    sigma: float
    risk: float  # The part under the root that does not grow.
    growth: float  # The factor on n.
    radius: Floats
    random_rounds: int = 0

    def prepare(self, fit: Ridge, which: int, rng: Rng) -> None:
        if which == 0:
            spread = self.risk + fit.sums.shape[1] * math.log(1 + self.growth * fit.rounds[0])
            self.radius[0] = self.alpha * (math.sqrt(fit.grams.ridge) + self.sigma * math.sqrt(spread))

    def score(self, fit: Ridge, which: int, features: Floats, solved: Floats) -> float:
        variance = fit.squared_grams.squared_norm(which, solved) if fit.is_sandwich else dot(features, solved)
        return dot(solved, fit.sums[which]) + self.radius[0] * math.sqrt(max(variance, 0.0))


class Sampling(NamedTuple):
    """xᵀV⁻¹(b + α·e), where e ~ N(0, V) (Agrawal and Goyal 2013), or N(0, Ṽ) (Kim and Tewari 2020).

    Arms that share a regression share e.
    """

    alpha: float
    noise: Floats
    random_rounds: int

    def prepare(self, fit: Ridge, which: int, rng: Rng) -> None:
        (fit.squared_grams if fit.is_sandwich else fit.grams).draw(which, rng, self.noise)

    def score(self, fit: Ridge, which: int, features: Floats, solved: Floats) -> float:
        return dot(solved, fit.sums[which]) + self.alpha * dot(solved, self.noise)


def ucb(design: Design, alpha: NonNegative, sigma: NonNegative, delta: Risk) -> Optimism:
    return Optimism(alpha, sigma, -2 * math.log(delta), 1 / (design.ridge * design.size), np.zeros(1))


def window_ucb(
    design: Design, memory: LastRounds, alpha: NonNegative, sigma: NonNegative, delta: Risk
) -> Optimism:
    """With the constant β = √λ + σ·sqrt(d·ln((1 + τ/λ)/δ)), as in the code of Russac et al. (2019)."""
    risk = design.size * math.log((1 + len(memory.rewards) / design.ridge) / delta)
    return Optimism(alpha, sigma, risk, 0.0, np.zeros(1))


def thompson(design: Design, alpha: NonNegative) -> Sampling:
    return Sampling(alpha, np.zeros(design.size), 0)


def thompson_after_warm_up(design: Design, alpha: NonNegative) -> Sampling:
    """The first d rounds are random, as in Kim and Tewari's code."""
    return Sampling(alpha, np.zeros(design.size), design.size)
