"""MASTER (Wei and Luo 2021), around UCB."""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from nsbench._common.types import EVERY_ARM, Floats, Ints, Mask, NonNegative, Positive, Range, Rng
from nsbench.policies.alarms import Alarms, new_alarms
from nsbench.policies.live_arms import is_live, nth_live
from nsbench.policies.pending import Pending, new_pending

_NOT_BEGUN = 1 << 62
_PLAYER, _ALIVE, _PROMISE = range(3)


class Master(NamedTuple):
    """UCB learners of many lifetimes, and two tests of whether their promises are kept.

    With c = ln T², a learner's index is m + α·sqrt(c / max(1, n)), and ρ(x) = sqrt(K c / x) + K c / x. In a
    block of 2^n rounds, each aligned span of 2^m has a fresh learner with probability ρ(2^n) / ρ(2^m). The
    shortest-lived plays, and it alone learns; its highest index is the promise g. A block is followed by one
    twice as long. With ρ̂ = 6 (log₂T + 1)·c·ρ, all starts again if a learner's span ends with a mean reward of
    at least the block's least g + 9 ρ̂(2^m), or if the block's mean of g − reward reaches 3 ρ̂(its rounds).
    """

    first_order: int
    radius: float  # α·sqrt(c)
    complexity: float  # K c
    margin: float  # ρ̂ / ρ
    order: Ints
    began: Ints
    born: Ints  # The round in which the learner of each order began, or −1 if there is none.
    pulls: Floats  # [order, arm]
    sums: Floats
    indices: Floats
    span_rewards: Floats  # For each order, the rewards of its current span, whoever played.
    least_promise: Floats
    shortfall: Floats
    pending: Pending  # The order that played, a bit for each that was alive, and g.
    alarms: Alarms

    @property
    def extra_cost(self) -> float:
        return 200

    def rho(self, rounds: int) -> float:
        return math.sqrt(self.complexity / rounds) + self.complexity / rounds

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        if not 0 <= t - self.began[0] < 1 << self.order[0]:
            self.begin_block(t)
        offset, block_rho = t - self.began[0], self.rho(1 << self.order[0])
        player = alive = 0
        for order in range(self.order[0], -1, -1):
            if offset & ((1 << order) - 1) == 0:
                self.born[order] = -1
                if rng.random() * self.rho(1 << order) < block_rho:
                    self.begin_learner(order, t)
            if self.born[order] >= 0:
                player, alive = order, alive | 1 << order
        best, indices = nth_live(available, 0), self.indices[player]
        promise = indices[best]
        for arm in range(len(indices)):
            if indices[arm] > promise and is_live(available, arm):
                best, promise = arm, indices[arm]
        # The notes hold for whichever arm a log says was played.
        notes = self.pending.notes[self.pending.keep(t, 0)]
        notes[_PLAYER], notes[_ALIVE], notes[_PROMISE] = player, alive, promise
        return best

    def begin_block(self, t: int) -> None:
        longer = min(self.order[0] + 1, len(self.born) - 1)
        self.order[0] = self.first_order if self.began[0] == _NOT_BEGUN else longer
        self.began[0], self.least_promise[0], self.shortfall[0] = t, math.inf, 0.0

    def begin_learner(self, order: int, t: int) -> None:
        self.born[order] = t
        for arm in range(self.pulls.shape[1]):
            self.pulls[order, arm] = self.sums[order, arm] = 0.0
            self.indices[order, arm] = self.radius

    def update(self, t: int, arm: int, reward: float) -> None:
        row = self.pending.recall(t, 0)
        if row < 0 or t < self.began[0]:
            return
        notes = self.pending.notes[row]
        player = int(notes[_PLAYER])
        if 0 <= self.born[player] <= t:
            self.pulls[player, arm] = pulls = self.pulls[player, arm] + 1
            self.sums[player, arm] += reward
            self.indices[player, arm] = self.sums[player, arm] / pulls + self.radius / math.sqrt(pulls)
        if self.is_broken(t - self.began[0], reward, int(notes[_ALIVE]), notes[_PROMISE]):
            self.alarms.sound(t, EVERY_ARM)
            self.began[0] = _NOT_BEGUN

    def is_broken(self, offset: int, reward: float, alive: int, promise: float) -> bool:
        self.least_promise[0] = min(self.least_promise[0], promise)
        self.shortfall[0] += promise - reward
        for order in range(self.order[0] + 1):
            span = 1 << order
            self.span_rewards[order] = reward + (self.span_rewards[order] if offset & (span - 1) else 0.0)
            if alive & span and (offset + 1) & (span - 1) == 0:
                excess = self.span_rewards[order] / span - self.least_promise[0]
                if excess >= 9 * self.margin * self.rho(span):
                    return True
        return bool(self.shortfall[0] / (offset + 1) >= 3 * self.margin * self.rho(offset + 1))


def master(
    n_arms: int,
    horizon: int,
    alpha: NonNegative,
    first_order: Annotated[int, Range(0, 30)] | Literal["auto"],
    test_scale: Positive,
) -> Master:
    """'auto' is n = floor(log₂T), where the paper starts at 0. `test_scale` multiplies ρ̂."""
    longest, c = horizon.bit_length(), 2 * math.log(max(horizon, 2))
    if first_order == "auto":
        first_order = longest - 1
    orders = max(first_order, longest) + 1
    return Master(
        first_order=first_order,
        radius=alpha * math.sqrt(c),
        complexity=n_arms * c,
        margin=test_scale * 6 * (math.log2(horizon) + 1) * c,
        order=np.zeros(1, np.int64),
        began=np.full(1, _NOT_BEGUN),
        born=np.full(orders, -1),
        pulls=np.zeros((orders, n_arms)),
        sums=np.zeros((orders, n_arms)),
        indices=np.zeros((orders, n_arms)),
        span_rewards=np.zeros(orders),
        least_promise=np.zeros(1),
        shortfall=np.zeros(1),
        pending=new_pending(horizon, 3),
        alarms=new_alarms(),
    )
