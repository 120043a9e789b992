"""The time of each row of a table of means, from the columns that label its rows."""

import numpy as np

from nsbench._common.clock import DAY, HOUR
from nsbench._common.types import Floats, Mask
from nsbench._data.columns import Column
from nsbench._data.formats.header import name_key
from nsbench._data.row_labels import is_label_name
from nsbench._data.time_of_day import require_times, time_of_day
from nsbench._data.values.numbers import NumberReader, is_number
from nsbench._data.values.times import TimeReader, holds_dates

_ROWS_TRIED = 3
# Clocks go back once a year, by an hour, between 23:00 and 04:00.
_NIGHT_STARTS, _NIGHT_LASTS, _LEAST_YEAR = 23 * HOUR, 5 * HOUR, 300 * DAY
_SERIAL_1970, _SERIAL_2000, _SERIAL_2100 = 25_569, 36_526, 73_051  # A spreadsheet's numbers for those days.
_WEEKDAY_NAMES = ("weekday", "day of week", "day of the week")


def clock_columns(columns: list[Column], delimiter: str) -> list[Column]:
    """Those that surely say when a row was, and so cannot be arms."""
    could_label = [
        c for c in columns if is_label_name(c.name) or not is_number(c.text(int(c.blank.argmin())))
    ]
    dates = date_labels(could_label, delimiter)

    def is_part_of_the_time(column: Column) -> bool:
        if (seconds := time_of_day(column)) is None:
            return column in could_label and name_key(column.name) in _WEEKDAY_NAMES
        # A column such as HR may be an arm, unless it counts through the rows of a day.
        steps = np.diff(seconds)[np.diff(dates[0].distinct[1]) == 0]
        return column in could_label or (steps > 0).sum() > 0.9 * len(steps)

    return [column for column in columns if column in dates or (dates and is_part_of_the_time(column))]


def date_labels(labels: list[Column], delimiter: str) -> list[Column]:
    """Those that hold dates. One that is blank or mistyped must not hide the others."""

    def is_dated(column: Column) -> bool:
        rows = np.flatnonzero(~column.blank)
        tried = [column.where(np.arange(len(column.lines)) == row) for row in rows[:_ROWS_TRIED]]
        if tried and is_number(tried[0].text(0)):  # A count may pass through 202401.
            tried = [column.where(~column.blank)]
        return any(
            holds_dates(part, None, NumberReader(delimiter)) or _serial_times(part) is not None
            for part in tried
        )

    return list(filter(is_dated, labels))


def row_times(dates: list[Column], labels: list[Column], date_order: str | None, delimiter: str) -> Floats:
    """The local clock. Raises UsageError at the first line whose time is missing, unclear or out of order."""
    column = max(dates, key=lambda column: len(column.distinct[0]))
    column.refuse(column.blank, "is not a date. Fill it in.")
    if (times := _serial_times(column)) is not None:
        local = times
    else:
        reader = TimeReader(date_order, option="env.date_order=")
        times = reader.read(column, NumberReader(delimiter))[reader.reading()] / (reader.ticks or 1)
        local = reader.local(times)
    for label in labels:
        if not (local % DAY).any() and label not in dates and (seconds := time_of_day(label)) is not None:
            times = local = local + require_times(label, seconds)
    back = np.append(0, -np.diff(times))
    problem = "is before the row above. Sort the rows, with the oldest first."
    column.refuse((back > 0) & ~_ends_summer_time(times, back), problem)
    return local


def _serial_times(column: Column) -> Floats | None:
    """For a column of dates that a spreadsheet saved as numbers of days, such as 45446.375."""
    if name_key(column.name) not in ("date", "time", "datetime", "timestamp"):
        return None
    days = column.plain_numbers("," if column.fullmatches(r"\d+,\d+").any() else ".")
    if days is None or days.min() < _SERIAL_2000 or days.max() >= _SERIAL_2100:
        return None
    return 60 * np.rint((days - _SERIAL_1970) * DAY / 60)


def _ends_summer_time(times: Floats, back: Floats) -> Mask:
    """A step from 02:30 back to 02:00 is less than the hour, as time passed between the two rows."""
    may = (back > 0) & (back < HOUR) & ((times - _NIGHT_STARTS) % DAY < _NIGHT_LASTS)
    rows = np.flatnonzero(may)
    may[rows[1:]] = np.diff(times[rows]) > _LEAST_YEAR
    return may
