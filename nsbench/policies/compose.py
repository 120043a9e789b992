"""Most policies are a memory under a rule."""

import math
from typing import Any, NamedTuple, Protocol

from nsbench._common.types import Rng
from nsbench._compiler.argmax import MANY, first_highest
from nsbench.policies.tally import Tally


class Memory(Protocol):
    @property
    def tally(self) -> Tally: ...

    def update(self, t: int, arm: int, reward: float) -> None: ...


class Rule(Protocol):
    def choose(self, tally: Tally, t: int, rng: Rng) -> int: ...


class Index(Protocol):
    """A rule that scores each arm. `level` is the part of the score that all arms share in a round."""

    def level(self, tally: Tally, t: int) -> float: ...

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float: ...


class Composed(NamedTuple):
    memory: Memory
    rule: Rule

    def select(self, t: int, rng: Rng) -> int:
        return self.rule.choose(self.memory.tally, t, rng)

    def update(self, t: int, arm: int, reward: float) -> None:
        self.memory.update(t, arm, reward)


def highest(index: Any, tally: Tally, t: int, rng: Rng) -> int:
    """The arm with the highest score; the first, in a tie. Arms are scored once each, in order."""
    level, n_arms = index.level(tally, t), len(tally.pulls)
    if n_arms >= MANY:  # Apart, scoring and searching each take several arms at a time.
        for arm in range(n_arms):
            tally.scores[arm] = index.score(tally, arm, level, rng)
        return first_highest(tally.scores)
    best, best_score = 0, -math.inf
    for arm in range(n_arms):
        score = index.score(tally, arm, level, rng)
        if score > best_score:
            best, best_score = arm, score
    return best
