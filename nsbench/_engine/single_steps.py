"""A policy's methods as functions, which can be compiled for a caller that has its own loop."""

from typing import Any

from nsbench._common.types import Floats, Ints, Mask, Rng


def observe(policy: Any, t: int, time: float, context: Floats) -> None:
    policy.observe(t, time, context)


def select(policy: Any, t: int, rng: Rng) -> Any:
    return policy.select(t, rng)


def select_among(policy: Any, t: int, rng: Rng, available: Mask) -> Any:
    return policy.select(t, rng, available)


def update(policy: Any, t: int, arm: int, reward: float) -> None:
    policy.update(t, arm, reward)


def feed(policy: Any, first: int, arms: Ints, rewards: Floats, rng: Rng) -> None:
    """It chooses too, as some policies keep their books then, and is told what was played instead."""
    for row in range(len(arms)):
        policy.select(first + row, rng)
        policy.update(first + row, int(arms[row]), float(rewards[row]))


def choose_as_rewards_arrive(
    policy: Any, first: int, learnt_before: Ints, learnt: int, arms: Ints, rewards: Floats, rng: Rng
) -> int:
    """Returns the last choice. Each comes when `learnt_before` rounds have had their updates."""
    choice, given = -1, 0
    for row in range(len(learnt_before)):
        while learnt + given < learnt_before[row]:
            policy.update(learnt + given, int(arms[given]), float(rewards[given]))
            given += 1
        choice = policy.select(first + row, rng)
    return choice
