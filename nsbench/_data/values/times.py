"""A column of times, in a log or a table."""

import re

import numpy as np
import pandas as pd

from nsbench._common.clock import HOUR
from nsbench._common.errors import UsageError
from nsbench._common.types import Floats
from nsbench._data.columns import Column
from nsbench._data.values.dates import (
    YEAR_AND_NUMBER,
    digit_dates,
    digit_weeks,
    read_stamps,
    unmarked_weeks,
    zone_offsets,
)
from nsbench._data.values.numbers import NumberReader, is_number

USUAL_PERIODS = 10
_YEAR_2000, _YEAR_2100 = 946_684_800, 4_102_444_800
_NOT_A_TIME = "is not a date or a number. Write it like 2024-01-31 14:30, or count the days or the seconds."
_QUARTER_HOUR = 900  # Clocks change at a whole one.
_HAS_ZONE = re.compile(r":\d\d.*(?:[+-]\d|[a-z]t$|z$|utc$)", re.IGNORECASE)
_TIME_WORDS = re.compile(
    r"\bdate|datum|time|stamp|week|month"
    r"|\b(ts|dt|ds|day|hour|epoch|when|created|updated|period|y+m+d*)\b| (at|on)$"
)
_VERSION = re.compile(r"(?!\d\d\.\d\d\.)\d+\.\d+\.\d\d?")


class TimeReader:
    """Reads times in every way that has fitted all rows so far, since a late row may be the one that decides.

    The readings of dates are dmy, mdy and ymd. Those of numbers are digits (20240131) and number.
    Either may be weeks (2024-51, 202451), which holds only where some row cannot be a month.
    """

    def __init__(self, date_order: str | None, option: str = "--date-order ") -> None:
        """`option` is how the user gives an order of dates."""
        self._date_order, self._option = date_order, option
        self._offsets: dict[str, dict[float, float]] = {}  # From UTC, by reading and quarter of an hour.
        self._extremes: dict[str, Floats] = {}  # The earliest few times, and the latest.
        self._ambiguity: UsageError | None = None

    def read(self, column: Column, numbers: NumberReader) -> dict[str, Floats]:
        if not self._extremes:
            self._extremes = dict.fromkeys(self._first_readings(column.text(0)), np.zeros(0))
        readings = (
            self._read_numbers(numbers.read(column))
            if "number" in self._extremes
            else self._read_dates(column)
        )
        self._extremes = {
            name: _with_extremes_of(self._extremes[name], times) for name, times in readings.items()
        }
        return readings

    @property
    def dated(self) -> bool:
        """Whether the times so far are on the calendar, unlike numbers of rounds."""
        return next(iter(self._extremes)) != "number" or self.ticks is not None

    @property
    def ticks(self) -> float | None:
        """How many make a second, where the times are numbers that count from 1970."""
        reading, extremes = next(iter(self._extremes.items()))
        fitting = (
            n for n in (1, 1e3, 1e6, 1e9) if _YEAR_2000 <= extremes[0] / n <= extremes[-1] / n < _YEAR_2100
        )
        return next(fitting, None) if reading == "number" else None

    def reading(self) -> str:
        """The reading that holds, once all rows are read."""
        if self._ambiguity and len(self._extremes) > 1:
            raise self._ambiguity
        return next(iter(self._extremes))

    def local(self, times: Floats) -> Floats:
        """The clock that the stamps showed at these times. Stamps from many zones leave it at UTC."""
        offsets = self._offsets.get(self.reading())
        if not offsets or np.ptp([*offsets.values()]) > HOUR:
            return times
        quarters, seconds = np.array(sorted(offsets.items())).T
        return times + seconds[np.maximum(np.searchsorted(quarters, times // _QUARTER_HOUR, "right") - 1, 0)]

    def keep_only(self, times: Floats) -> None:
        """Forgets the times of rows that turned out not to count."""
        self._extremes = {self.reading(): _with_extremes_of(np.zeros(0), times)}

    def finish(self) -> tuple[str, float, float, int]:
        """The reading that holds, its earliest and latest times, and the periods that suit it."""
        extremes = self._extremes[reading := self.reading()]
        gaps = np.diff(extremes)
        # A period for each day, week or month, where there are few. Rounding lets months differ in length.
        steps = np.rint(gaps / gaps.min(initial=np.inf)).sum()
        return reading, float(extremes[0]), float(extremes[-1]), int(min(steps + 1, USUAL_PERIODS))

    def _first_readings(self, text: str) -> list[str]:
        if is_number(text):
            return ["digits", "weeks", "number"]
        if YEAR_AND_NUMBER.fullmatch(text):
            return [*([self._date_order] if self._date_order else ["dmy", "mdy"]), "weeks"]
        if self._date_order:
            return [self._date_order]
        could_start_with_year = text[:2].isdigit() and text[2:3] == text[5:6] == "-"
        return ["dmy", "mdy", "ymd"] if could_start_with_year else ["dmy", "mdy"]

    def _read_numbers(self, values: Floats) -> dict[str, Floats]:
        readers = {"digits": digit_dates, "weeks": digit_weeks}
        readings = {name: read(values) for name, read in readers.items() if name in self._extremes}
        return {name: times for name, times in readings.items() if times is not None} | {"number": values}

    def _read_dates(self, column: Column) -> dict[str, Floats]:
        readings = read_stamps(column.cells, [order for order in self._extremes if order != "weeks"])
        if "weeks" in self._extremes:
            readings["weeks"] = unmarked_weeks(column.distinct[0])[column.distinct[1]]
        unread = {order: np.isnan(times) for order, times in readings.items()}
        fitting = {order: times for order, times in readings.items() if not unread[order].any()}
        if not fitting:
            raise self._misfit(column, max(int(rows.argmax()) for rows in unread.values()))
        orders = [times for order, times in fitting.items() if order != "weeks"]
        differing = np.flatnonzero(np.ptp(orders, axis=0) if orders else [])
        if len(differing) and not self._ambiguity:
            options = " or ".join(f"{self._option}{order}" for order in fitting)
            problem = f"is ambiguous: no row shows whether the day or the month comes first. Give {options}."
            self._ambiguity = column.error(differing[0], problem)
        if _HAS_ZONE.search(column.text(0)):
            for order, times in fitting.items():
                quarters = pd.Series(times // _QUARTER_HOUR).drop_duplicates()
                noted = zip(quarters, zone_offsets(column.cells.take(quarters.index.to_numpy())), strict=True)
                self._offsets.setdefault(order, {}).update(noted)
        return fitting

    def _misfit(self, column: Column, row: int) -> UsageError:
        if np.isnan(list(read_stamps([column.text(row)], ["dmy", "mdy"]).values())).all():
            return column.error(row, _NOT_A_TIME)
        if self._date_order:
            return column.error(row, f"does not fit {self._option}{self._date_order}.")
        return column.error(row, "has day and month in another order than the rows above. Use one order.")


def _with_extremes_of(extremes: Floats, times: Floats) -> Floats:
    new = times if len(extremes) <= USUAL_PERIODS else [times.min(), times.max()]  # Spares a sort.
    return np.delete(np.union1d(extremes, new), slice(USUAL_PERIODS, -1))


def holds_dates(column: Column, date_order: str | None, numbers: NumberReader) -> bool:
    if not re.search(r"\d", first := column.text(0)):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", column.name).lower()
    if (is_number(first) or _VERSION.fullmatch(first)) and not _TIME_WORDS.search(words):
        return False
    times = TimeReader(date_order)
    try:
        times.read(column, numbers)
    except UsageError:
        return False
    return times.dated


def show_time(time: float, dated: bool) -> str:
    if not dated:
        return f"{time:.15g}"
    return str(np.datetime64(int(time // 1), "s")).replace("T", " ").removesuffix(" 00:00:00")
