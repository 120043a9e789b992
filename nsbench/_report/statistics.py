"""From arrays to statistics. docs/reports.md describes the methods."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

ALPHA = 0.05
# Below this many blocks the chi-square approximation to Friedman's statistic is not trusted.
_MANY_BLOCKS = 30
_SHUFFLES = 9_999


class Difference(NamedTuple):
    """A mean difference, its 95% interval and its two-sided p-value. One run gives the mean and NaNs."""

    mean: float
    low: float
    high: float
    p: float


def paired_test(a: ArrayLike, b: ArrayLike) -> Difference:
    """The paired t test of a − b. Differences that do not vary have no t, and get the sign test."""
    first, second = np.asarray(a, float), np.asarray(b, float)
    gaps, n = first - second, len(first)
    mean = float(gaps.mean())
    if n < 2:
        return Difference(mean, math.nan, math.nan, math.nan)
    error, rounding = float(gaps.std(ddof=1)) / math.sqrt(n), _rounding(first, second)
    if error <= rounding:
        return Difference(mean, mean, mean, 1.0 if abs(mean) <= rounding else 2.0 ** (1 - n))
    return _t_test(mean, error, n - 1)


def welch_test(a: ArrayLike, b: ArrayLike) -> Difference:
    """Welch's test of a − b, for independent samples. Two constants get the exact permutation test."""
    first, second = np.asarray(a, float), np.asarray(b, float)
    mean, n, m = float(first.mean() - second.mean()), len(first), len(second)
    if min(n, m) < 2:
        return Difference(mean, math.nan, math.nan, math.nan)
    u, v = float(first.var(ddof=1)) / n, float(second.var(ddof=1)) / m
    error, rounding = math.sqrt(u + v), _rounding(first, second)
    if error <= rounding:
        return Difference(mean, mean, mean, 1.0 if abs(mean) <= rounding else 2 / math.comb(n + m, n))
    return _t_test(mean, error, (u + v) ** 2 / (u**2 / (n - 1) + v**2 / (m - 1)))


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's adjusted p-values. A NaN is a test that was not made: it stays, and does not count."""
    p = np.asarray(p_values, float)
    made = int(np.count_nonzero(~np.isnan(p)))
    order = np.argsort(p)[:made]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(made, 0, -1)).clip(max=1)
    return adjusted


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
    """Of the range of k standard normals. scipy.stats has it, and takes a second to import."""
    z, step = np.linspace(-9, 9, 721, retstep=True)
    least = k * step * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    low, high = 0.0, 20.0
    while high - low > 1e-12:
        q = (low + high) / 2
        below = least @ (special.ndtr(z + q) - special.ndtr(z)) ** (k - 1)
        low, high = (q, high) if below < p else (low, q)
    return low


def _t_test(mean: float, error: float, freedom: float) -> Difference:
    margin = float(special.stdtrit(freedom, 1 - ALPHA / 2)) * error
    p = 2 * float(special.stdtr(freedom, -abs(mean) / error))
    return Difference(mean, mean - margin, mean + margin, p)


def _rounding(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    """A size below which a difference comes from floating-point sums."""
    return 1e-12 * float(max(np.abs(a).max(), np.abs(b).max()))
