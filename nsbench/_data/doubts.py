"""The reasons not to trust pools."""

import numpy as np
from scipy.special import fdtrc

from nsbench._data.columns import quoted
from nsbench._data.model import Pools

_FEW_ROWS = 30
_LEVEL = 0.05


def doubts(pools: Pools) -> list[str]:
    """Warnings about pools that are missing, small, or no more different than chance would make them."""
    firsts, rows = _firsts_and_rows(pools)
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


def _firsts_and_rows(pools: Pools) -> tuple[np.ndarray, np.ndarray]:
    changes = (pools.period[1:] != pools.period[:-1]) | (pools.arm[1:] != pools.arm[:-1])
    firsts = np.append(0, np.flatnonzero(changes) + 1)
    return firsts, np.add.reduceat(pools.count, firsts)


def arms_look_alike(pools: Pools) -> np.ndarray:
    """For each period with two or more arms, whether a one-way F test fails to show that any differ."""
    firsts, rows = _firsts_and_rows(pools)
    values = pools.reward - pools.reward[0]  # Keeps the squares exact enough when rewards are large.
    weighted = values * pools.count
    sums = np.add.reduceat(weighted, firsts)
    weighted *= values
    squares = np.add.reduceat(weighted, firsts)
    period = np.unique(pools.period[firsts], return_inverse=True)[1]
    arms, n = np.bincount(period), np.bincount(period, rows)
    explained = np.bincount(period, sums**2 / rows)
    between = explained - np.bincount(period, sums) ** 2 / n
    within = np.maximum(np.bincount(period, squares) - explained, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        chance = fdtrc(arms - 1, n - arms, between / (arms - 1) / (within / (n - arms)))
    return ~(chance < _LEVEL)[arms > 1]
