"""What stands between the loop and a policy: for `observe`, absent arms, late rewards and plain Python.

Each has the methods of a policy, so the loop is the same, and a run that needs none pays for none.
"""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, Rng
from nsbench.envs.blocks import Block

NO_CONTEXTS = np.zeros((1, 0))


class Observing(NamedTuple):
    """Tells the policy each round's time and context. It stands outside the other wrappers."""

    policy: Any
    times: Floats  # One for each round from `start`, or none.
    start: int
    contexts: Floats = NO_CONTEXTS  # One for all rounds, or one for each.

    def select(self, t: int, rng: Rng) -> int:
        row = t - self.start
        time = self.times[row] if len(self.times) else math.nan
        self.policy.observe(t, time, self.contexts[row if len(self.contexts) > 1 else 0])
        return self.policy.select(t, rng)

    def update(self, t: int, arm: int, reward: float) -> None:
        self.policy.update(t, arm, reward)


class AmongLiveArms(NamedTuple):
    """Shows the policy one round's mask at a time, as a copy that it may do anything with."""

    policy: Any
    available: Mask  # One row, or a row for each round from `start`.
    start: int
    shown: Mask
    absent_choice: Ints

    def observe(self, t: int, time: float, context: Floats) -> None:
        self.policy.observe(t, time, context)

    def select(self, t: int, rng: Rng) -> int:
        live = self.available[t - self.start if len(self.available) > 1 else 0]
        for other in range(len(live)):
            self.shown[other] = live[other]
        arm = self.policy.select(t, rng, self.shown)
        if 0 <= arm < len(live) and not live[arm]:
            self.absent_choice[0] = arm
            return -1
        return arm

    def update(self, t: int, arm: int, reward: float) -> None:
        self.policy.update(t, arm, reward)


class RewardBuffer(NamedTuple):
    """A ring of rewards. Round s's is due before the first multiple of `batch` above s + `delay`."""

    batch: int
    delay: int
    arms: Ints
    rewards: Floats
    delivered: Ints


class Late(NamedTuple):
    policy: Any
    buffer: RewardBuffer

    def observe(self, t: int, time: float, context: Floats) -> None:
        self.policy.observe(t, time, context)

    def select(self, t: int, rng: Rng) -> int:
        return self.policy.select(t, rng)

    def update(self, t: int, arm: int, reward: float) -> None:
        buffer, room = self.buffer, len(self.buffer.arms)
        buffer.arms[t % room], buffer.rewards[t % room] = arm, reward
        if (t + 1) % buffer.batch == 0:
            for past in range(buffer.delivered[0], t + 1 - buffer.delay):
                buffer.delivered[0] = past + 1
                self.policy.update(past, int(buffer.arms[past % room]), buffer.rewards[past % room])


def new_reward_buffer(batch: int, delay: int, horizon: int) -> RewardBuffer | None:
    if batch == 1 and delay == 0:
        return None
    room = min(batch + delay, horizon)
    return RewardBuffer(batch, delay, np.zeros(room, np.int64), np.zeros(room), np.zeros(1, np.int64))


def observing(policy: Any, block: Block) -> Observing:
    rounds, rows, _ = block.contexts.shape
    contexts = block.contexts.reshape(rounds, -1) if rows == 1 else block.contexts
    return Observing(policy, block.times, block.start, contexts if rounds else NO_CONTEXTS)


def among_live_arms(policy: Any, block: Block, absent_choice: Ints) -> AmongLiveArms:
    n_arms = block.means.shape[1]
    available = block.available if len(block.available) else np.ones((1, n_arms), bool)
    return AmongLiveArms(policy, available, block.start, np.zeros(n_arms, bool), absent_choice)


class InvalidArm(Exception):
    """A policy chose something that is not an arm."""


class Checked:
    """Stands between the loop and a plain Python policy, which may return anything at all."""

    def __init__(self, policy: Any, n_arms: int) -> None:
        self._policy, self._n_arms = policy, n_arms

    def observe(self, t: int, time: float, context: Floats) -> None:
        self._policy.observe(t, float(time), context.copy())

    def select(self, t: int, rng: Rng, *available: Mask) -> int:
        choice = self._policy.select(t, rng, *available)
        try:
            arm = operator.index(choice)
        except TypeError:
            raise invalid_arm(choice, self._n_arms) from None
        if isinstance(choice, bool) or not 0 <= arm < self._n_arms:
            raise invalid_arm(choice, self._n_arms)
        return arm

    def update(self, t: int, arm: int, reward: float) -> None:
        self._policy.update(t, arm, float(reward))


def invalid_arm(choice: Any, n_arms: int) -> InvalidArm:
    return InvalidArm(f"select returned the invalid arm {choice!r}; arms are the integers 0 to {n_arms - 1}")
