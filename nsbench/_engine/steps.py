"""A policy's two methods as functions, which can be compiled for a caller that has its own loop."""

from typing import Any

from nsbench._common.types import Rng


def select(policy: Any, t: int, rng: Rng) -> Any:
    return policy.select(t, rng)


def update(policy: Any, t: int, arm: int, reward: float) -> None:
    policy.update(t, arm, reward)
