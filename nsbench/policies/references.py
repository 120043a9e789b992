"""Yardsticks: a policy that learns nothing, and two that are told what no other is."""

from typing import Literal, NamedTuple, Protocol

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, Rng
from nsbench.policies.live_arms import random_live
from nsbench.policies.tally import Tally, new_tally


class Foreknowledge(Protocol):
    def mean_totals(self) -> Floats: ...

    def changes(self) -> tuple[Ints, Ints]: ...


class Uniform(NamedTuple):
    """Plays every arm with the same probability."""

    n_arms: int

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        return random_live(available, self.n_arms, rng)

    def update(self, t: int, arm: int, reward: float) -> None:
        pass


class FixedArm(NamedTuple):
    """Always plays the arm whose means, summed over the horizon, are the highest."""

    arm: int

    def select(self, t: int, rng: Rng) -> int:
        return self.arm

    def update(self, t: int, arm: int, reward: float) -> None:
        pass


class RestartedByOracle(NamedTuple):
    """A memory that forgets an arm at the very round at which its mean changes (Besson 2019, chapter 6).

    The thesis's code instead forgets the arm that was played last before each change, whichever has changed.
    """

    tally: Tally
    rounds: Ints
    arms: Ints
    next_change: Ints
    forgets_played: bool

    def update(self, t: int, arm: int, reward: float) -> None:
        self.tally.add(arm, reward, 1.0)
        while self.next_change[0] < len(self.rounds) and self.rounds[self.next_change[0]] <= t + 1:
            self.tally.forget(arm if self.forgets_played else self.arms[self.next_change[0]])
            self.next_change[0] += 1


def best_fixed_arm(oracle: Foreknowledge) -> FixedArm:
    return FixedArm(int(oracle.mean_totals().argmax()))


def restarted_by_oracle(
    n_arms: int, oracle: Foreknowledge, forgets: Literal["changed", "played"] = "changed"
) -> RestartedByOracle:
    return RestartedByOracle(new_tally(n_arms), *oracle.changes(), np.zeros(1, np.int64), forgets == "played")
