"""Pools files: CSV with arm, reward and count, and period where the pools change over time."""

from pathlib import Path

import numpy as np

from nsbench._common.csv_text import from_csv_text
from nsbench._common.errors import UsageError
from nsbench._common.wording import quoted
from nsbench._data.datasets import Pools
from nsbench._data.formats.sheets import open_sheet
from nsbench._data.pool_counter import PoolCounter
from nsbench._data.values.arms import ArmCodes
from nsbench._data.values.numbers import Numbers

COLUMNS = ("arm", "reward", "count")
_NOT_POOLS = "A pools file has arm, reward and count; 'nsbench data log' makes one from a log."


def read_pools(path: Path) -> Pools:
    arms, counter, total = ArmCodes(str(path), from_csv_text), PoolCounter(), 0
    with open_sheet(path, COLUMNS) as sheet:
        names = [*COLUMNS, "period"] if sheet.has("period") else COLUMNS
        numbers = Numbers(sheet.delimiter)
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
