"""Thompson sampling: each arm scores a draw from its posterior."""

import math
from typing import NamedTuple

from nsbench._policies.compose import highest
from nsbench._policies.tally import Tally
from nsbench._types import Positive, Rng


class BetaSampler(NamedTuple):
    """Draws from Beta(prior + S, prior + n − S), where S is the sum of the rewards (Thompson 1933).

    A reward between 0 and 1 counts as that fraction of a success, and S is clipped to [0, n].
    """

    prior: float

    def level(self, tally: Tally, t: int) -> float:
        return 0.0

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        pulls = tally.pulls[arm]
        successes = min(max(tally.sums[arm], 0.0), pulls)
        return rng.beta(self.prior + successes, self.prior + (pulls - successes))

    def choose(self, tally: Tally, t: int, rng: Rng) -> int:
        return highest(self, tally, t, rng)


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

    def choose(self, tally: Tally, t: int, rng: Rng) -> int:
        return highest(self, tally, t, rng)


def beta_sampler(prior: Positive) -> BetaSampler:
    return BetaSampler(prior)


def gaussian_sampler(precision: Positive) -> GaussianSampler:
    return GaussianSampler(precision)
