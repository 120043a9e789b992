"""Pools files: CSV with arm, reward and count, and period where the pools change over time."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsbench._common.csv_text import csv_text, from_csv_text
from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints
from nsbench._common.wording import quoted
from nsbench._data.datasets import Pools
from nsbench._data.formats.sheets import open_sheet
from nsbench._data.pool_counter import PoolCounter
from nsbench._data.values.arms import ArmCodes
from nsbench._data.values.numbers import NumberReader

_COLUMNS = ("arm", "reward", "count")
_ROWS_PER_WRITE = 200_000
_NOT_POOLS = "A pools file has arm, reward and count; 'nsbench data log' makes one from a log."


def read_pools(path: Path) -> Pools:
    arms, counter, total = ArmCodes(str(path), from_csv_text), PoolCounter(), 0
    with open_sheet(path, _COLUMNS) as sheet:
        names = [*_COLUMNS, "period"] if sheet.has("period") else _COLUMNS
        numbers = NumberReader(sheet.delimiter)
        for arm, reward, count, *period in sheet.batches([sheet.place(name, _NOT_POOLS) for name in names]):
            numbers.learn(reward)
            numbers.learn(count, whole=True)
            codes, rewards = arms.read(arm), numbers.read(reward, words=True)
            counts = numbers.read_whole(count)
            periods = numbers.read_whole(period[0]) if period else 0
            counter.add(periods, codes, rewards, counts)
            total += int(counts.sum())
    if total == 2 * counts[-1]:
        arms.refuse_totals()
    pools = counter.pools(*arms.finish())
    for empty in np.flatnonzero(np.bincount(pools.arm, minlength=len(pools.arms)) == 0)[:1]:
        name = quoted(pools.arms[empty])
        raise UsageError(f"{path}: every count of arm {name} is 0. Give it a reward, or delete its rows.")
    return pools


def write_pools(pools: Pools, path: Path) -> None:
    names = pa.array([_csv_cell(name) for name in pools.arms])
    first = 0 if pools.n_periods > 1 else 1
    columns = pools.period, pools.arm, pools.reward, pools.count
    if ((pools.reward == 0) | (pools.reward == 1)).all():
        columns = _with_both_outcomes(pools)
    with path.open("wb") as file:
        file.write(",".join(("period", *_COLUMNS)[first:]).encode() + b"\n")
        for start in range(0, len(columns[0]), _ROWS_PER_WRITE):
            cells = [pa.array(column[start : start + _ROWS_PER_WRITE]) for column in columns]
            cells[1] = names.take(cells[1])
            lines = pc.binary_join_element_wise(*(cell.cast(pa.string()) for cell in cells[first:]), ",")
            file.write("\n".join(lines.to_pylist()).encode() + b"\n")


def _with_both_outcomes(pools: Pools) -> tuple[Ints, Ints, Floats, Ints]:
    """Pools of clicks, with a row for 0 and a row for 1, so that the file says outright 'no clicks'."""
    cells, cell = np.unique(pools.period * len(pools.arms) + pools.arm, return_inverse=True)
    count = np.zeros(2 * len(cells), dtype=np.int64)
    count[2 * cell + pools.reward.astype(np.int64)] = pools.count
    period, arm = np.divmod(np.repeat(cells, 2), len(pools.arms))
    return period, arm, np.tile([0.0, 1.0], len(cells)), count


def _csv_cell(name: str) -> str:
    name = csv_text(name)
    return '"' + name.replace('"', '""') + '"' if set(name) & set(',;|"') else name
