"""Two memories at once: a discounted long view and a windowed recent view."""

import math
from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Mask, Rate, Rng
from nsbench.policies.argument_checks import check_parts, checks_arguments
from nsbench.policies.compose import highest
from nsbench.policies.protocols import Memory, ScoringRule
from nsbench.policies.tally import Tally

MIN, MEAN, MAX = range(3)


class DualView(NamedTuple):
    """Plays the arm with the highest f(long score, recent score), where f is min, mean or max.

    Under a UCB rule it is FDSW-UCB (that paper's equations 5 to 8). Under Beta sampling it is f-dsw
    Thompson sampling (Cavenaghi, Sottocornola, Stella and Zanker 2021).
    """

    long: Memory
    recent: Memory
    rule: ScoringRule
    aggregate: int

    def level(self, long: Tally, t: int) -> tuple[float, float]:
        return self.rule.level(long, t), self.rule.level(self.recent.tally, t)

    def score(self, long: Tally, arm: int, levels: tuple[float, float], rng: Rng) -> float:
        a = self.rule.score(long, arm, levels[0], rng)
        b = self.rule.score(self.recent.tally, arm, levels[1], rng)
        return max(a, b) if self.aggregate == MAX else min(a, b) if self.aggregate == MIN else a + b

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        return highest(self, self.long.tally, t, rng, available)

    def update(self, t: int, arm: int, reward: float) -> None:
        self.long.update(t, arm, reward)
        self.recent.update(t, arm, reward)


class WeightedViews(NamedTuple):
    """Plays the arm with the highest w·(recent score) + (1 − w)·(long score).

    Each view's mean is scored on every reward before it learns from it. With E the discounted sums of
    squared errors and s² the recent mean squared error, w = 1 / (1 + exp((E_recent − E_long) / (2 s²))):
    the recent view's posterior probability under Gaussian noise. The FDSW-UCB paper asks for such a
    policy in its sections 4.2 and 4.4, and gives none.
    """

    long: Memory
    recent: Memory
    rule: ScoringRule
    error_rate: float
    # Discounted sums, one number each: the squared errors of the two views, and how many there were.
    long_error: Floats
    recent_error: Floats
    scored: Floats

    def weight(self) -> float:
        long_error, recent_error, scored = self.long_error[0], self.recent_error[0], self.scored[0]
        if long_error == recent_error:
            return 0.5
        log_odds = scored * (long_error - recent_error) / (long_error + recent_error)
        # Never 0 or 1, as either view may score an arm at infinity.
        return 1 / (1 + math.exp(-min(max(log_odds, -30.0), 30.0)))

    def level(self, long: Tally, t: int) -> tuple[float, float, float]:
        return self.rule.level(long, t), self.rule.level(self.recent.tally, t), self.weight()

    def score(self, long: Tally, arm: int, levels: tuple[float, float, float], rng: Rng) -> float:
        long_level, recent_level, weight = levels
        recent_score = self.rule.score(self.recent.tally, arm, recent_level, rng)
        return weight * recent_score + (1 - weight) * self.rule.score(long, arm, long_level, rng)

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        return highest(self, self.long.tally, t, rng, available)

    def update(self, t: int, arm: int, reward: float) -> None:
        long, recent, keep = self.long.tally, self.recent.tally, 1 - self.error_rate
        if long.pulls[arm] > 0 and recent.pulls[arm] > 0:
            self.long_error[0] = keep * self.long_error[0] + (reward - long.means[arm]) ** 2
            self.recent_error[0] = keep * self.recent_error[0] + (reward - recent.means[arm]) ** 2
            self.scored[0] = keep * self.scored[0] + 1
        self.long.update(t, arm, reward)
        self.recent.update(t, arm, reward)


@checks_arguments
def dual_view(
    long: Memory, recent: Memory, rule: ScoringRule, aggregate: Literal["min", "mean", "max"] = "max"
) -> DualView:
    """The policy that scores each arm on two memories, and plays the highest `aggregate` of the two.

    >>> from nsbench.policies import discounted, dual_view, kl_ucb, sliding_window
    >>> policy = dual_view(discounted(2, 100), sliding_window(2, 100, window=4), kl_ucb(2), "min")
    >>> for t in range(20):
    ...     policy.update(t, t % 2, 0.2 + 0.6 * (t % 2))
    >>> policy.select(20, rng=None)
    1
    """
    _check_views(long, recent, rule)
    return DualView(long, recent, rule, {"min": MIN, "mean": MEAN, "max": MAX}[aggregate])


def weighted_views(long: Memory, recent: Memory, rule: ScoringRule, error_rate: Rate) -> WeightedViews:
    _check_views(long, recent, rule)
    return WeightedViews(long, recent, rule, error_rate, *np.zeros((3, 1)))


def _check_views(long: Memory, recent: Memory, rule: ScoringRule) -> None:
    check_parts(long=(long, Memory), recent=(recent, Memory), rule=(rule, ScoringRule))
    if long is recent:
        raise UsageError("long and recent are one memory, which would count each reward twice. Build two.")
