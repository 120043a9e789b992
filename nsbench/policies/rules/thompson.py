"""Thompson sampling: each arm scores a draw from its posterior."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, Positive, Rng
from nsbench.policies.argument_checks import checks_arguments
from nsbench.policies.compose import highest
from nsbench.policies.live_arms import is_live, nth_live
from nsbench.policies.tally import Tally


class BetaSampler(NamedTuple):
    """Draws from Beta(prior + S, prior + n − S), where S is the sum of the rewards (Thompson 1933).

    A reward between 0 and 1 counts as that fraction of a success, and S is clipped to [0, n].
    A `sharpness` above 1 counts each reward that many times, which narrows the draws and so explores less.

    Most draws only need to be known to lose. So `choose` draws last round's winner first, and for each other
    arm samples only the part of its posterior above the best draw so far. That is exact: the tail of a
    log-concave density lies under its tangent exponential, which serves as a rejection envelope.
    """

    prior: float
    sharpness: float
    leader: Ints
    # Each arm's posterior when it was last looked at, and its ln B(a, b), which is NaN until it is needed.
    last_a: Floats
    last_b: Floats
    log_beta: Floats

    @property
    def n_arms(self) -> int:
        return len(self.log_beta)

    def level(self, tally: Tally, t: int) -> float:
        return 0.0

    def posterior(self, tally: Tally, arm: int) -> tuple[float, float]:
        successes = min(max(tally.sums[arm], 0.0), tally.pulls[arm])
        failures = tally.pulls[arm] - successes
        return self.prior + self.sharpness * successes, self.prior + self.sharpness * failures

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        a, b = self.posterior(tally, arm)
        return rng.beta(a, b)

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        leader = best = self.leader[0] if is_live(available, self.leader[0]) else nth_live(available, 0)
        bar = self.score(tally, leader, 0.0, rng)
        log_bar = log_rest = math.nan
        for arm in range(len(tally.pulls)):
            if arm == leader or not is_live(available, arm):
                continue
            a, b = self.posterior(tally, arm)
            density, decay = 1.0, 0.0
            if a != self.last_a[arm] or b != self.last_b[arm]:
                # If it changes every round, ln B costs more than it saves.
                self.last_a[arm], self.last_b[arm], self.log_beta[arm] = a, b, math.nan
            elif self.prior >= 1 and 0 < bar < 1:
                if math.isnan(self.log_beta[arm]):
                    self.log_beta[arm] = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
                if math.isnan(log_bar):
                    log_bar, log_rest = math.log(bar), math.log(1 - bar)
                # The density at the bar and the slope of its logarithm, both times bar·(1 − bar).
                density = math.exp(a * log_bar + b * log_rest - self.log_beta[arm])
                decay = (b - 1) * bar - (a - 1) * (1 - bar)
            if density >= decay:  # The envelope holds no less than the whole posterior.
                draw = rng.beta(a, b)
            elif rng.random() * decay < density:
                draw = _above(bar, a, b, decay / (bar * (1 - bar)), rng)
            else:
                continue
            if draw > bar:
                best, bar, log_bar = arm, draw, math.nan
        self.leader[0] = best
        return best


def _above(bar: float, a: float, b: float, rate: float, rng: Rng) -> float:
    """A draw from the envelope above `bar` if Beta(a, b) accepts it, and otherwise 0."""
    excess = rng.standard_exponential()
    draw = bar + excess / rate
    if draw >= 1:
        return 0.0
    log_ratio = (a - 1) * math.log(draw / bar) + (b - 1) * math.log((1 - draw) / (1 - bar)) + excess
    return draw if rng.standard_exponential() > -log_ratio else 0.0


class GaussianSampler(NamedTuple):
    """Draws from Normal(m, 1 / (precision·n)), after playing any arm with n = 0.

    On a window it is γ-SWGTS, with γ the precision (Fiandri, Metelli and Trovò 2024).
    """

    precision: float

    def level(self, tally: Tally, t: int) -> float:
        return 1 / math.sqrt(self.precision)

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        if tally.pulls[arm] == 0:
            return math.inf
        return tally.means[arm] + level * tally.widths[arm] * rng.standard_normal()

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        return highest(self, tally, t, rng, available)


@checks_arguments
def beta_sampler(n_arms: int, prior: Positive = 1.0, sharpness: Positive = 1.0) -> BetaSampler:
    """Thompson sampling's rule: an arm scores a draw from Beta(prior + successes, prior + failures).

    `sharpness` multiplies both counts.
    """
    return BetaSampler(prior, sharpness, np.zeros(1, np.int64), *np.zeros((3, n_arms)))


def gaussian_sampler(precision: Positive) -> GaussianSampler:
    return GaussianSampler(precision)
