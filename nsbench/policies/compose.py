"""Most policies are a memory under a rule."""

import math
from typing import Any, NamedTuple, Self

from nsbench._common.types import Rng
from nsbench._compiler.argmax import MANY, first_highest
from nsbench.policies.checks import check_parts
from nsbench.policies.protocols import Memory, Rule
from nsbench.policies.tally import Tally


class _MemoryAndRule(NamedTuple):
    memory: Memory
    rule: Rule


class Composed(_MemoryAndRule):
    """The policy that plays what `rule` chooses from the tally of `memory`.

    >>> from nsbench.policies import Composed, kl_ucb, sliding_window
    >>> Composed(sliding_window(3, 1000), kl_ucb(3)).memory.tally.n_arms
    3
    >>> Composed(sliding_window(3, 1000), kl_ucb(2))
    Traceback (most recent call last):
    nsbench._common.errors.UsageError: the parts are for different numbers of arms (memory: 3, rule: 2). ...
    """

    __slots__ = ()

    def __new__(cls, memory: Memory, rule: Rule) -> Self:
        check_parts(memory=(memory, Memory), rule=(rule, Rule))
        return super().__new__(cls, memory, rule)

    def select(self, t: int, rng: Rng) -> int:
        return self.rule.choose(self.memory.tally, t, rng)

    def update(self, t: int, arm: int, reward: float) -> None:
        self.memory.update(t, arm, reward)


def highest(rule: Any, tally: Tally, t: int, rng: Rng) -> int:
    """The arm to which a ScoringRule gives the highest score; the first, in a tie. Arms are scored in order.

    >>> from nsbench.policies import highest, new_tally
    >>> class LeastPlayed:
    ...     def level(self, tally, t):
    ...         return 0.0
    ...     def score(self, tally, arm, level, rng):
    ...         return -tally.pulls[arm]
    >>> tally = new_tally(3)
    >>> tally.add(0, 1.0, 1.0)
    >>> highest(LeastPlayed(), tally, t=1, rng=None)
    1
    """
    level, n_arms = rule.level(tally, t), len(tally.pulls)
    if n_arms >= MANY:  # Apart, scoring and searching each take several arms at a time.
        for arm in range(n_arms):
            tally.scores[arm] = rule.score(tally, arm, level, rng)
        return first_highest(tally.scores)
    best, best_score = 0, -math.inf
    for arm in range(n_arms):
        score = rule.score(tally, arm, level, rng)
        if score > best_score:
            best, best_score = arm, score
    return best
