"""How regret grows with the horizon: the exponent b of a·T^b."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from nsbench._common.student import t_quantile


class Slope(NamedTuple):
    slope: float
    ci_low: float
    ci_high: float
    last_slope: float  # Between the two longest horizons.


def fit_slope(regrets: pd.DataFrame) -> Slope:
    """Least squares of log mean regret on log horizon, for a row per seed and a column per horizon, in order.

    The interval is the delta method's. A seed's part in the slope is summed over its horizons before it is
    squared, since its runs are not independent. NaN marks a run that was not made.
    """
    values, x = regrets.to_numpy(float), np.log(regrets.columns.to_numpy(float))
    means, runs = np.nanmean(values, axis=0), np.isfinite(values).sum(axis=0)
    if means.min() <= 0:
        return Slope(math.nan, math.nan, math.nan, math.nan)
    weights, y = (x - x.mean()) / ((x - x.mean()) ** 2).sum(), np.log(means)
    slope, margin = float(weights @ y), math.nan
    if runs.min() > 1:
        parts = np.nansum(weights * (values / means - 1) / np.sqrt(runs * (runs - 1)), axis=1)
        margin = float(t_quantile(runs.min() - 1) * np.sqrt(parts @ parts))
    return Slope(slope, slope - margin, slope + margin, float((y[-1] - y[-2]) / (x[-1] - x[-2])))
