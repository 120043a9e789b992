"""Counting rows into pools, in memory that grows with the different rewards, not with the rows."""

from typing import Any

import numpy as np

from nsbench._common.types import MAX_ARMS, Floats, Ints
from nsbench._data.model import Pools

_FIRST_MERGE = 500_000


class PoolCounter:
    """Holds three columns, each in parts: cell (period and arm in one number), reward and count."""

    def __init__(self) -> None:
        self._parts: list[list[Any]] = [[], [], []]
        self._held, self._merge_at = 0, _FIRST_MERGE

    def add(self, period: Ints | int, arm: Ints, reward: Floats, count: Ints | None = None) -> None:
        count = np.ones(len(arm), dtype=np.int64) if count is None else count
        columns = [period * MAX_ARMS + arm.astype(np.int64), reward, count]
        _sum_duplicates(columns)
        self._hold(columns)
        if self._held > self._merge_at:
            columns = self._take()
            _sum_duplicates(columns)
            self._hold(columns)
            self._merge_at = max(_FIRST_MERGE, 3 * self._held)  # Growing gaps keep the total work linear.

    def pools(self, arms: list[str], place_of_code: Ints) -> Pools:
        """Empties the counter. Its first period with rows becomes period 0."""
        for cells in self._parts[0]:
            codes = cells % MAX_ARMS
            cells += place_of_code[codes] - codes
        columns = self._take()
        _sum_duplicates(columns)
        period, arm = np.divmod(columns.pop(0), MAX_ARMS)
        period -= period[:1]
        return Pools(arms, period, arm, *columns)

    def _hold(self, columns: list[Any]) -> None:
        for parts, column in zip(self._parts, columns, strict=True):
            parts.append(column)
        self._held += len(columns[0])

    def _take(self) -> list[Any]:
        columns = [np.concatenate(self._parts.pop(0)) for _ in range(3)]
        self._parts, self._held = [[], [], []], 0
        return columns


def _sum_duplicates(columns: list[Any]) -> None:
    """Sorts and sums. It replaces one column at a time, so that only one is ever held twice."""
    order = np.lexsort((columns[1], columns[0]))
    for place in range(3):
        columns[place] = columns[place][order]
    del order
    new = np.ones(len(columns[0]), dtype=bool)
    new[1:] = (columns[0][1:] != columns[0][:-1]) | (columns[1][1:] != columns[1][:-1])
    if not new.all():
        for place in range(2):
            columns[place] = columns[place][new]
        columns[2] = np.add.reduceat(columns[2], np.flatnonzero(new))
