"""SW-LB-SDA (Baudry, Russac and Cappé 2021)."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Count, Floats, Ints, Mask, NonNegative, Positive, Rng
from nsbench.policies.live_arms import is_live
from nsbench.policies.memories import LastRounds, Window, sliding_window

_MOST_SUMS = 1 << 24


class LbSda(NamedTuple):
    """Duels in place of an index. An arm has N pulls in the last τ rounds, and the most played arm leads.

    Each duel round pulls, in random order, every arm whose mean is at least that of the leader's last N
    rewards, or that has N < (ln τ)^(1/3); with no such arm, it pulls the leader. If the leader has neither
    changed nor been pulled for (K − 1)(ln τ)² duel rounds, so is each arm that has waited as long and has
    N ≤ (ln τ)². So that memory is bounded, a duel reads at most 2^24 / K of the leader's rewards.
    """

    memory: LastRounds
    log_window: float
    floor_scale: float
    running_sums: Floats  # [arm, rewards so far], a ring.
    seen: Ints
    duels: Ints
    leader: Ints
    led_since: Ints
    selected_in: Ints  # The last duel round that selected each arm,
    pulled_in: Ints  # and that pulled it.
    queue: Ints
    queued: Ints

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        while True:
            if self.queued[0] == 0:
                self.duel(rng, available)
            place = int(rng.random() * self.queued[0])
            self.queued[0] -= 1
            arm, self.queue[place] = self.queue[place], self.queue[self.queued[0]]
            if is_live(available, arm):
                self.pulled_in[arm] = max(self.duels[0], 1)
                return arm

    def duel(self, rng: Rng, available: Mask | None) -> None:
        self.duels[0] += 1
        now, pulls = self.duels[0], self.memory.tally.pulls
        leader = self.elect(rng, available)
        if leader != self.leader[0]:
            self.leader[0], self.led_since[0] = leader, now
        few, enough = self.floor_scale * self.log_window ** (1 / 3), self.log_window * self.log_window
        long_ago = now - int((len(pulls) - 1) * enough)
        stalled = max(self.led_since[0], self.pulled_in[leader]) <= long_ago
        for arm in range(len(pulls)):
            neglected = stalled and self.pulled_in[arm] <= long_ago and pulls[arm] <= enough
            challenges = arm != leader and (neglected or self.beats(arm, leader))
            if (pulls[arm] < few or challenges) and is_live(available, arm):
                self.selected_in[arm], self.queue[self.queued[0]] = now, arm
                self.queued[0] += 1
        if self.queued[0] == 0:
            self.queue[0], self.queued[0] = leader, 1

    def elect(self, rng: Rng, available: Mask | None) -> int:
        """An arm must have been selected last round, and hold its share of the window, to unseat a leader."""
        pulls, sums, old = self.memory.tally.pulls, self.memory.tally.sums, self.leader[0]
        share = min(self.duels[0], len(self.memory.arms)) / len(pulls)
        best = old if old >= 0 and is_live(available, old) else -1
        open_to_all, tied = best < 0 or pulls[old] < share / 2, 1
        for arm in range(len(pulls)):
            stands = open_to_all or (self.selected_in[arm] == self.duels[0] - 1 and pulls[arm] >= share)
            if arm == old or not (stands and is_live(available, arm)):
                continue
            if best < 0 or pulls[arm] > pulls[best] or (pulls[arm] == pulls[best] and sums[arm] > sums[best]):
                best, tied = arm, 1
            elif best != old and pulls[arm] == pulls[best] and sums[arm] == sums[best]:
                tied += 1
                best = arm if rng.random() * tied < 1 else best
        return best

    def beats(self, arm: int, leader: int) -> bool:
        tally, sums, seen = self.memory.tally, self.running_sums[leader], self.seen[leader]
        block = min(int(min(tally.pulls[arm], tally.pulls[leader])), len(sums) - 1)
        latest = sums[seen % len(sums)] - sums[(seen - block) % len(sums)]
        return bool(tally.sums[arm] * block >= latest * tally.pulls[arm])

    def update(self, t: int, arm: int, reward: float) -> None:
        self.memory.update(t, arm, reward)
        sums, seen = self.running_sums[arm], self.seen[arm]
        sums[(seen + 1) % len(sums)] = sums[seen % len(sums)] + reward
        self.seen[arm] += 1


def sw_lb_sda(
    n_arms: int,
    horizon: int,
    window: Window,
    window_scale: Positive,
    changes: Count,
    floor_scale: NonNegative = 1.0,
) -> LbSda:
    """`floor_scale` multiplies (ln τ)^(1/3), the fewest pulls that an arm may have in the window."""
    memory = sliding_window(n_arms, horizon, window, False, changes, window_scale)
    assert isinstance(memory, LastRounds)
    longest_block = min(len(memory.arms) // 2, _MOST_SUMS // n_arms)
    return LbSda(
        memory=memory,
        log_window=math.log(len(memory.arms)),
        floor_scale=floor_scale,
        running_sums=np.zeros((n_arms, longest_block + 1)),
        seen=np.zeros(n_arms, np.int64),
        duels=np.zeros(1, np.int64),
        leader=np.full(1, -1),
        led_since=np.zeros(1, np.int64),
        selected_in=np.zeros(n_arms, np.int64),
        pulled_in=np.ones(n_arms, np.int64),
        queue=np.arange(n_arms),
        queued=np.full(1, n_arms),
    )
