"""What stands between the loop and a policy where arms can be absent or rewards are late.

Each has the methods of a policy, so the loop is the same, and a run that needs neither pays for neither.
"""

import inspect
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, Rng
from nsbench.envs.blocks import Block


class AmongLiveArms(NamedTuple):
    """Shows the policy one round's mask at a time, as a copy that it may do anything with."""

    policy: Any
    available: Mask  # One row, or a row for each round from `start`.
    start: int
    shown: Mask
    absent_choice: Ints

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
    held: RewardBuffer

    def select(self, t: int, rng: Rng) -> int:
        return self.policy.select(t, rng)

    def update(self, t: int, arm: int, reward: float) -> None:
        held, room = self.held, len(self.held.arms)
        held.arms[t % room], held.rewards[t % room] = arm, reward
        if (t + 1) % held.batch == 0:
            for past in range(held.delivered[0], t + 1 - held.delay):
                held.delivered[0] = past + 1
                self.policy.update(past, int(held.arms[past % room]), held.rewards[past % room])


def new_reward_buffer(batch: int, delay: int, horizon: int) -> RewardBuffer | None:
    if batch == 1 and delay == 0:
        return None
    room = min(batch + delay, horizon)
    return RewardBuffer(batch, delay, np.zeros(room, np.int64), np.zeros(room), np.zeros(1, np.int64))


def among_live_arms(policy: Any, block: Block, absent_choice: Ints) -> AmongLiveArms:
    n_arms = block.means.shape[1]
    available = block.available if len(block.available) else np.ones((1, n_arms), bool)
    return AmongLiveArms(policy, available, block.start, np.zeros(n_arms, bool), absent_choice)


def honours_absent_arms(policy: Any) -> bool:
    """Whether its `select` names `available`. A part that would ignore the mask says so."""
    try:
        named = "available" in inspect.signature(policy.select).parameters
    except (TypeError, ValueError):
        return False
    return named and _no_part_objects(policy)


def _no_part_objects(part: Any) -> bool:
    inner = part if isinstance(part, tuple) else ()
    return getattr(part, "honours_absent_arms", True) and all(map(_no_part_objects, inner))
