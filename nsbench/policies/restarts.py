"""Memories that forget when a detector says so, and the forced exploration that feeds the detector."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import ASSUMED_CHANGES, EVERY_ARM, Count, Floats, Ints, Mask, Rng, Share
from nsbench.policies.alarms import Alarms, new_alarms
from nsbench.policies.argument_checks import check_parts, checks_arguments
from nsbench.policies.compose import as_chooser
from nsbench.policies.live_arms import is_live
from nsbench.policies.protocols import Detector, Memory, Rule, ScoringRule
from nsbench.policies.split_tests import Adwin
from nsbench.policies.tally import Tally, new_tally

Scope = Literal["per_arm", "global"]
MAX_KEPT_ROUNDS = 1 << 20


class Restarted(NamedTuple):
    """All rewards since the last alarm, which clears the arm that raised it or every arm."""

    tally: Tally
    detector: Detector
    every_arm: bool
    alarms: Alarms

    def update(self, t: int, arm: int, reward: float) -> None:
        self.tally.add(arm, reward, 1.0)
        if self.detector.observe(arm, reward):
            self.alarms.sound(t, EVERY_ARM if self.every_arm else arm)
            for other in range(len(self.tally.pulls)):
                if self.every_arm or other == arm:
                    self.tally.forget(other)
                    self.detector.reset(other)


class Shrinking(NamedTuple):
    """A window that grows until an alarm, then drops the rounds before the split that raised it.

    Dropping them for every arm is ADS (Komiyama, Fouché and Honda 2024). So that memory is bounded,
    no more than the last 2^20 rounds survive an alarm.
    """

    tally: Tally
    detector: Adwin
    every_arm: bool
    arms: Ints
    rewards: Floats
    alarms: Alarms

    def update(self, t: int, arm: int, reward: float) -> None:
        capacity = len(self.arms)
        self.arms[t % capacity], self.rewards[t % capacity] = arm, reward
        self.tally.add(arm, reward, 1.0)
        if not self.detector.observe(arm, reward):
            return
        self.alarms.sound(t, EVERY_ARM if self.every_arm else arm)
        first, missing = t + 1, self.detector.newer_part(arm)
        while missing > 0 and first > max(0, t + 1 - capacity):
            first -= 1
            missing -= 1 if self.arms[first % capacity] == arm else 0
        for other in range(len(self.tally.pulls)):
            if self.every_arm or other == arm:
                self.tally.forget(other)
                self.detector.reset(other)
        for past in range(first, t + 1):
            other, kept = self.arms[past % capacity], self.rewards[past % capacity]
            if self.every_arm or other == arm:
                self.tally.add(other, kept, 1.0)
                self.detector.hulls.add(other, kept)


class Exploring(NamedTuple):
    """A memory under a rule, except that the first K of every `period` rounds play the arms in turn.

    That gives the detector rewards from arms that the rule has given up on. The schedule is that of
    M-UCB and GLR-klUCB, counted from round 0 and not from the last alarm. CUSUM-UCB, which explores
    at random in its paper, uses it too.
    """

    memory: Memory
    rule: Any
    period: int  # 0 for never.

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        if (
            self.period
            and t % self.period < len(self.memory.tally.pulls)
            and is_live(available, t % self.period)
        ):
            return t % self.period
        return self.rule.choose(self.memory.tally, t, rng, available)

    def update(self, t: int, arm: int, reward: float) -> None:
        self.memory.update(t, arm, reward)


@checks_arguments
def restarted(n_arms: int, detector: Detector, restart: Scope = "per_arm") -> Restarted:
    """A memory of all rewards since the detector's last alarm, which clears that arm or, if 'global', all.

    >>> from nsbench.policies import cusum, restarted
    >>> memory = restarted(2, cusum(2, horizon=100, warm_up=5, threshold=2.0))
    >>> for t, reward in enumerate([0.0] * 10 + [1.0] * 5):
    ...     memory.update(t, 0, reward)
    >>> memory.tally.pulls.tolist(), memory.tally.means.tolist()
    ([2.0, 0.0], [1.0, 0.0])
    """
    check_parts(n_arms, detector=(detector, Detector))
    return Restarted(new_tally(n_arms), detector, restart == "global", new_alarms())


def shrinking(n_arms: int, horizon: int, detector: Adwin, restart: Scope) -> Shrinking:
    check_parts(n_arms, detector=(detector, Detector))
    if not hasattr(detector, "newer_part"):
        raise UsageError(
            "a shrinking memory needs adwin, which finds where the change was. Or use restarted."
        )
    kept = min(horizon, MAX_KEPT_ROUNDS)
    return Shrinking(
        new_tally(n_arms),
        detector,
        restart == "global",
        np.zeros(kept, np.int64),
        np.zeros(kept),
        new_alarms(),
    )


@checks_arguments
def exploring(
    n_arms: int,
    horizon: int,
    memory: Memory,
    rule: Rule | ScoringRule,
    explore: Share | Literal["auto"] = "auto",
    changes: Count = ASSUMED_CHANGES,
) -> Exploring:
    """As `Composed`, but a share `explore` of the rounds play the arms in turn, to feed a detector.

    'auto' is 0.05·sqrt(K L ln T / T) for L changes (Besson 2019). This is GLR-klUCB, with more exploration:

    >>> from nsbench.policies import exploring, glr, kl_ucb, restarted
    >>> policy = exploring(3, 1000, restarted(3, glr(3, 1000)), kl_ucb(3), explore=0.1)
    >>> [policy.select(t, rng=None) for t in (30, 31, 32)]
    [0, 1, 2]
    """
    chooser = as_chooser(rule, n_arms, memory=(memory, Memory))
    if explore == "auto":
        explore = min(1.0, 0.05 * math.sqrt(n_arms * changes * math.log(horizon) / horizon))
    return Exploring(memory, chooser, math.floor(min(n_arms / explore, horizon + n_arms)) if explore else 0)
