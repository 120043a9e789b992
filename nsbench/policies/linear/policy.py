"""A linear policy is a memory under a rule."""

import math
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import NO_CONTEXT, Floats, Mask, Rng, Shape
from nsbench.policies.contexts import Contexts, new_contexts
from nsbench.policies.linear.ridge import Design
from nsbench.policies.live_arms import is_live, nth_live, random_live


class LinearPolicy(NamedTuple):
    """Plays the live arm that the rule scores highest; the first, in a tie.

    The papers give every arm its own features. Where they are the visitor's, each arm has a regression of its
    own, as in the disjoint model of Li, Chu, Langford and Schapire (2010).
    """

    n_arms: int
    contexts: Contexts
    memory: Any
    rule: Any
    features: Floats  # Of one arm. Any place after the context's is the intercept's.
    solved: Floats

    @property
    def needs_context(self) -> bool:
        return True

    @property
    def extra_cost(self) -> float:
        return self.n_arms * (50 + 2 * len(self.features) ** 2)

    def observe(self, t: int, time: float, context: Floats) -> None:
        self.contexts.keep(t, time, context)

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        if t < self.rule.random_rounds:
            return random_live(available, self.n_arms, rng)
        fit, place = self.memory.fit, self.contexts.present()
        best, best_score = nth_live(available, 0), -math.inf
        for arm in range(self.n_arms):
            which = self.regression_of(arm)
            if which == arm:
                self.rule.prepare(fit, which, rng)
            if is_live(available, arm):
                self.contexts.copy_row(place, arm, self.features)
                fit.grams.solve(which, self.features, self.solved)
                score = self.rule.score(fit, which, self.features, self.solved)
                if score > best_score:
                    best, best_score = arm, score
        return best

    def update(self, t: int, arm: int, reward: float) -> None:
        place = self.contexts.settle(t)
        if place >= 0:
            self.contexts.copy_row(place, arm, self.features)
            self.memory.update(self.regression_of(arm), self.features, reward)

    def regression_of(self, arm: int) -> int:
        return min(arm, len(self.memory.fit.sums) - 1)


def linear_policy(
    n_arms: int, horizon: int, design: Design, memory: Any, rule: Any, context_shape: Shape = NO_CONTEXT
) -> LinearPolicy:
    contexts = new_contexts(horizon, context_shape)
    return LinearPolicy(n_arms, contexts, memory, rule, np.ones(design.size), np.zeros(design.size))
