"""A figure from each world, as a median and its interval."""

from typing import NamedTuple

import numpy as np

from nsbench._common.student import ALPHA, t_quantile
from nsbench._common.types import Floats

# With fewer, even the whole range of the worlds is not a 95% interval.
ENOUGH_WORLDS = 39


class Estimate(NamedTuple):
    middle: float
    low: float
    high: float


def estimate(values: Floats) -> Estimate:
    """The median, as a thin log leaves room for a few vast gains, and a mean would show mostly those."""
    return Estimate(float(np.median(values)), _lower_bound(values), 0.0 - _lower_bound(-values))


def _lower_bound(values: Floats) -> float:
    """What one more world falls below with a chance of 2.5%, or the lowest value if that is further out."""
    n = len(values)
    bound = float(np.quantile(values, ALPHA / 2, method="weibull"))
    if n < ENOUGH_WORLDS:
        reach = t_quantile(n - 1) * values.std(ddof=1) * np.sqrt(1 + 1 / n)
        bound = min(bound, float(values.mean() - reach))
    return bound
