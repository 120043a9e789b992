"""AR2 (Chen, Golrezaei and Bouneffouf 2023)."""

import math
from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.types import Ints, Mask, NonNegative, Rng, Share
from nsbench.policies.literature.beliefs import Beliefs, new_beliefs
from nsbench.policies.live_arms import is_live, nth_live

_UNMARKED = 1 << 62


class Ar2(NamedTuple):
    """Alternates between the highest estimate and the arms that might have overtaken it.

    On the paper's scale of −1 to 1, a reward R makes the arm's estimate clip(a R), which then shrinks by a in
    each round. After u rounds its width is σ·sqrt((a² − a^(2u)) / (1 − a²)). Any other arm within c₁ widths
    of the highest is marked until it is played, and odd rounds play the arm that was marked earliest.
    Every arm starts marked. As in the authors' code, it never restarts.
    """

    beliefs: Beliefs
    c1: float
    marked_in: Ints

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        beliefs = self.beliefs
        left, added = beliefs.ahead(t)
        best = nth_live(available, 0)
        for arm in range(len(self.marked_in)):
            if beliefs.means[arm] > beliefs.means[best] and is_live(available, arm):
                best = arm
        highest, earliest, since = beliefs.of(best, left, added)[0], best, _UNMARKED
        for arm in range(len(self.marked_in)):
            if not is_live(available, arm):
                continue
            estimate, variance = beliefs.of(arm, left, added)
            if arm != best and highest - estimate <= self.c1 * math.sqrt(variance):
                self.marked_in[arm] = min(self.marked_in[arm], t)
            if self.marked_in[arm] < since:
                earliest, since = arm, self.marked_in[arm]
        played = best if t % 2 else earliest
        self.marked_in[played] = _UNMARKED
        return played

    def update(self, t: int, arm: int, reward: float) -> None:
        beliefs = self.beliefs
        beliefs.advance(t + 1)
        beliefs.means[arm] = min(max(beliefs.persistence * (2 * reward - 1), -1.0), 1.0)
        beliefs.variances[arm] = 0.0


def ar2(
    n_arms: int, persistence: Share | Literal["auto"], sigma: NonNegative | Literal["auto"], c1: NonNegative
) -> Ar2:
    """The model is a and σ, on the paper's scale. 'auto' is 0.99 and 0.1."""
    a, sigma = 0.99 if persistence == "auto" else persistence, 0.1 if sigma == "auto" else sigma
    return Ar2(new_beliefs(n_arms, 0.0, a, a * sigma * a * sigma, 0.0), c1, np.full(n_arms, -1))
