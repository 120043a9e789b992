"""What the engine needs of an environment, and the settings that environments share."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import MAX_ARMS, NO_CONTEXT, Floats, Ints, Rng
from nsbench.envs.blocks import Block

COMMON_KNOWLEDGE = ("n_arms", "horizon", "context_shape", "env_has_clock")


class Environment:
    """The arms' means and rewards over time. One instance serves every seed."""

    def __init__(
        self,
        n_arms: int,
        horizon: int,
        change_points: Sequence[int] = (),
        reward_range: tuple[float, float] = (0.0, 1.0),
        arm_names: Sequence[str] | None = None,
    ) -> None:
        if not 2 <= n_arms <= MAX_ARMS:
            raise UsageError(f"an environment needs from 2 to {MAX_ARMS:,} arms, not {n_arms:,}.")
        self.n_arms = n_arms
        self.horizon = horizon
        self.change_points = [int(point) for point in change_points]  # Those that all seeds share.
        self.n_changes = len(self.change_points)
        self.has_absent_arms = False
        self.has_clock = False  # Whether its blocks have `times`.
        self.clock_problem = ""  # Why its dates give no clock. Policies that observe are refused.
        self.context_shape = NO_CONTEXT
        self.varies_by_seed = False  # Whether each seed draws another problem.
        self.is_deterministic = False  # Whether every seed has the very same rewards and contexts.
        self.reward_range = reward_range
        self.arm_names = [str(arm) for arm in (range(n_arms) if arm_names is None else arm_names)]

    @property
    def common_knowledge(self) -> dict[str, Any]:
        """All that a policy is told of it when it is built."""
        values = self.n_arms, self.horizon, self.context_shape, self.has_clock
        return dict(zip(COMMON_KNOWLEDGE, values, strict=True))

    def blocks(self, rng: Rng) -> Iterator[Block]:
        """Covers the horizon in order. All randomness comes from `rng`."""
        raise NotImplementedError

    def times(self, rounds: Ints) -> Floats:
        """With a clock: the local time of those rounds, in seconds since 1970. All seeds share it."""
        raise NotImplementedError

    def arm_order(self, seed: int, built_in: bool) -> Ints | None:
        """The order in which a policy, built in or not, meets the arms in one run. None is their own."""
        return None

    def warnings(self) -> list[str]:
        """Reasons not to trust results on it."""
        return []

    def changes(self, rng: Rng) -> Iterator[tuple[int, Floats]]:
        """The rounds at which the run drawn from `rng` changes, each with a mask of the arms that do."""
        for point in self.change_points:
            yield point, np.ones(self.n_arms)


def to_rounds(key: str, points: Sequence[float], horizon: int) -> list[int]:
    """Rounds from a schedule in which a value under 1 is a share of the horizon, so that it scales."""
    if any(point >= 1 and (point != int(point) or point >= horizon) for point in points):
        raise UsageError(f"{key} takes shares of the horizon, or whole rounds below {horizon:,}.")
    rounds = [round(point * horizon) if point < 1 else int(point) for point in points]
    # On a short horizon, distinct shares may round to the same round.
    order = points if all(point < 1 for point in points) else rounds
    if any(earlier >= later for earlier, later in pairwise(order)):
        raise UsageError(f"{key} must be in rising order, with no repeats.")
    return rounds


def even_points(segments: int, horizon: int) -> list[int]:
    """The change points at which floor(segments · t / horizon) steps up."""
    return [-(-segment * horizon // segments) for segment in range(1, segments)]


def range_of(values: Floats, chosen: Sequence[float] | None) -> tuple[float, float]:
    """The rewards that policies see as 0 and 1: as chosen, or [0, 1] if that holds all `values`."""
    if chosen is not None:
        if len(chosen) != 2 or chosen[0] >= chosen[1]:
            raise UsageError("env.reward_range must be [low,high], with low below high.")
        return float(chosen[0]), float(chosen[1])
    low, high = float(np.min(values)), float(np.max(values))
    if low >= 0 and high <= 1:
        return 0.0, 1.0
    return (low, high) if low < high else (low, low + 1.0)
