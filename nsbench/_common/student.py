"""Student's t: intervals and tests.

Every run and report needs this module, so it keeps to `scipy.special`, and imports that late. `scipy.stats`
has the tests too, but takes half a second more to import, and a report makes one test for each pair.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

ALPHA = 0.05


class Difference(NamedTuple):
    """A mean difference, its 95% interval and its two-sided p-value. One run gives the mean and NaNs."""

    mean: float
    low: float
    high: float
    p: float


def t_quantile(freedom: Any, level: float = ALPHA) -> Any:
    """The number of standard errors that chance exceeds, either way, with probability `level`."""
    from scipy.special import stdtrit

    return stdtrit(freedom, 1 - level / 2)


def t_margin(std: Any, n: Any, level: float = ALPHA) -> Any:
    """Half the width of the interval for a mean of `n` values, or NaN for one value. It takes arrays too."""
    return t_quantile(n - 1, level) * std / np.sqrt(n)


def paired_test(a: ArrayLike, b: ArrayLike) -> Difference:
    """The paired t test of a − b. Differences that do not vary have no t, and get the sign test."""
    first, second = np.asarray(a, float), np.asarray(b, float)
    gaps = first - second
    return _test(float(gaps.mean()), [gaps], _rounding(first, second), exact_p=2.0 ** (1 - len(gaps)))


def welch_test(a: ArrayLike, b: ArrayLike) -> Difference:
    """Welch's test of a − b, for independent samples. Two constants get the exact permutation test."""
    first, second = np.asarray(a, float), np.asarray(b, float)
    exact_p = 2 / math.comb(len(first) + len(second), len(first))
    return _test(float(first.mean() - second.mean()), [first, second], _rounding(first, second), exact_p)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's adjusted p-values. A NaN is a test that was not made: it stays, and does not count."""
    p = np.asarray(p_values, float)
    made = int(np.count_nonzero(~np.isnan(p)))
    order = np.argsort(p)[:made]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(made, 0, -1)).clip(max=1)
    return adjusted


def _test(mean: float, samples: list[NDArray[np.float64]], rounding: float, exact_p: float) -> Difference:
    """Of a `mean` whose error comes from independent `samples`. `exact_p` is for when none of them varies."""
    if min(map(len, samples)) < 2:
        return Difference(mean, math.nan, math.nan, math.nan)
    variances = [float(sample.var(ddof=1)) / len(sample) for sample in samples]
    if (error := math.sqrt(sum(variances))) <= rounding:
        return Difference(mean, mean, mean, 1.0 if abs(mean) <= rounding else exact_p)
    from scipy.special import stdtr

    freedom = 1 / sum((v / error**2) ** 2 / (len(s) - 1) for v, s in zip(variances, samples, strict=True))
    margin = float(t_quantile(freedom)) * error
    return Difference(mean, mean - margin, mean + margin, 2 * float(stdtr(freedom, -abs(mean) / error)))


def _rounding(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    """A size below which a difference comes from floating-point sums."""
    return 1e-12 * float(max(np.abs(a).max(), np.abs(b).max()))
