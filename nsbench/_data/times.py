"""A log's time column."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats
from nsbench._data.columns import Column
from nsbench._data.dates import half_and_offset, midnight
from nsbench._data.numbers import Numbers, is_number

_STAMP = (
    r"(?s)^(?P<date>.*?)(?:(?:[T_:, ]+| at )(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?(?P<suffix>.*))?$"
)
_NOT_A_TIME = "is not a date or a time. Write it like 2024-01-31 14:30, or as seconds since 1970."
# Whole numbers that spell a date, by their digits. Any other number is a time in its own units.
_DIGIT_DATES = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


class Clock:
    """Reads times in every way that has fitted all rows so far, since a late row may be the one that decides.

    The readings of dates are dmy, mdy and ymd. Those of numbers are digits (20240131) and number.
    """

    def __init__(self, numbers: Numbers, date_order: str | None) -> None:
        self._numbers, self._date_order = numbers, date_order
        self._spans: dict[str, tuple[float, float]] = {}
        self._ambiguity: UsageError | None = None

    def read(self, column: Column) -> dict[str, Floats]:
        if not self._spans:
            self._spans = dict.fromkeys(self._first_readings(column.text(0)), (np.inf, -np.inf))
        readings = self._read_numbers(column) if "number" in self._spans else self._read_dates(column)
        self._spans = {
            name: (min(self._spans[name][0], times.min()), max(self._spans[name][1], times.max()))
            for name, times in readings.items()
        }
        return readings

    def finish(self) -> tuple[str, float, float]:
        """The reading that holds, with its earliest and its latest time."""
        if self._ambiguity and len(self._spans) > 1:
            raise self._ambiguity
        reading = next(iter(self._spans))
        return reading, *self._spans[reading]

    def _first_readings(self, text: str) -> list[str]:
        if is_number(text):
            return ["digits", "number"]
        if self._date_order:
            return [self._date_order]
        could_start_with_year = text[:2].isdigit() and text[2:3] == text[5:6] == "-"
        return ["dmy", "mdy", "ymd"] if could_start_with_year else ["dmy", "mdy"]

    def _read_numbers(self, column: Column) -> dict[str, Floats]:
        values = self._numbers.read(column)
        dates = _digit_dates(values) if "digits" in self._spans else None
        return {"number": values} if dates is None else {"digits": dates, "number": values}

    def _read_dates(self, column: Column) -> dict[str, Floats]:
        cells = pa.array(column.cells, pa.string()) if isinstance(column.cells, list) else column.cells
        cells = pc.utf8_trim_whitespace(cells)
        if (times := _iso_times(cells)) is not None:
            return dict.fromkeys(self._spans, times)
        parts = pc.extract_regex(cells, _STAMP)
        clock = _clock_seconds(parts)
        readings = {order: _each(parts.field("date"), midnight, order) + clock for order in self._spans}
        unread = {order: np.isnan(times) for order, times in readings.items()}
        fitting = {order: times for order, times in readings.items() if not unread[order].any()}
        if not fitting:
            raise self._misfit(column, max(int(rows.argmax()) for rows in unread.values()), parts, clock)
        differing = np.flatnonzero(np.ptp(list(fitting.values()), axis=0))
        if len(differing) and not self._ambiguity:
            options = " or ".join(f"--date-order {order}" for order in fitting)
            problem = f"is ambiguous: no row shows whether the day or the month comes first. Give {options}."
            self._ambiguity = column.error(differing[0], problem)
        return fitting

    def _misfit(self, column: Column, row: int, parts: Any, clock: Floats) -> UsageError:
        date = parts.field("date")[row].as_py()
        if all(np.isnan(midnight(date, order) + clock[row]) for order in ("dmy", "mdy")):
            return column.error(row, _NOT_A_TIME)
        if self._date_order:
            return column.error(row, f"does not fit --date-order {self._date_order}.")
        return column.error(row, "has day and month in another order than the rows above. Use one order.")


def show_time(time: float, reading: str) -> str:
    if reading == "number":
        return f"{time:.15g}"
    moment = datetime.datetime.min + datetime.timedelta(seconds=min(max(time + 62135596800, 0), 3.15e11))
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def _iso_times(cells: Any) -> Floats | None:
    for zone in (None, "UTC"):
        try:
            cells[:8].cast(pa.timestamp("ns", zone))  # A cast that fails is slow to do so.
            nanoseconds = cells.cast(pa.timestamp("ns", zone)).cast(pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            continue
        return nanoseconds // 10**9 + nanoseconds % 10**9 / 1e9
    return None


def _digit_dates(values: Floats) -> Floats | None:
    form = _DIGIT_DATES.get(len(f"{values[0]:.0f}"))
    if not form or (values % 1).any() or np.abs(values).max() > 1e14:
        return None
    texts = pa.array(values.astype(np.int64)).cast(pa.string())
    times = pc.strptime(texts, form, "s", error_is_null=True)
    if times.null_count:
        return None
    years = pc.year(times).to_numpy()
    if years.min() < 1970 or years.max() > 2099 or np.ptp(pc.binary_length(texts).to_numpy()):
        return None
    return times.cast(pa.int64()).to_numpy().astype(np.float64)


def _clock_seconds(parts: Any) -> Floats:
    """Seconds from midnight UTC, or NaN."""
    hour, minute, second = (
        pc.utf8_lpad(pc.replace_substring(parts.field(name), ",", "."), 1, "0").cast(pa.float64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    half, offset = _each(parts.field("suffix"), half_and_offset).T
    valid = hour <= np.where(half < 0, 24, 12)
    hour = np.where(half < 0, hour, hour % 12 + half)
    return np.where(valid, 3600 * hour + 60 * minute + second - offset, np.nan)


def _each(cells: Any, parse: Callable[..., Any], *args: str) -> Floats:
    """`parse` of every cell, called once for each different text."""
    encoded = cells.dictionary_encode()
    values = [parse(text, *args) for text in encoded.dictionary.to_pylist()]
    return np.array(values, dtype=np.float64)[encoded.indices.to_numpy()]
