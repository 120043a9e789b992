"""A column that has the time of day, beside one that has only dates."""

import re

import numpy as np

from nsbench._common.clock import DAY, HOUR
from nsbench._common.types import Floats
from nsbench._data.columns import Column
from nsbench._data.formats.header import name_key

_HOUR_NAME = re.compile(r"(local )?(hour|hr|stunde|heure|hora)( of( the)? day)?")
# Of a span such as 22:00 - 22:59, the start counts.
_TIME = re.compile(
    r"(?P<hour>\d\d?)(:(?P<minute>[0-5]\d)(:(?P<second>[0-5]\d)([.,]\d+)?)?)?\s?((?P<half>[ap])\.?m\.?)?"
    r"(\s?[-–]\s?\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_LONGEST_DURATION = 6 * HOUR  # A column such as the time on a page stays below it.
_ROWS_TRIED = 3


def time_of_day(column: Column) -> Floats | None:
    """Seconds from midnight, if most cells are times such as 14:30, or hours in a column named for them.

    The other cells are NaN.
    """
    is_named = bool(_HOUR_NAME.fullmatch(name_key(column.name)))
    if np.isnan(
        [_seconds(column.text(row), is_named) for row in range(len(column.lines))[:_ROWS_TRIED]]
    ).all():
        return None
    texts, places = column.distinct
    seconds = np.array([_seconds(text.strip(), is_named) for text in texts])[places]
    is_duration = not is_named and np.nanmax(seconds) <= _LONGEST_DURATION
    return None if is_duration or np.isnan(seconds).mean() > 0.5 else seconds


def require_times(column: Column, seconds: Floats) -> Floats:
    column.refuse(np.isnan(seconds), "is not a time of day. Write it like 14:30.")
    return seconds


def _seconds(text: str, may_be_bare: bool) -> float:
    found = _TIME.fullmatch(text)
    if not found or not (may_be_bare or found["minute"] or found["half"]):
        return np.nan
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "p") if hour <= 12 else 99
    seconds = HOUR * hour + 60 * int(found["minute"] or 0) + int(found["second"] or 0)
    return seconds if seconds <= DAY else np.nan
