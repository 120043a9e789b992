"""A figure from each world, as a median and its interval."""

from typing import NamedTuple

import numpy as np

from nsbench._common.student import ALPHA, t_quantile
from nsbench._common.types import Floats

# With fewer, even the whole range of the worlds is not a 95% interval.
_ENOUGH_WORLDS = 39
_NEARLY_ALL_LOST = -0.99


class MedianInterval(NamedTuple):
    middle: float
    low: float
    high: float


def median_interval(gains: Floats) -> MedianInterval:
    """The median, as a thin log leaves room for a few vast gains, and a mean would show mostly those.

    One more world falls outside the interval with a chance of 5%. A gain of −1 is the loss of everything.
    """
    low, middle, high = np.quantile(gains, [ALPHA / 2, 0.5, 1 - ALPHA / 2], method="weibull")
    if (n := len(gains)) < _ENOUGH_WORLDS:
        logs = np.log1p(np.maximum(gains, _NEARLY_ALL_LOST))
        reach = t_quantile(n - 1) * logs.std(ddof=1) * np.sqrt(1 + 1 / n)
        low, high = min(low, np.expm1(logs.mean() - reach)), max(high, np.expm1(logs.mean() + reach))
    return MedianInterval(float(middle), float(low), float(high))
