"""A log's time, where more than one column has a part in it."""

import re

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats
from nsbench._data.columns import Column
from nsbench._data.formats.header import name_key
from nsbench._data.values.dates import read_stamps
from nsbench._data.values.numbers import NumberReader
from nsbench._data.values.times import TimeReader
from nsbench._evaluate.log.rows import DAY, HOUR

_HOUR_NAME = re.compile(r"(local )?(hour|hr)( of( the)? day)?")
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)?"
_LONGEST_DURATION = 6 * HOUR  # A column such as the time on a page stays below it.
_SAME_CLOCK = 0.999  # A correlation.


def finest_of(columns: dict[str, Column], date_order: str | None) -> str | None:
    """The column of dates from which the others follow, as a row's day follows from its time stamp."""
    try:
        times = {
            name: next(iter(TimeReader(date_order).read(column, NumberReader(",")).values()))
            for name, column in columns.items()
        }
    except UsageError:
        return None
    if not times:
        return None
    name = max(times, key=lambda name: len(np.unique(times[name])))
    order = np.argsort(times[name], kind="stable")
    follow = (
        (np.diff(other[order]) >= 0).all() or np.corrcoef(other, times[name])[0, 1] > _SAME_CLOCK
        for other in times.values()
    )
    return name if all(follow) else None


def time_of_day(column: Column) -> Floats | None:
    """Seconds from midnight, if the column holds times such as 14:30, or is named for hours from 0 to 23."""
    texts, places = column.distinct
    if _HOUR_NAME.fullmatch(name_key(column.name)) and column.fullmatches(r"[01]?\d|2[0-3]").all():
        return HOUR * np.array(texts, float)[places]
    if not re.fullmatch(_CLOCK, column.text(0), re.IGNORECASE) or not column.fullmatches(_CLOCK).all():
        return None
    seconds = read_stamps([f"1970-01-01 {text.strip()}" for text in texts], ["dmy"])["dmy"]
    return seconds[places] if _LONGEST_DURATION < seconds.max() < DAY else None
