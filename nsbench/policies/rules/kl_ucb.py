"""KL-UCB for rewards in [0, 1]."""

import math
from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, NonNegative, Positive, Rng
from nsbench.policies.argument_checks import checks_arguments
from nsbench.policies.live_arms import is_live, nth_live
from nsbench.policies.rules.ucb import Clock
from nsbench.policies.tally import Tally, unit


class ArmClocks(NamedTuple):
    """A level for each arm, from a clock that starts again whenever the arm is found to have lost pulls."""

    restarted_at: Ints
    pulls: Floats
    levels: Floats


class KlUcb(NamedTuple):
    """The largest q with n·kl(m, q) ≤ ln t + c·ln ln t (Garivier and Cappé 2011).

    Finding q takes several logarithms, but whether an arm's q is above a given value takes none.
    So `choose` finds q for last round's winner, and then only for the arms that beat it.
    """

    c: float
    level_scale: float
    from_memory: bool
    leader: Ints
    means: Floats  # Clipped to [0, 1], as they were when `entropies` were last worked out.
    entropies: Floats
    clocks: ArmClocks | None  # With None, all that concerns them compiles to nothing.

    @property
    def n_arms(self) -> int:
        return len(self.means)

    def level(self, tally: Tally, t: int) -> float:
        self.wind(self.clocks, tally, t)
        return self.level_at(tally.log_time(t, self.from_memory))

    def level_at(self, log_time: float) -> float:
        extra = self.c * math.log(log_time) if self.c > 0 and log_time > 1 else 0.0
        return self.level_scale * (log_time + extra)

    def wind(self, clocks: ArmClocks | None, tally: Tally, t: int) -> None:
        if clocks is None:
            return
        for arm in range(len(tally.pulls)):
            if tally.pulls[arm] < clocks.pulls[arm]:
                clocks.restarted_at[arm] = t
            clocks.pulls[arm] = tally.pulls[arm]
            clocks.levels[arm] = self.level_at(math.log(max(t + 1.0 - clocks.restarted_at[arm], 1.0)))

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        if tally.pulls[arm] == 0:
            return math.inf
        mean = unit(tally.means[arm])
        return upper_bound(mean, entropy(mean), _level_of(self.clocks, arm, level) / tally.pulls[arm])

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        shared = self.level(tally, t)
        for arm in range(len(tally.pulls)):
            if tally.pulls[arm] == 0 and is_live(available, arm):
                return arm
            mean = unit(tally.means[arm])
            if mean != self.means[arm]:
                self.means[arm], self.entropies[arm] = mean, entropy(mean)

        best = self.leader[0] if is_live(available, self.leader[0]) else nth_live(available, 0)
        best_level = _level_of(self.clocks, best, shared)
        bound = upper_bound(self.means[best], self.entropies[best], best_level / tally.pulls[best])
        log_bound, log_rest = _log(bound), _log(1 - bound)
        for arm in range(len(tally.pulls)):
            mean, pulls, level = self.means[arm], tally.pulls[arm], _level_of(self.clocks, arm, shared)
            divergence = -self.entropies[arm] - mean * log_bound - (1 - mean) * log_rest
            if (mean < bound and pulls * divergence > level * (1 + 1e-6)) or not is_live(available, arm):
                continue
            if mean == self.means[best] and pulls == tally.pulls[best] and level == best_level:
                best = min(best, arm)
                continue
            rival = upper_bound(mean, self.entropies[arm], level / pulls)
            if rival > bound or (rival == bound and arm < best):
                best, bound, best_level = arm, rival, level
                log_bound, log_rest = _log(bound), _log(1 - bound)
        self.leader[0] = best
        return best


def _level_of(clocks: ArmClocks | None, arm: int, shared: float) -> float:
    if clocks is None:
        return shared
    return clocks.levels[arm]


def upper_bound(mean: float, mean_entropy: float, budget: float) -> float:
    """The q ≥ mean at which kl(mean, q) = budget."""
    if mean >= 1 or budget <= 0:
        return mean
    if mean <= 0:
        return 1 - math.exp(-budget)
    # kl is convex, so Newton's method descends to q from any start above it. Two bounds give one.
    widest = max(mean, min(0.5, mean + budget + math.sqrt(budget * (budget + 2 * mean))))
    q = mean + math.sqrt(2 * budget * widest * (1 - widest))
    if q > (1 + mean) / 2:
        q = min(q, 1 - math.exp(-(budget + mean_entropy) / (1 - mean)))
    for _ in range(50):
        if q >= 1 or q <= mean:
            break
        excess = -mean_entropy - mean * math.log(q) - (1 - mean) * math.log(1 - q) - budget
        step = excess * q * (1 - q) / (q - mean)
        q -= step
        if step <= 1e-5 * min(q - mean, 1 - q):  # The error left is about the square of this.
            break
    return q


def entropy(p: float) -> float:
    return -p * _log(p) - (1 - p) * _log(1 - p)


def _log(value: float) -> float:
    """Finite at 0, so that 0·ln 0 is 0."""
    return math.log(max(value, 1e-300))


@checks_arguments
def kl_ucb(
    n_arms: int,
    c: NonNegative = 0.0,
    clock: Clock | Literal["restart"] = "memory",
    level_scale: Positive = 1.0,
) -> KlUcb:
    """The rule that scores the largest q with n·kl(m, q) ≤ `level_scale`·(ln t + c·ln ln t).

    `clock` is as in `ucb`, or, over a memory that restarts, 'restart': t counts from the arm's last restart.
    """
    clocks = ArmClocks(np.zeros(n_arms, np.int64), np.zeros(n_arms), np.zeros(n_arms))
    return KlUcb(
        c=c,
        level_scale=level_scale,
        from_memory=clock == "memory",
        leader=np.zeros(1, np.int64),
        means=np.zeros(n_arms),
        entropies=np.zeros(n_arms),
        clocks=clocks if clock == "restart" else None,
    )
