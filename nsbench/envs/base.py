"""What the engine needs of an environment."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import MAX_ARMS, Floats, Ints, Mask, Rng

# How a block turns its draws into rewards.
BERNOULLI, GAUSSIAN, POOLS, GIVEN, NOISY_MEANS = range(5)

# Blocks keep memory flat in the horizon, and are small enough to stay in the processor's cache.
_BLOCK_CELLS = 1 << 15
# Each step of a binary search is a coin toss to the branch predictor. So few values are quicker counted.
_FEW_VALUES = 8


class Urns(NamedTuple):
    """Reward distributions laid end to end. Urn u owns `bounds[u]:bounds[u + 1]` of the other two."""

    values: Floats
    cumulative: Floats
    bounds: Ints

    def draw(self, urn: int, uniform: float) -> float:
        first, size = self.bounds[urn], self.bounds[urn + 1] - self.bounds[urn]
        while size > _FEW_VALUES:
            half = size >> 1
            first += half * (self.cumulative[first + half - 1] <= uniform)
            size -= half
        for share in self.cumulative[first : first + size - 1]:
            first += share <= uniform
        return self.values[first]


class Block(NamedTuple):
    """Consecutive rounds of one run, with all their randomness already drawn.

    `means` has one row if they are constant, or a row per round. With `blend` it has two, and round i
    is `blend[i]` of the way from the first to the second. `draws` has a row per round: one random number,
    or every arm's reward. `urn_of` is laid out like `means`. No arm outside `contenders`, if it is
    given, is ever better than all of them. `available` marks the live arms, in one row or a row per round;
    with no rows, all are live.
    """

    start: int
    kind: int
    means: Floats
    draws: Floats
    sigma: float = 0.0
    blend: Floats = np.zeros(0)
    urns: Urns = Urns(np.zeros(0), np.zeros(0), np.zeros(0, np.int64))
    urn_of: Ints = np.zeros((0, 0), np.int64)
    contenders: Ints = np.zeros(0, np.int64)
    available: Mask = np.zeros((0, 0), bool)

    def mean(self, i: int, arm: int) -> float:
        if len(self.blend):
            return self.means[0, arm] + self.blend[i] * (self.means[1, arm] - self.means[0, arm])
        return self.means[i if len(self.means) > 1 else 0, arm]

    def best_mean(self, i: int) -> float:
        if len(self.available):
            best, live = -math.inf, self.available[i if len(self.available) > 1 else 0]
            for arm in range(len(live)):
                best = max(best, self.mean(i, arm) if live[arm] else -math.inf)
            return best
        if len(self.contenders):
            best = -math.inf
            for arm in self.contenders:
                best = max(best, self.mean(i, arm))
            return best
        best = self.mean(i, 0)
        for arm in range(1, self.means.shape[1]):
            best = max(best, self.mean(i, arm))
        return best

    def noisy_gap(self, i: int, arm: int) -> float:
        """Where the noise is part of the mean: how far the arm's reward fell short of the highest."""
        luckiest = self.draws[i, 0]
        for other in range(1, self.draws.shape[1]):
            luckiest = max(luckiest, self.draws[i, other])
        return luckiest - self.draws[i, arm]

    def reward(self, i: int, arm: int) -> float:
        if self.kind >= GIVEN:
            return self.draws[i, arm]
        draw = self.draws[i, 0]
        if self.kind != POOLS:
            mean = self.means[i if len(self.means) > 1 else 0, arm]
            return mean + self.sigma * draw if self.kind == GAUSSIAN else 1.0 * (draw < mean)
        row = 0
        if len(self.blend):  # One uniform picks the pool; what is left of it picks the reward.
            share = self.blend[i]
            row = 1 if draw < share else 0
            draw = draw / share if row else (draw - share) / (1.0 - share)
        return self.urns.draw(self.urn_of[row, arm], draw)


def reordered(block: Block, order: Ints) -> Block:
    """The same rounds, with arm `order[i]` as arm i."""
    by_arm = ["means", "urn_of", "available"] + ["draws"] * (block.kind >= GIVEN)
    moved = {name: table.take(order, axis=1) for name in by_arm if len(table := getattr(block, name))}
    return block._replace(**moved, contenders=np.argsort(order)[block.contenders])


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
        self.varies_by_seed = False  # Whether each seed draws another problem.
        self.reward_range = reward_range
        self.arm_names = [str(arm) for arm in (range(n_arms) if arm_names is None else arm_names)]

    def blocks(self, rng: Rng) -> Iterator[Block]:
        """Covers the horizon in order. All randomness comes from `rng`."""
        raise NotImplementedError

    def arm_order(self, seed: int, built_in: bool) -> Ints | None:
        """The order in which a policy, built in or not, meets the arms in one run. None is their own."""
        return None

    def doubts(self) -> list[str]:
        """Reasons not to trust results on it."""
        return []

    def changes(self, rng: Rng) -> Iterator[tuple[int, Floats]]:
        """The rounds at which the run drawn from `rng` changes, each with a mask of the arms that do."""
        for point in self.change_points:
            yield point, np.ones(self.n_arms)


def spans(start: int, stop: int, width: int = 1) -> Iterator[tuple[int, int]]:
    """Cuts rounds start..stop into blocks, for arrays of `width` numbers a round."""
    length = max(1, _BLOCK_CELLS // width)
    return ((first, min(first + length, stop)) for first in range(start, stop, length))


def sampled(start: int, stop: int, means: Floats, reward: str, sigma: float, rng: Rng) -> Block:
    """A block of Bernoulli or Gaussian rewards around `means`."""
    if reward == "bernoulli":
        return Block(start, BERNOULLI, means, rng.random((stop - start, 1)))
    return Block(start, GAUSSIAN, means, rng.standard_normal((stop - start, 1)), sigma)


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
