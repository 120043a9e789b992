"""KL-UCB for rewards in [0, 1]."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, NonNegative, Rng
from nsbench.policies.checks import checks_arguments
from nsbench.policies.live import is_live, nth_live
from nsbench.policies.rules.ucb import Clock
from nsbench.policies.tally import Tally, unit


class KlUcb(NamedTuple):
    """The largest q with n·kl(m, q) ≤ ln t + c·ln ln t (Garivier and Cappé 2011).

    Finding q takes several logarithms, but whether an arm's q is above a given value takes none.
    So `choose` finds q for last round's winner, and then only for the arms that beat it.
    """

    c: float
    from_memory: bool
    leader: Ints
    means: Floats  # Clipped to [0, 1], as they were when `entropies` were last worked out.
    entropies: Floats

    @property
    def n_arms(self) -> int:
        return len(self.means)

    def level(self, tally: Tally, t: int) -> float:
        level = tally.log_time(t, self.from_memory)
        return level + self.c * math.log(level) if self.c > 0 and level > 1 else level

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        if tally.pulls[arm] == 0:
            return math.inf
        mean = unit(tally.means[arm])
        return upper_bound(mean, entropy(mean), level / tally.pulls[arm])

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        for arm in range(len(tally.pulls)):
            if tally.pulls[arm] == 0 and is_live(available, arm):
                return arm
            mean = unit(tally.means[arm])
            if mean != self.means[arm]:
                self.means[arm], self.entropies[arm] = mean, entropy(mean)
        level = self.level(tally, t)

        best = self.leader[0] if is_live(available, self.leader[0]) else nth_live(available, 0)
        bound = upper_bound(self.means[best], self.entropies[best], level / tally.pulls[best])
        log_bound, log_rest = _log(bound), _log(1 - bound)
        for arm in range(len(tally.pulls)):
            mean, pulls = self.means[arm], tally.pulls[arm]
            divergence = -self.entropies[arm] - mean * log_bound - (1 - mean) * log_rest
            if (mean < bound and pulls * divergence > level * (1 + 1e-6)) or not is_live(available, arm):
                continue
            if mean == self.means[best] and pulls == tally.pulls[best]:
                best = min(best, arm)
                continue
            rival = upper_bound(mean, self.entropies[arm], level / pulls)
            if rival > bound or (rival == bound and arm < best):
                best, bound = arm, rival
                log_bound, log_rest = _log(bound), _log(1 - bound)
        self.leader[0] = best
        return best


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
def kl_ucb(n_arms: int, c: NonNegative = 0.0, clock: Clock = "memory") -> KlUcb:
    """The rule that scores the largest q with n·kl(m, q) ≤ ln t + c·ln ln t. `clock` is as in `ucb`."""
    return KlUcb(c, clock == "memory", np.zeros(1, np.int64), np.zeros(n_arms), np.zeros(n_arms))
