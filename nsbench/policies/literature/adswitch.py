"""AdSwitch (Auer, Gajane and Ortner 2019)."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import EVERY_ARM, Floats, Ints, NonNegative, Positive, Rng
from nsbench.policies.alarms import Alarms, new_alarms


class AdSwitch(NamedTuple):
    """Plays the good arms in turn, drops those that fall behind, and now and then checks a dropped one.

    With r(n) = sqrt(2 ln T / n), and a suffix an interval of the episode that ends now:

    - a good arm turns bad if, on a suffix, the best good mean exceeds its own by sqrt(C₁ ln T / (n − 1));
    - in episode l, for each ε = ½, ¼, ... down to its gap / 16, a bad arm comes to be owed 2 ln T / ε² pulls
      with probability ε·sqrt(l / (K T ln T));
    - a new episode starts if two means of a good arm differ by more than r(n) + r(n′), or a bad arm's differs
      from the one that dropped it by more than gap / 4 + r(n).

    The paper tests all intervals, at O(K t³) a step. Here there is one suffix for each j, of 2^j to 2^(j+1)
    rounds, and an arm keeps only the tightest bounds m ± r that those have given.
    """

    log_horizon: float
    noise: float  # r(1)
    c1: float
    check_rate: float  # 1 / sqrt(K T ln T)
    episode: Ints
    length: Ints  # Of the episode so far.
    # [j, arm]. A suffix is the last whole span of 2^j rounds and the span that is under way.
    suffix_pulls: Floats
    suffix_sums: Floats
    span_pulls: Floats
    span_sums: Floats
    floors: Floats  # The bounds on each arm's mean,
    ceilings: Floats
    gaps: Floats  # and its gap, which is 0 while it is good.
    owed: Floats
    last_played: Ints
    alarms: Alarms

    @property
    def extra_cost(self) -> float:
        return 5 * self.suffix_pulls.size

    def select(self, t: int, rng: Rng) -> int:
        chance, longest_idle = self.check_rate * math.sqrt(self.episode[0]), -1
        for arm in range(len(self.gaps)):
            size = 0.5
            while size >= self.gaps[arm] / 16 > 0:
                if rng.random() < size * chance:
                    self.owed[arm] = max(self.owed[arm], 2 * self.log_horizon / (size * size))
                size /= 2
            wanted = self.gaps[arm] == 0 or self.owed[arm] > 0
            if wanted and (longest_idle < 0 or self.last_played[arm] < self.last_played[longest_idle]):
                longest_idle = arm
        self.last_played[longest_idle] = t
        self.owed[longest_idle] = max(0.0, self.owed[longest_idle] - 1)
        return longest_idle

    def update(self, t: int, arm: int, reward: float) -> None:
        self.add(arm, reward)
        for j in range(len(self.suffix_pulls)):
            if self.has_changed(arm, self.suffix_pulls[j, arm], self.suffix_sums[j, arm]):
                self.alarms.sound(t, EVERY_ARM)
                self.begin_episode()
                return
            self.evict(self.suffix_pulls[j], self.suffix_sums[j])
            if self.length[0] < 2 << j:  # This suffix is the whole episode, as are all longer ones.
                return

    def add(self, arm: int, reward: float) -> None:
        self.length[0] += 1
        for j in range(len(self.suffix_pulls)):
            self.suffix_pulls[j, arm] += 1
            self.span_pulls[j, arm] += 1
            self.suffix_sums[j, arm] += reward
            self.span_sums[j, arm] += reward
            if self.length[0] & ((1 << j) - 1) == 0:
                for other in range(len(self.gaps)):
                    self.suffix_pulls[j, other], self.span_pulls[j, other] = self.span_pulls[j, other], 0.0
                    self.suffix_sums[j, other], self.span_sums[j, other] = self.span_sums[j, other], 0.0

    def has_changed(self, arm: int, pulls: float, total: float) -> bool:
        mean, radius = total / pulls, self.noise / math.sqrt(pulls)
        if mean + radius < self.floors[arm] or mean - radius > self.ceilings[arm]:
            return True
        if self.gaps[arm] == 0:
            self.floors[arm] = max(self.floors[arm], mean - radius)
            self.ceilings[arm] = min(self.ceilings[arm], mean + radius)
        return False

    def evict(self, pulls: Floats, sums: Floats) -> None:
        best = -math.inf
        for arm in range(len(pulls)):
            if self.gaps[arm] == 0 and pulls[arm] > 0:
                best = max(best, sums[arm] / pulls[arm])
        for arm in range(len(pulls)):
            if self.gaps[arm] == 0 and pulls[arm] >= 2:
                mean = sums[arm] / pulls[arm]
                gap = best - mean
                if gap * gap * (pulls[arm] - 1) > self.c1 * self.log_horizon:
                    self.gaps[arm], self.floors[arm], self.ceilings[arm] = gap, mean - gap / 4, mean + gap / 4

    def begin_episode(self) -> None:
        self.episode[0] += 1
        self.length[0] = 0
        for arm in range(len(self.gaps)):
            self.floors[arm], self.ceilings[arm] = -math.inf, math.inf
            self.gaps[arm] = self.owed[arm] = 0.0
            for j in range(len(self.suffix_pulls)):
                self.suffix_pulls[j, arm] = self.suffix_sums[j, arm] = 0.0
                self.span_pulls[j, arm] = self.span_sums[j, arm] = 0.0


def adswitch(
    n_arms: int, horizon: int, c1: Positive, test_scale: Positive, explore_scale: NonNegative
) -> AdSwitch:
    """`test_scale` multiplies r, and `explore_scale` the probability of a check."""
    log_horizon, shape = math.log(max(horizon, 2)), (horizon.bit_length(), n_arms)
    return AdSwitch(
        log_horizon=log_horizon,
        noise=test_scale * math.sqrt(2 * log_horizon),
        c1=c1,
        check_rate=explore_scale / math.sqrt(n_arms * horizon * log_horizon),
        episode=np.ones(1, np.int64),
        length=np.zeros(1, np.int64),
        suffix_pulls=np.zeros(shape),
        suffix_sums=np.zeros(shape),
        span_pulls=np.zeros(shape),
        span_sums=np.zeros(shape),
        floors=np.full(n_arms, -math.inf),
        ceilings=np.full(n_arms, math.inf),
        gaps=np.zeros(n_arms),
        owed=np.zeros(n_arms),
        last_played=np.full(n_arms, -1),
        alarms=new_alarms(),
    )
