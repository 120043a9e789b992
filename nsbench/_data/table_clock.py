"""The time of each row of a table of means, from the columns that label its rows."""

import numpy as np

from nsbench._common.clock import DAY, HOUR
from nsbench._common.types import Floats
from nsbench._data.columns import Column
from nsbench._data.time_of_day import time_of_day
from nsbench._data.values.numbers import NumberReader, is_number
from nsbench._data.values.times import TimeReader, holds_dates

_ROWS_TRIED = 3
# Clocks go back once a year, by an hour, between 23:00 and 04:00.
_NIGHT_STARTS, _NIGHT_LASTS, _LEAST_YEAR = 23 * HOUR, 5 * HOUR, 300 * DAY


def date_labels(labels: list[Column], delimiter: str) -> list[Column]:
    """Those that hold dates. One that is blank or mistyped must not hide the others."""

    def is_dated(column: Column) -> bool:
        rows = np.flatnonzero(~column.blank)
        tried = [column.where(np.arange(len(column.lines)) == row) for row in rows[:_ROWS_TRIED]]
        if tried and is_number(tried[0].text(0)):  # A count may pass through 202401.
            tried = [column.where(~column.blank)]
        return any(holds_dates(part, None, NumberReader(delimiter)) for part in tried)

    return list(filter(is_dated, labels))


def row_times(dates: list[Column], labels: list[Column], date_order: str | None, delimiter: str) -> Floats:
    """The local clock. Raises UsageError at the first line whose time is missing, unclear or out of order."""
    column = max(dates, key=lambda column: len(column.distinct[0]))
    column.refuse(column.blank, "is not a date. Fill it in.")
    reader = TimeReader(date_order, option="env.date_order=")
    times = reader.read(column, NumberReader(delimiter))[reader.reading()] / (reader.ticks or 1)
    if not (times % DAY).any():
        hours = (time_of_day(label) for label in labels if label not in dates)
        times = times + next((seconds for seconds in hours if seconds is not None), 0)
    back = np.append(0, -np.diff(times))
    column.refuse((back > 0) & ~_ends_summer_time(times, back), "is before the row above. Sort the rows.")
    return reader.local(times)


def _ends_summer_time(times: Floats, back: Floats) -> np.ndarray:
    """A step from 02:30 back to 02:00 is less than the hour, as time passed between the two rows."""
    may = (back > 0) & (back < HOUR) & ((times - _NIGHT_STARTS) % DAY < _NIGHT_LASTS)
    rows = np.flatnonzero(may)
    may[rows[1:]] = np.diff(times[rows]) > _LEAST_YEAR
    return may
