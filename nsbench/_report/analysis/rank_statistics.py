"""Comparing policies by their ranks. docs/explanation/statistics.md describes the methods."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from nsbench._common.student import ALPHA

# Below this many blocks the chi-square approximation to Friedman's statistic is not trusted.
_MANY_BLOCKS = 30
_SHUFFLES = 9_999


def mid_ranks(scores: ArrayLike) -> NDArray[np.float64]:
    """Ranks within each row, 1 for the least. Ties share the mean of their ranks."""
    return pd.DataFrame(np.asarray(scores, float)).rank(axis=1).to_numpy()


def friedman_test(scores: ArrayLike) -> float:
    """The p-value of "no column tends to rank lower than another", for a row per block."""
    ranks = mid_ranks(scores)
    blocks, columns = ranks.shape
    centred = ranks - (columns + 1) / 2
    observed = float((centred.sum(axis=0) ** 2).sum())
    if observed == 0:
        return 1.0
    if blocks >= _MANY_BLOCKS:
        return float(special.chdtrc(columns - 1, (columns - 1) * observed / (centred**2).sum()))
    rng = np.random.default_rng(0)
    sums = np.zeros((_SHUFFLES, columns))
    for row in centred:
        sums += rng.permuted(np.tile(row, (_SHUFFLES, 1)), axis=1)
    return (1 + int(((sums**2).sum(axis=1) >= observed).sum())) / (1 + _SHUFFLES)


def critical_difference(policies: int, blocks: int, alpha: float = ALPHA) -> float:
    """Nemenyi's: the gap that two average ranks must exceed to differ."""
    q = _normal_range_quantile(1 - alpha, policies)
    return q * math.sqrt(policies * (policies + 1) / (12 * blocks))


def cliques(sorted_ranks: ArrayLike, difference: float) -> list[tuple[int, int]]:
    """The first and last position of each longest stretch of ranks that lie within `difference`."""
    ranks = np.asarray(sorted_ranks, float)
    ends = np.searchsorted(ranks, ranks + difference, side="right") - 1
    return [(i, int(end)) for i, end in enumerate(ends) if end > i and (i == 0 or end > ends[i - 1])]


def _normal_range_quantile(p: float, k: int) -> float:
    """Of the range of k standard normals.

    It is `scipy.stats.studentized_range.ppf(p, k, inf)`, whose import would add a tenth to a report's time.
    """
    z, step = np.linspace(-9, 9, 721, retstep=True)
    least = k * step * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    low, high = 0.0, 20.0
    while high - low > 1e-12:
        q = (low + high) / 2
        below = least @ (special.ndtr(z + q) - special.ndtr(z)) ** (k - 1)
        low, high = (q, high) if below < p else (low, q)
    return low
