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
