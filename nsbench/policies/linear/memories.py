"""Which past rewards count in the regressions. Each forgets by the round, whichever arm was played."""

from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.types import ASSUMED_CHANGES, Floats, Ints, Positive, Rate
from nsbench.policies.linear.ridge import Design, Ridge, new_ridge
from nsbench.policies.memories import Window, check_window_size, window_length

ASSUMED_PATH_LENGTH = 4.0
Auto = Literal["auto"]


class Restarted(NamedTuple):
    """Everything is forgotten after each `window` rounds (Zhao, Zhang, Jiang and Zhou 2020), or never."""

    fit: Ridge
    window: float

    def update(self, which: int, features: Floats, reward: float) -> None:
        self.fit.add(which, features, reward, 1.0)
        if self.fit.rounds[0] >= self.window:
            self.fit.reset()


class Discounted(NamedTuple):
    """V ← γV + x·xᵀ + (1 − γ)λI, Ṽ ← γ²Ṽ + x·xᵀ + (1 − γ²)λI and b ← γb + y·x.

    That is the recursion in the paper of Russac, Vernade and Cappé (2019). Their code has a slip: it updates
    Ṽ from the new V, and not from the old Ṽ. Their figures are of the slip, which nsbench does not copy.
    """

    fit: Ridge

    def update(self, which: int, features: Floats, reward: float) -> None:
        self.fit.discount()
        self.fit.add(which, features, reward, 1.0)


class LastRounds(NamedTuple):
    """The last τ rounds (Cheung, Simchi-Levi and Zhu 2019)."""

    fit: Ridge
    regressions: Ints
    features: Floats
    rewards: Floats
    seen: Ints

    def update(self, which: int, features: Floats, reward: float) -> None:
        slot = self.seen[0] % len(self.rewards)
        self.fit.add(which, features, reward, 1.0)
        if self.seen[0] >= len(self.rewards):
            self.fit.add(self.regressions[slot], self.features[slot], self.rewards[slot], -1.0)
        self.regressions[slot], self.rewards[slot] = which, reward
        for i in range(len(features)):
            self.features[slot, i] = features[i]
        self.seen[0] += 1


def all_history(design: Design) -> Restarted:
    return Restarted(new_ridge(design), np.inf)


def restarted(design: Design, horizon: int, window: Window | Auto, path_length: Positive | Auto) -> Restarted:
    return Restarted(new_ridge(design), float(_window(window, design, horizon, path_length)))


def discounted(design: Design, horizon: int, gamma: Rate | Auto, path_length: Positive | Auto) -> Discounted:
    """With Ṽ."""
    return Discounted(new_ridge(design, _gamma(gamma, design, horizon, path_length), is_sandwich=True))


def weighted(design: Design, horizon: int, gamma: Rate | Auto, path_length: Positive | Auto) -> Discounted:
    """Without Ṽ (Wang, Zhao and Zhou 2023)."""
    return Discounted(new_ridge(design, _gamma(gamma, design, horizon, path_length)))


def sliding_window(
    design: Design, horizon: int, window: Window | Auto, path_length: Positive | Auto
) -> LastRounds:
    length = min(_window(window, design, horizon, path_length), horizon)
    check_window_size(length * design.size)
    regressions, features = np.zeros(length, np.int64), np.zeros((length, design.size))
    return LastRounds(new_ridge(design), regressions, features, np.zeros(length), np.zeros(1, np.int64))


def _memory(design: Design, horizon: int, path_length: float | Auto) -> float:
    """τ = (d·T / B)^(2/3), where B is the length of θ's path (Russac et al. 2019)."""
    length = ASSUMED_PATH_LENGTH if path_length == "auto" else path_length
    return max((design.size * horizon / length) ** (2 / 3), 2)


def _window(window: Window | Auto, design: Design, horizon: int, path_length: float | Auto) -> int:
    if window == "auto":
        return round(_memory(design, horizon, path_length))
    return window_length(window, horizon, ASSUMED_CHANGES, 1.0)


def _gamma(gamma: float | Auto, design: Design, horizon: int, path_length: float | Auto) -> float:
    return 1 - 1 / _memory(design, horizon, path_length) if gamma == "auto" else gamma
