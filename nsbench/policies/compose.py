"""Most policies are a memory under a rule."""

import math
from typing import Any, NamedTuple, Self

from nsbench._common.types import Mask, Rng
from nsbench._compiler.argmax import MANY, first_highest
from nsbench.policies.argument_checks import check_parts, names_available
from nsbench.policies.live_arms import is_live, nth_live
from nsbench.policies.protocols import Memory, Rule, ScoringRule
from nsbench.policies.tally import Tally


class _Unmasked(NamedTuple):
    """A rule that takes no mask. The policy that has one is kept from arms that come and go."""

    rule: Rule

    @property
    def honours_absent_arms(self) -> bool:
        return False

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None) -> int:
        return self.rule.choose(tally, t, rng)


class _Highest(NamedTuple):
    """A rule that only scores the arms."""

    rule: ScoringRule

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None) -> int:
        return highest(self.rule, tally, t, rng, available)


def as_chooser(rule: Any, n_arms: int | None = None, **other_parts: tuple[Any, type]) -> Any:
    """Checks a Rule or a ScoringRule with the other parts, and gives it a `choose` that takes a mask."""
    only_scores = not hasattr(rule, "choose") and (hasattr(rule, "score") or hasattr(rule, "level"))
    check_parts(n_arms, **other_parts, rule=(rule, ScoringRule if only_scores else Rule))
    if only_scores:
        return _Highest(rule)
    return rule if names_available(getattr(type(rule), "choose", rule.choose)) else _Unmasked(rule)


class _MemoryAndRule(NamedTuple):
    memory: Memory
    rule: Any


class Composed(_MemoryAndRule):
    """The policy that plays what `rule` chooses from the tally of `memory`, or what it scores highest.

    >>> from nsbench.policies import Composed, kl_ucb, sliding_window
    >>> Composed(sliding_window(3, 1000), kl_ucb(3)).memory.tally.n_arms
    3
    >>> Composed(sliding_window(3, 1000), kl_ucb(2))
    Traceback (most recent call last):
    nsbench._common.errors.UsageError: the parts are for different numbers of arms (memory: 3, rule: 2). ...
    """

    __slots__ = ()

    def __new__(cls, memory: Memory, rule: Rule | ScoringRule) -> Self:
        return super().__new__(cls, memory, as_chooser(rule, memory=(memory, Memory)))

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        return self.rule.choose(self.memory.tally, t, rng, available)

    def update(self, t: int, arm: int, reward: float) -> None:
        self.memory.update(t, arm, reward)


def highest(rule: Any, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
    """The live arm that a ScoringRule scores highest; the first, in a tie. Arms are scored in order.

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
            tally.scores[arm] = rule.score(tally, arm, level, rng) if is_live(available, arm) else -math.inf
        best = first_highest(tally.scores)
        return best if is_live(available, best) else nth_live(available, 0)
    best, best_score = nth_live(available, 0), -math.inf
    for arm in range(n_arms):
        score = rule.score(tally, arm, level, rng) if is_live(available, arm) else -math.inf
        if score > best_score:
            best, best_score = arm, score
    return best
