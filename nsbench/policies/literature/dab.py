"""Detection-augmented bandits (Gerogiannis, Huang, Bose and Veeravalli), and the detector of QCD+."""

import math
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import EVERY_ARM, Ints, Length, Mask, NonNegative, Positive, Rng
from nsbench.policies.alarms import Alarms, new_alarms
from nsbench.policies.compose import as_chooser
from nsbench.policies.live_arms import is_live
from nsbench.policies.pending import Pending, new_pending
from nsbench.policies.protocols import Detector, Rule
from nsbench.policies.split_tests import Glr, new_hulls
from nsbench.policies.tally import Tally, new_tally


class Dab(NamedTuple):
    """Any stationary rule, restarted by a detector that also sees some forced pulls, which the rule does not.

    In episode k, the first K of every ceil(K / α) rounds play the arms in turn, where
    α = sqrt(k K) / (2·sqrt(T)·(ln T)²). An alarm clears everything and starts the next episode.
    """

    tally: Tally
    detector: Detector
    rule: Any
    first_share: float  # α in the first episode.
    episode: Ints
    began: Ints
    period: Ints
    now: Ints  # The next round to be played.
    forced: Pending
    alarms: Alarms

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        self.now[0] = t + 1
        if self.period[0]:
            turn = (t - self.began[0]) % self.period[0]
            if turn < len(self.tally.pulls) and is_live(available, turn):
                self.forced.keep(t, turn)
                return turn
        return self.rule.choose(self.tally, t, rng, available)

    def update(self, t: int, arm: int, reward: float) -> None:
        if self.forced.recall(t, arm) < 0:
            self.tally.add(arm, reward, 1.0)
        if self.detector.observe(arm, reward):
            self.alarms.sound(t, EVERY_ARM)
            for other in range(len(self.tally.pulls)):
                self.tally.forget(other)
                self.detector.reset(other)
            self.begin_episode(max(t + 1, self.now[0]))

    def begin_episode(self, t: int) -> None:
        self.episode[0] += 1
        self.began[0] = t
        if self.first_share > 0:
            share = min(1.0, self.first_share * math.sqrt(self.episode[0]))
            self.period[0] = math.ceil(min(len(self.tally.pulls) / share, 2.0**62))


def dab(n_arms: int, horizon: int, detector: Detector, rule: Rule, explore_scale: NonNegative) -> Dab:
    """`explore_scale` multiplies α."""
    chooser = as_chooser(rule, n_arms, detector=(detector, Detector))
    share = explore_scale * math.sqrt(n_arms / horizon) / (2 * math.log(max(horizon, 2)) ** 2)
    episode, began, period, now = np.zeros((4, 1), np.int64)
    tally, forced = new_tally(n_arms), new_pending(horizon, 0)
    policy = Dab(tally, detector, chooser, share, episode, began, period, now, forced, new_alarms())
    policy.begin_episode(0)
    return policy


def horizon_glr(n_arms: int, horizon: int, caution: Positive, test_every: Length) -> Glr:
    """The likelihood-ratio test with the threshold ln(`caution`·n^1.5·sqrt(T)): 1 in DAB, and 4 in QCD+."""
    return Glr(new_hulls(n_arms), math.log(caution) + math.log(horizon) / 2, test_every)
