"""The local clock, in seconds since 1970. It has no time zone, so every day has 24 hours."""

import datetime
import numbers
from typing import Any

import numpy as np

from nsbench._common.errors import UsageError

HOUR, DAY, WEEK = 3600, 24 * 3600, 7 * 24 * 3600
MONDAY = 4 * DAY  # The first of 1970.
_EPOCH, _YEAR_10000 = datetime.datetime(1970, 1, 1), 253_402_300_800


def hour_of_day(time: float) -> int:
    return int(time // HOUR % 24)


def seconds_of(time: Any, what: str) -> float:
    """What the clock on the wall shows at a date or a datetime. A number is already seconds, or NaN."""
    if isinstance(time, np.datetime64):
        return float((time - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if isinstance(time, datetime.datetime):
        return (time.replace(tzinfo=None) - _EPOCH).total_seconds()
    if isinstance(time, datetime.date):
        return float((time - _EPOCH.date()).days * DAY)
    is_number = isinstance(time, numbers.Real) and not isinstance(time, bool)
    if is_number and (abs(time) < _YEAR_10000 or time != time):
        return float(time)
    raise UsageError(
        f"{what} must be a datetime, or local seconds (not milliseconds) since 1970, not {time!r:.60}."
    )
