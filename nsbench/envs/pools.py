"""Arms that are pools of logged rewards, with the drift of the FDSW-UCB paper (section 2.3)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Finite, Floats, Ints, Length, Mask, Positive, Rng
from nsbench._data.datasets import Pools
from nsbench.envs.base import Environment, even_points, range_of, to_rounds
from nsbench.envs.blocks import POOLS, Block, Urns, spans

PAPER_SCHEDULES = {"none": [], "abrupt": [0.3, 0.45, 0.6, 0.9], "gradual": [0.3, 0.6]}
_NO_BLEND = np.zeros(0)


class _Stretch(NamedTuple):
    start: int
    stop: int
    urn_of: Ints  # One row, or the rows before and after a gradual swap.
    means: Floats
    swap_start: int
    available: Mask
    contenders: Ints


class PoolsEnvironment(Environment):
    """Each pull draws, with replacement, from the arm's pool for the current period.

    At a swap, the best arm trades pools with the second worst and the second best with the worst.
    In a gradual one, the chance of drawing from the new pool rises linearly from 0 to 1.
    With `lifetimes=seen`, an arm is live from its first period with rows to its last.
    """

    def __init__(
        self,
        data: Pools,
        horizon: Length,
        drift: Literal["none", "abrupt", "gradual"],
        change_points: list[Positive] | None,
        drift_length: Positive,
        reward_range: list[Finite] | None,
        lifetimes: Literal["always", "seen"] = "always",
    ) -> None:
        if drift == "none" and change_points:
            raise UsageError("env.change_points needs swaps: add env.drift=abrupt or env.drift=gradual.")
        if data.n_periods > horizon:
            raise UsageError(f"env.horizon must be at least the file's {data.n_periods:,} periods.")
        schedule = PAPER_SCHEDULES[drift] if change_points is None else change_points
        self._swaps = to_rounds("env.change_points", schedule, horizon)
        self._periods = even_points(data.n_periods, horizon)
        self._swap_length = 0
        if drift == "gradual":
            self._swap_length = int(drift_length if drift_length >= 1 else round(drift_length * horizon))
            if any(later - earlier < self._swap_length for earlier, later in pairwise(self._swaps)):
                raise UsageError("env.drift_length is longer than the gap between two change points.")
        points = sorted({*self._swaps, *self._periods} - {0, horizon})
        super().__init__(len(data.arms), horizon, points, range_of(data.reward, reward_range), data.arms)
        self._urns, urn_means, urn_table = _urns(data)
        self._data, self._live = data, _lifetimes(data)
        self.has_absent_arms = lifetimes == "seen" and not self._live.all()
        for period in np.flatnonzero(~self._live.any(axis=1) & self.has_absent_arms)[:1]:
            raise UsageError(f"env.lifetimes=seen leaves no arm live in period {period}. Use fewer periods.")
        self._stretches = list(self._plan(urn_means, urn_table))

    def blocks(self, rng: Rng) -> Iterator[Block]:
        for stretch in self._stretches:
            for start, stop in spans(stretch.start, stretch.stop):
                blend = _NO_BLEND
                if len(stretch.means) == 2:
                    blend = np.arange(start - stretch.swap_start, stop - stretch.swap_start, dtype=float)
                    blend /= self._swap_length
                pools = self._urns, stretch.urn_of, stretch.contenders, stretch.available
                yield Block(start, POOLS, stretch.means, rng.random((stop - start, 1)), 0.0, blend, *pools)

    def changes(self, rng: Rng) -> Iterator[tuple[int, Floats]]:
        """A gradual swap counts when it ends: only then do the new means hold."""
        for before, after in pairwise(self._stretches):
            yield after.start, 1.0 * (before.means[0] != after.means[0])

    def warnings(self) -> list[str]:
        from nsbench._data.arm_differences import arms_look_alike  # Imports SciPy, which workers do without.

        data = self._data
        found = []
        if (outside := int((~self._live).any(axis=0).sum())) and not self.has_absent_arms:
            found.append(
                f"{outside:,} of {len(data.arms):,} arms are played before their first rows or after "
                "their last, when they may not have existed. Set env.lifetimes=seen, or give the log to "
                "'nsbench evaluate'."
            )
        if (alike := arms_look_alike(data)).any():
            when = f" in {alike.sum():,} of {len(alike):,} periods" if data.n_periods > 1 else ""
            found.append(
                f"the pools are too thin to tell the arms apart{when}, and a run takes their noise for the "
                "truth. 'nsbench evaluate' allows for it."
            )
        return found

    def _plan(self, urn_means: Floats, urn_table: Ints) -> Iterator[_Stretch]:
        swap_ends = [swap + self._swap_length for swap in self._swaps]
        cuts = {0, self.horizon, *self._periods, *self._swaps, *swap_ends}
        before = after = np.arange(self.n_arms)  # Whose pools each arm has.
        swap_start = -self._swap_length
        for start, stop in pairwise(sorted(cut for cut in cuts if cut <= self.horizon)):
            period = np.searchsorted(self._periods, start, side="right")
            urns, available = urn_table[period], self._live[period : period + self.has_absent_arms]
            for _ in range(self._swaps.count(start)):
                before, after, swap_start = after, after[_swap(urn_means[urns[after]])], start
            drifting = start < swap_start + self._swap_length
            urn_of = urns[np.stack([before, after] if drifting else [after])]
            yield _Stretch(
                start, stop, urn_of, urn_means[urn_of], swap_start, available, _contenders(urn_means[urn_of])
            )


def _lifetimes(data: Pools) -> Mask:
    """For each period and arm, whether it lies between the arm's first rows and its last."""
    seen = np.zeros((data.n_periods, len(data.arms)), bool)
    seen[data.period, data.arm] = True
    return np.logical_or.accumulate(seen) & np.logical_or.accumulate(seen[::-1])[::-1]


def _contenders(means: Floats) -> Ints:
    """The arms that move between the rows of `means`, and the best of those that do not."""
    moving = means[0] != means[-1]
    return np.append(np.flatnonzero(moving), np.where(moving, -np.inf, means[0]).argmax())


def _swap(means: Floats) -> Ints:
    """The permutation of one swap. With fewer than four arms, only the best and the worst trade."""
    order = np.argsort(means, kind="stable")
    top, bottom = (order[[-1, -2]], order[[1, 0]]) if len(means) >= 4 else (order[-1:], order[:1])
    permutation = np.arange(len(means))
    permutation[top], permutation[bottom] = bottom, top
    return permutation


def _urns(data: Pools) -> tuple[Urns, Floats, Ints]:
    """Every pool as an urn, their means, and the urn of each period and arm.

    An arm with no rows in a period keeps its latest pool; before its first rows, it has its first.
    """
    cell = data.period * len(data.arms) + data.arm
    firsts = np.flatnonzero(np.diff(cell, prepend=-1))
    bounds = np.append(firsts, len(cell))
    sizes = np.diff(bounds)
    totals = np.add.reduceat(data.count, firsts)
    running = np.cumsum(data.count) - np.repeat(np.cumsum(totals) - totals, sizes)
    urns = Urns(np.array(data.reward), running / np.repeat(totals, sizes), bounds)

    table = np.full((data.n_periods, len(data.arms)), -1)
    table.flat[cell[firsts]] = np.arange(len(firsts))
    earliest = np.where(table < 0, len(firsts), table).min(axis=0)
    table = np.maximum.accumulate(table, axis=0)
    means = np.add.reduceat(data.reward * data.count, firsts) / totals
    return urns, means, np.where(table < 0, earliest, table)
