"""Blocks of rounds, which are all that the engine's loop sees of an environment."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, Rng

# How a block turns its draws into rewards.
BERNOULLI, GAUSSIAN, POOLS, GIVEN, NOISY_MEANS, RESTED = range(6)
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


class RestedArms(NamedTuple):
    """A run's arms, if each changes only when it is pulled. The two tables are [earlier pulls, arm]."""

    means: Floats
    rewards: Floats
    pulls: Ints  # So far.
    best_pulls: Ints  # The allocation of the whole horizon that earns the most.
    best_gains: Floats  # For each round of the block, what it adds to the most that can be earned.

    def pull(self, arm: int, present_means: Floats) -> float:
        for other in range(len(present_means)):
            present_means[other] = self.means[self.pulls[other], other]
        self.pulls[arm] += 1
        return self.rewards[self.pulls[arm] - 1, arm]

    def optimal_pulls(self) -> float:
        """Those so far that the best allocation makes too."""
        count = 0.0
        for arm in range(len(self.pulls)):
            count += min(self.pulls[arm], self.best_pulls[arm])
        return count


_NO_TABLE, _NO_PULLS = np.zeros((0, 0)), np.zeros(0, np.int64)


class Block(NamedTuple):
    """Consecutive rounds of one run, with all their randomness already drawn.

    `means` has one row if they are constant, or a row per round. With `blend` it has two, and round i
    is `blend[i]` of the way from the first to the second. `draws` has a row per round: one random number,
    or every arm's reward. `urn_of` is laid out like `means`. No arm outside `contenders`, if it is
    given, is ever better than all of them. `available` marks the live arms, in one row or a row per round;
    with no rows, all are live. `times` has each round's local clock in seconds since 1970, or is empty.
    `contexts` is [round, row, feature], with one row for a visitor or a row for each arm, or is empty.
    With `rested` arms, each round's row of `means` is filled in as it is played.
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
    times: Floats = np.zeros(0)
    contexts: Floats = np.zeros((0, 0, 0))
    rested: RestedArms = RestedArms(_NO_TABLE, _NO_TABLE, _NO_PULLS, _NO_PULLS, np.zeros(0))

    def mean(self, i: int, arm: int) -> float:
        if len(self.blend):
            return self.means[0, arm] + self.blend[i] * (self.means[1, arm] - self.means[0, arm])
        return self.means[i if len(self.means) > 1 else 0, arm]

    def best_mean(self, i: int) -> float:
        if self.kind == RESTED:
            return self.rested.best_gains[i]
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
            return self.rested.pull(arm, self.means[i]) if self.kind == RESTED else self.draws[i, arm]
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
    """The same rounds, with arm `order[i]` as arm i. They may not be rested, or have their own features."""
    by_arm = ["means", "urn_of", "available"] + ["draws"] * (block.kind >= GIVEN)
    moved = {name: table.take(order, axis=1) for name in by_arm if len(table := getattr(block, name))}
    return block._replace(**moved, contenders=np.argsort(order)[block.contenders])


def spans(start: int, stop: int, width: int = 1) -> Iterator[tuple[int, int]]:
    """Cuts rounds start..stop into blocks, for arrays of `width` numbers a round."""
    length = max(1, _BLOCK_CELLS // width)
    return ((first, min(first + length, stop)) for first in range(start, stop, length))


def rows_of_rounds(starts: Ints, start: int, stop: int) -> Ints:
    """The row in force in each of rounds start..stop, where row i begins at round `starts[i]`."""
    first, last = np.searchsorted(starts, [start, stop - 1], side="right")
    return np.repeat(np.arange(first - 1, last), np.diff(starts[first:last], prepend=start, append=stop))


def sampled(start: int, stop: int, means: Floats, reward: str, sigma: float, rng: Rng) -> Block:
    """A block of Bernoulli or Gaussian rewards around `means`."""
    if reward == "bernoulli":
        return Block(start, BERNOULLI, means, rng.random((stop - start, 1)))
    return Block(start, GAUSSIAN, means, rng.standard_normal((stop - start, 1)), sigma)
