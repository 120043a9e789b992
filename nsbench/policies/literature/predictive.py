"""Predictive sampling (Liu, Van Roy and Xu 2023), and Thompson sampling on the same Kalman filter."""

import math
from typing import Literal, NamedTuple

from nsbench._common.types import Finite, Mask, NonNegative, Rng, Share
from nsbench.policies.literature.beliefs import Beliefs, new_beliefs
from nsbench.policies.live_arms import is_live, nth_live

Auto = Literal["auto"]


class KalmanSampler(NamedTuple):
    """Plays the highest draw from N(μ, g²P² / (g²P + x)), for an arm's Kalman mean μ and variance P.

    Rewards are θ + N(0, v). With b = q + v − g²v, predictive sampling has x = (b + sqrt(b² + 4g²qv)) / 2, and
    so explores less where what it would learn does not last. With x = 0 it is Thompson sampling.
    """

    beliefs: Beliefs
    noise: float  # v
    fleeting: float  # x

    def spread(self, variance: float) -> float:
        lasting = self.beliefs.persistence * self.beliefs.persistence * variance
        return math.sqrt(variance * lasting / (lasting + self.fleeting) if self.fleeting else variance)

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        left, added = self.beliefs.ahead(t)
        best, best_draw = nth_live(available, 0), -math.inf
        for arm in range(len(self.beliefs.means)):
            if is_live(available, arm):
                mean, variance = self.beliefs.of(arm, left, added)
                draw = mean + self.spread(variance) * rng.standard_normal()
                if draw > best_draw:
                    best, best_draw = arm, draw
        return best

    def update(self, t: int, arm: int, reward: float) -> None:
        self.beliefs.advance(t)
        means, variances = self.beliefs.means, self.beliefs.variances
        gain = variances[arm] / (variances[arm] + self.noise) if self.noise else 1.0
        means[arm] += gain * (reward - means[arm])
        variances[arm] *= 1 - gain


def kalman_ts(
    n_arms: int,
    level: Finite | Auto,
    persistence: Share | Auto,
    step: NonNegative | Auto,
    sigma: NonNegative | Auto,
) -> KalmanSampler:
    """The model is c, g, √q and √v. 'auto' is 0.5, 0.999, 0.01 and 0.5: click rates that wander over [0, 1].

    The first variance is q / (1 − g²), or 1 if g = 1.
    """
    g = 0.999 if persistence == "auto" else persistence
    step, sigma = 0.01 if step == "auto" else step, 0.5 if sigma == "auto" else sigma
    q = step * step
    beliefs = new_beliefs(n_arms, 0.5 if level == "auto" else level, g, q, q / (1 - g * g) if g < 1 else 1.0)
    return KalmanSampler(beliefs, sigma * sigma, 0.0)


def predictive_sampling(sampler: KalmanSampler) -> KalmanSampler:
    g, q, v = sampler.beliefs.persistence, sampler.beliefs.innovation, sampler.noise
    b = q + v - g * g * v
    return sampler._replace(fleeting=(b + math.sqrt(b * b + 4 * g * g * q * v)) / 2)
