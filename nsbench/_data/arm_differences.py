"""Whether pools differ by more than chance."""

import numpy as np
from scipy.special import fdtrc

from nsbench._data.datasets import Pools

_LEVEL = 0.05


def firsts_and_rows(pools: Pools) -> tuple[np.ndarray, np.ndarray]:
    """Where each pool starts, and how many pulls it holds."""
    changes = (pools.period[1:] != pools.period[:-1]) | (pools.arm[1:] != pools.arm[:-1])
    firsts = np.append(0, np.flatnonzero(changes) + 1)
    return firsts, np.add.reduceat(pools.count, firsts)


def arms_look_alike(pools: Pools) -> np.ndarray:
    """For each period with two or more arms, whether a one-way F test fails to show that any differ."""
    firsts, rows = firsts_and_rows(pools)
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
