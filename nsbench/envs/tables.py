"""Environments whose means are written out: a few segments, or a row per round."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Finite, Floats, Ints, Length, Mask, NonNegative, Positive, Rng
from nsbench._data.datasets import MeanTable
from nsbench.envs.base import Environment, even_points, range_of, to_rounds
from nsbench.envs.blocks import Block, rows_of_rounds, sampled, spans

Reward = Literal["bernoulli", "gaussian"]
_OUT_OF_RANGE = "is not in [0, 1], as a Bernoulli mean must be. Correct it, or set env.reward=gaussian."
# A table that changes every few rounds, or in most of many rows, drifts: it has no change points.
_MIN_ROUNDS_PER_SEGMENT, _FEW_CHANGES = 10, 20


class Piecewise(Environment):
    """A row of `means` for each segment. The segments are equal unless `change_points` says otherwise."""

    def __init__(
        self,
        horizon: Length,
        means: list[list[Finite]],
        change_points: list[Positive] | None = None,
        reward: Reward = "bernoulli",
        sigma: NonNegative = 0.1,
        arm_names: list[str] | None = None,
        reward_range: list[Finite] | None = None,
    ) -> None:
        if len({len(row) for row in means}) != 1 or len(means[0]) < 2:
            raise UsageError("env.means needs a row for each segment, all with the same 2 or more arms.")
        self._means = np.array(means)
        outside = self._means[(self._means < 0) | (self._means > 1)]
        if reward == "bernoulli" and outside.size:
            raise UsageError(f"env.means: {outside[0]:g} {_OUT_OF_RANGE}")
        if change_points is None:
            points = even_points(len(means), horizon)
        else:
            points = to_rounds("env.change_points", change_points, horizon)
        if len(points) != len(means) - 1:
            raise UsageError(f"env.means has {len(means)} rows, so it takes {len(means) - 1} change points.")
        if arm_names is not None and not len(arm_names) == len(set(arm_names)) == len(means[0]):
            raise UsageError(f"env.arm_names needs {len(means[0])} different names, one for each arm.")
        super().__init__(len(means[0]), horizon, points, range_of(self._means, reward_range), arm_names)
        self._reward, self._sigma = reward, sigma

    def blocks(self, rng: Rng) -> Iterator[Block]:
        for row, segment in enumerate(pairwise([0, *self.change_points, self.horizon])):
            for start, stop in spans(*segment):
                yield sampled(start, stop, self._means[row : row + 1], self._reward, self._sigma, rng)

    def changes(self, rng: Rng) -> Iterator[tuple[int, Floats]]:
        return zip(self.change_points, 1.0 * (np.diff(self._means, axis=0) != 0), strict=True)


class Table(Environment):
    """Spreads the rounds over rows of means, evenly or in proportion to their traffic.

    An arm is absent where its mean is NaN. Coming or going is no change point, but returning changed is.
    """

    def __init__(
        self,
        data: MeanTable,
        horizon: Length | None,
        reward: Reward,
        sigma: NonNegative,
        reward_range: list[Finite] | None,
        # These say how the file is read, which is done before `data` gets here.
        header: bool = True,
        index: str | int | None = None,
        empty: Literal["refuse", "absent"] = "refuse",
        traffic: str | int | None = None,
        clock: bool = True,
        date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    ) -> None:
        if reward == "bernoulli":
            for row, arm in np.argwhere((data.means < 0) | (data.means > 1))[:1]:
                where = f"{data.source}, line {data.lines[row]}"
                raise UsageError(f"{where}: {data.means[row, arm]:g} for '{data.arms[arm]}' {_OUT_OF_RANGE}")
        rows = len(data.means)
        horizon = horizon or rows
        self._starts, played = _first_rounds(data, horizon)
        self._unplayed = 0 if data.traffic is None else np.count_nonzero(data.traffic) - len(self._starts)
        self._live, self._means = ~np.isnan(data.means[played]), np.nan_to_num(data.means[played])
        self._times = np.zeros(0) if data.times is None else data.times[played]
        self._reward, self._sigma = reward, sigma
        self._moved = _moved(self._means, self._live)
        changed = np.flatnonzero(self._moved.any(axis=1))
        drifts = len(changed) * _MIN_ROUNDS_PER_SEGMENT > horizon or len(changed) > max(
            _FEW_CHANGES, rows / 2
        )
        self._changed_rows = changed[:0] if drifts else changed
        points, known = self._starts[self._changed_rows].tolist(), data.means[~np.isnan(data.means)]
        super().__init__(len(data.arms), horizon, points, range_of(known, reward_range), data.arms)
        self.has_absent_arms = not self._live.all()
        self.has_clock, self.clock_problem = data.times is not None, data.clock_problem

    def blocks(self, rng: Rng) -> Iterator[Block]:
        for start, stop in spans(0, self.horizon, self.n_arms):
            rows = rows_of_rounds(self._starts, start, stop)
            block = sampled(start, stop, self._means.take(rows, axis=0), self._reward, self._sigma, rng)
            block = block._replace(times=self._times[rows]) if self.has_clock else block
            yield block._replace(available=self._live[rows]) if self.has_absent_arms else block

    def warnings(self) -> list[str]:
        if self._unplayed <= len(self._starts) / 10:
            return []
        return [f"{self._unplayed:,} rows have too little traffic to get a round. Raise env.horizon."]

    def times(self, rounds: Ints) -> Floats:
        return self._times[np.searchsorted(self._starts, rounds, side="right") - 1]

    def changes(self, rng: Rng) -> Iterator[tuple[int, Floats]]:
        for point, row in zip(self.change_points, self._changed_rows, strict=True):
            yield point, 1.0 * self._moved[row]


def _first_rounds(data: MeanTable, horizon: int) -> tuple[Ints, Ints | slice]:
    """The round at which each row starts, and those rows. A row with too little traffic has no round."""
    if data.traffic is None:
        return np.array([0, *even_points(len(data.means), horizon)]), slice(None)
    before = np.append(0, data.traffic.cumsum())
    bounds = np.minimum(np.ceil(before * horizon / before[-1]), horizon).astype(np.int64)
    played = np.flatnonzero(np.diff(bounds))
    return bounds[played], played


def _moved(means: Floats, live: Mask) -> Mask:
    """Where an arm's mean differs from that in its last live row."""
    moved = np.zeros_like(live)
    for arm in range(live.shape[1]):
        rows = np.flatnonzero(live[:, arm])
        moved[rows[1:], arm] = np.diff(means[rows, arm]) != 0
    return moved
