"""Upper confidence bounds. An arm has n pulls with mean m; an unplayed arm scores infinity."""

import math
from typing import Literal, NamedTuple

from nsbench._common.types import Mask, NonNegative, Rng
from nsbench.policies.argument_checks import checks_arguments
from nsbench.policies.compose import highest
from nsbench.policies.tally import Tally

# What "ln t" takes the logarithm of: the round, or the number of pulls in the memory.
Clock = Literal["round", "memory"]


class Ucb(NamedTuple):
    """m + α·sqrt(ln t / n). With α = √2 it is UCB1 (Auer, Cesa-Bianchi and Fischer 2002)."""

    alpha: float
    from_memory: bool

    def level(self, tally: Tally, t: int) -> float:
        return self.alpha * math.sqrt(tally.log_time(t, self.from_memory))

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        bound = tally.means[arm] + level * tally.widths[arm]  # Before the test, so that it vectorises.
        return bound if tally.pulls[arm] > 0 else math.inf

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        return highest(self, tally, t, rng, available)


class Moss(NamedTuple):
    """m + s·sqrt(max(0, ln(T / (K n))) / n). With s = 1 it is MOSS (Audibert and Bubeck 2009)."""

    fair_share: float  # T / K
    bonus_scale: float

    def level(self, tally: Tally, t: int) -> float:
        return 0.0

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        pulls, share = tally.pulls[arm], self.fair_share
        if pulls == 0:
            return math.inf
        bonus = math.sqrt(math.log(share / pulls)) * tally.widths[arm] if pulls < share else 0.0
        return tally.means[arm] + self.bonus_scale * bonus

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        return highest(self, tally, t, rng, available)


class UcbV(NamedTuple):
    """m + sqrt(2 V ζ ln t / n) + 3 c ζ ln t / n, with V the sample variance or a floor, if higher.

    UCB-V (Audibert, Munos and Szepesvári 2009), for rewards in [0, 1].
    """

    zeta: float
    c: float
    variance_floor: float

    def level(self, tally: Tally, t: int) -> float:
        return self.zeta * tally.log_time(t, False)

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        if tally.pulls[arm] == 0:
            return math.inf
        per_pull, variance = level / tally.pulls[arm], max(tally.variance(arm), self.variance_floor)
        return tally.means[arm] + math.sqrt(2 * variance * per_pull) + 3 * self.c * per_pull

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        return highest(self, tally, t, rng, available)


class UcbTuned(NamedTuple):
    """m + α·sqrt(min(1/4, V + sqrt(2 ln t / n)) · ln t / n), with V the sample variance.

    With α = 1 it is UCB1-Tuned (Auer, Cesa-Bianchi and Fischer 2002).
    """

    alpha: float

    def level(self, tally: Tally, t: int) -> float:
        return math.sqrt(tally.log_time(t, False))

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        if tally.pulls[arm] == 0:
            return math.inf
        width = level * tally.widths[arm]
        variance_bound = min(0.25, tally.variance(arm) + math.sqrt(2.0) * width)
        return tally.means[arm] + self.alpha * width * math.sqrt(variance_bound)

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        return highest(self, tally, t, rng, available)


@checks_arguments
def ucb(alpha: NonNegative = 2**0.5, clock: Clock = "memory") -> Ucb:
    """The rule m + α·sqrt(ln t / n), where t is the pulls in the memory or, with clock='round', the round.

    >>> from nsbench.policies import new_tally, ucb
    >>> rule, tally = ucb(alpha=1.0), new_tally(2)
    >>> tally.add(0, 0.5, 4.0)
    >>> print(f"{rule.score(tally, 0, rule.level(tally, 4), None):.3f}")  # 0.5 + sqrt(ln 4 / 4)
    1.089
    """
    return Ucb(alpha, clock == "memory")


def moss(n_arms: int, horizon: int, bonus_scale: NonNegative = 1.0) -> Moss:
    return Moss(horizon / n_arms, bonus_scale)


def ucb_v(zeta: NonNegative, c: NonNegative, variance_floor: NonNegative = 0.0) -> UcbV:
    return UcbV(zeta, c, variance_floor)


def ucb_tuned(alpha: NonNegative) -> UcbTuned:
    return UcbTuned(alpha)
