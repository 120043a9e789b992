"""Writing a pools file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsbench._common.csv_text import csv_text
from nsbench._common.types import Floats, Ints
from nsbench._data.datasets import Pools
from nsbench._data.pools_file import COLUMNS

_ROWS_PER_WRITE = 200_000


def write_pools(pools: Pools, path: Path) -> None:
    names = pa.array([_csv_cell(name) for name in pools.arms])
    first = 0 if pools.n_periods > 1 else 1
    columns = pools.period, pools.arm, pools.reward, pools.count
    if ((pools.reward == 0) | (pools.reward == 1)).all():
        columns = _with_both_outcomes(pools)
    with path.open("wb") as file:
        file.write(",".join(("period", *COLUMNS)[first:]).encode() + b"\n")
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
