"""Counting rows into pools, in memory that grows with the different rewards, not with the rows."""

from typing import Any

import numpy as np

from nsbench._common.types import MAX_ARMS, Floats, Ints
from nsbench._data.datasets import Pools

_FIRST_MERGE = 500_000


class PoolCounter:
    """Holds three columns, each in parts: cell (period and arm in one number), reward and count."""

    def __init__(self) -> None:
        self._parts: list[list[Any]] = [[], [], []]
        self._merge_at = _FIRST_MERGE

    def add(self, period: Ints | int, arm: Ints, reward: Floats, count: Ints | None = None) -> None:
        cell = period * MAX_ARMS + arm.astype(np.int64)
        count = np.ones_like(cell) if count is None else count
        summed = _summed([[column[count > 0]] for column in (cell, reward, count)])
        self._parts = [[*parts, column] for parts, column in zip(self._parts, summed, strict=True)]
        if sum(map(len, self._parts[0])) > self._merge_at:
            self._parts = [[column] for column in _summed(self._parts)]
            self._merge_at = max(_FIRST_MERGE, 3 * len(self._parts[0][0]))  # Keeps the total work linear.

    def pools(self, arms: list[str], place_of_code: Ints) -> Pools:
        """Uses the counter up. Its first period with rows becomes period 0."""
        for cells in self._parts[0]:
            cells += (place_of_code - np.arange(len(arms)))[cells % MAX_ARMS]
        columns = _summed(self._parts)
        period, arm = np.divmod(columns.pop(0), MAX_ARMS)
        period -= period[:1]
        return Pools(arms, period, arm, *columns)


def _summed(parts: list[list[Any]]) -> list[Any]:
    """Joins, sorts and sums. It takes one column at a time, so that only one is ever held twice."""
    columns = [np.concatenate(parts.pop(0)) for _ in range(3)]
    order = np.lexsort((columns[1], columns[0]))
    columns = [columns.pop(0)[order] for _ in range(3)]
    del order
    new = np.ones(len(columns[0]), dtype=bool)
    new[1:] = (columns[0][1:] != columns[0][:-1]) | (columns[1][1:] != columns[1][:-1])
    return [columns.pop(0)[new], columns.pop(0)[new], np.add.reduceat(columns.pop(), np.flatnonzero(new))]
