"""The regressions: one for all arms if each has its own features, and otherwise one for each arm."""

from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.types import NO_CONTEXT, Floats, Positive, Shape
from nsbench.policies.contexts import require_room
from nsbench.policies.linear.gram import ONLY_TO_MULTIPLY, TO_SOLVE, Grams, new_grams

_FORGOTTEN = 1e-100  # Sums never reach the slow subnormals.


class Design(NamedTuple):
    regressions: int
    size: int  # d, which counts the intercept if there is one.
    ridge: float  # λ


class Ridge(NamedTuple):
    """With weights w on the rewards y, V = λI + Σ w·x·xᵀ and b = Σ w·y·x. The estimate is θ̂ = V⁻¹b.

    Where `is_sandwich`, the error of b has the covariance Ṽ = λI + Σ w²·x·xᵀ. Otherwise V stands in for it.
    """

    grams: Grams  # V
    squared_grams: Grams  # Ṽ
    is_sandwich: bool
    sums: Floats  # b
    rounds: Floats  # The n of the confidence radius.

    def add(self, which: int, features: Floats, reward: float, weight: float) -> None:
        self.grams.add(which, features, weight)
        if self.is_sandwich:
            self.squared_grams.add(which, features, weight)
        for i in range(len(features)):
            self.sums[which, i] += weight * reward * features[i]
        self.rounds[0] += weight

    def discount(self) -> None:
        self.grams.discount()
        if self.is_sandwich:
            self.squared_grams.discount()
        for place in range(self.sums.size):
            total = self.grams.gamma * self.sums.flat[place]
            self.sums.flat[place] = total if abs(total) > _FORGOTTEN else 0.0
        self.rounds[0] *= self.squared_grams.gamma if self.is_sandwich else self.grams.gamma

    def reset(self) -> None:
        self.grams.reset()
        self.sums.fill(0.0)
        self.rounds[0] = 0.0


def design(
    n_arms: int, ridge: Positive, intercept: bool | Literal["auto"], context_shape: Shape = NO_CONTEXT
) -> Design:
    """'auto' gives each arm an intercept where the features are the visitor's."""
    is_visitors = len(context_shape) == 1
    size = max(context_shape[-1] + (is_visitors if intercept == "auto" else intercept), 1)
    require_room(n_arms if is_visitors else 1, size)
    return Design(n_arms if is_visitors else 1, size, ridge)


def new_ridge(design: Design, gamma: float = 1.0, is_sandwich: bool = False) -> Ridge:
    count, size, ridge = design
    squared = new_grams(count * is_sandwich, size, ridge, gamma * gamma, ONLY_TO_MULTIPLY)
    return Ridge(
        new_grams(count, size, ridge, gamma, TO_SOLVE),
        squared,
        is_sandwich,
        np.zeros((count, size)),
        np.zeros(1),
    )
