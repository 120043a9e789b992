"""The few rows that must not decide: a stray date, a bot's day, a huge order, a lone refund."""

import numpy as np
from scipy.special import kl_div

from nsbench._common.clock import DAY
from nsbench._common.types import Floats, Mask
from nsbench._evaluate.grouping import numbered, sum_table
from nsbench._evaluate.log.rows import LogRows

_STRAY_SHARE, _STRAY_GAP = 0.02, 3  # The gap is in spans of the rest of the log.
_FEWEST_OTHER_TIMES = 3
_FEWEST_DAYS, _DAYS_FOR_TWO_OUTLIERS = 8, 14  # With fewer, a weekend would seem an outlier.
_OUTLIER_ERRORS, _OUTLIER_FACTOR = 6, 2.5  # Standard errors, and times the most extreme ordinary day.
_MOST_OUTLIERS, _NEIGHBOURS = 5, 20
_LEAST_LEAP, _USUAL_LEAPS = 2, 6


def stray_times(time: Floats) -> Mask:
    """A few rows that lie far before or after all the others."""
    ordered, few = np.sort(time), max(1, int(_STRAY_SHARE * len(time)))
    bulk = ordered[few:-few]
    if len(np.unique(bulk)) < _FEWEST_OTHER_TIMES:
        return np.zeros(len(time), bool)
    cuts = np.flatnonzero(np.diff(ordered) > _STRAY_GAP * np.ptp(bulk))
    first = (cuts[cuts < few] + 1).max(initial=0)
    last = cuts[cuts >= few].min(initial=len(time) - 1)
    return (time < ordered[first]) | (time > ordered[last])


def outlier_days(rows: LogRows) -> Mask:
    """The rows of a day or two on which an arm was far from what its other days and the others imply."""
    assert rows.time is not None
    day, arm = numbered(rows.time // DAY), numbered(rows.arm)
    shape = n_days, _ = day.max() + 1, arm.max() + 1
    if n_days < _FEWEST_DAYS or np.median(np.diff(np.unique(rows.time // DAY))) > 1:
        return np.zeros(len(day), bool)
    rewarded, trials = (sum_table(day, arm, values, shape) for values in (rows.rewarded, rows.trials))
    # Tukey's median polish, which one outlier does not move.
    residual = np.ma.log(rewarded + 0.5) - np.ma.log(trials)
    for axis in (0, 1, 0, 1):
        residual = residual - np.ma.median(residual, axis=axis, keepdims=True)
    errors = np.sqrt(2 * kl_div(rewarded + 0.5, (rewarded + 0.5) / np.exp(residual.filled(0)))).max(axis=1)
    ordinary = np.sort(errors)[-3 if n_days >= _DAYS_FOR_TWO_OUTLIERS else -2]
    is_outlier = errors > max(_OUTLIER_ERRORS, _OUTLIER_FACTOR * ordinary)
    # A change that lasts to the end, or that comes back, may be real.
    passes = not is_outlier[-1] and not (np.diff(np.flatnonzero(is_outlier)) > 1).any()
    return is_outlier[day] & passes


def clip_outliers(reward: Floats) -> Floats:
    """A few rewards that lie far beyond all the others, on either side of 0, become the next largest."""
    if np.count_nonzero(reward) <= _MOST_OUTLIERS + _NEIGHBOURS:
        return reward
    return reward.clip(-_largest_ordinary(-reward), _largest_ordinary(reward))


def _largest_ordinary(values: Floats) -> float:
    """The size below the lowest leap among the top few that the tail beneath does not explain."""
    top = np.sort(values[values > 0])[::-1][: _MOST_OUTLIERS + _NEIGHBOURS + 1]
    if len(top) <= _MOST_OUTLIERS:
        return 0.0
    # In a power-law tail, each leap in logarithms, times its rank, has the same exponential distribution.
    leaps = -np.diff(np.log(top))
    scaled = leaps * np.arange(1, len(top))
    usual = scaled[_MOST_OUTLIERS:].mean() if len(top) > 2 * _MOST_OUTLIERS else 1.0
    is_outlier = (leaps > np.log(_LEAST_LEAP)) & (scaled > _USUAL_LEAPS * usual)
    return float(top[max([0, *(np.flatnonzero(is_outlier[:_MOST_OUTLIERS]) + 1)])])
