"""The reasons not to trust new pools."""

import numpy as np

from nsbench._common.wording import quoted
from nsbench._data.arm_differences import arms_look_alike, firsts_and_rows
from nsbench._data.datasets import Pools

_FEW_ROWS = 30


def warnings_about(pools: Pools) -> list[str]:
    """Warnings about pools that are missing, small, or no more different than chance would make them."""
    firsts, rows = firsts_and_rows(pools)
    timed = pools.n_periods > 1
    fix = "Use more rows, or fewer arms or --periods." if timed else "Use more rows, or fewer arms."
    found = _missing(pools, firsts)
    if small := int((rows < _FEW_ROWS).sum()):
        least = firsts[rows.argmin()]
        name = quoted(pools.arms[pools.arm[least]]) + (f" in period {pools.period[least]}" if timed else "")
        found.append(
            f"{small:,} of {len(rows):,} pools are thin, with under {_FEW_ROWS} rows "
            f"({name} has {rows.min()}), so their means are mostly chance."
        )
    alike = arms_look_alike(pools)
    if alike.any():
        when = f" in {alike.sum():,} of {len(alike):,} periods" if timed else ""
        found.append(
            f"The pools are too thin to tell the arms apart{when}: chance explains their gaps. {fix}"
        )
    return found


def _missing(pools: Pools, firsts: np.ndarray) -> list[str]:
    gaps = pools.n_periods - np.bincount(pools.arm[firsts])
    if not gaps.any():
        return []
    arm = int(gaps.argmax())
    others = f", and {(gaps > 0).sum() - 1:,} more arms have gaps" if (gaps > 0).sum() > 1 else ""
    return [
        f"Arm {quoted(pools.arms[arm])} has no rows in {gaps[arm]:,} of {pools.n_periods:,} periods{others}. "
        "There an arm keeps its latest earlier pool or, before its first rows, has its first."
    ]
