"""From time stamps, as people and programs write them, to seconds since 1970."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nsbench._common.types import Floats

_STAMP = (
    r"(?s)^(?P<date>.*?)(?:(?:[t_:, ]+| at )(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?[\s\pZ]*(?:(?P<half>[ap])\.?m\.?)?(?P<zone>.*))?$"
)
# A date is first reduced to its numbers and its month's name, with spaces between them.
_FIELD = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d+)(?:st|nd|rd|th)?|(sep)t?(?![a-z])|([a-z]+)")
_CLEAR = ["%Y %m %d", "%Y %m", "%Y%m%d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y"]
_CLEAR += [form.replace("%b", "%B") for form in _CLEAR if "%b" in form]
_ORDERS = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"]}
_ZONE = re.compile(r"([a-z]*)(?:([+-])([01]?\d)(?::?([0-5]\d))?)?(?:utc)?")
_ZONE_HOURS = {"": 0, "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_WEEK = r"(?:w|wk|week|cw|kw)"
_WEEKS = [
    re.compile(rf"(?P<year>\d{{4}}) {_WEEK} (?P<week>\d\d?)(?: (?P<day>[1-7]))?"),
    re.compile(rf"{_WEEK} (?P<week>\d\d?) (?P<year>\d{{4}})"),
]
YEAR_AND_NUMBER = re.compile(r"(\d{4})[-/_](\d\d?)", re.ASCII)
_DIGIT_DATES = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def read_stamps(texts: list[str] | pa.StringArray, orders: list[str]) -> dict[str, Floats]:
    """The times, or NaN, under each order of day, month and year. The order decides only 01/02/24."""
    cells = pc.utf8_trim_whitespace(pa.array(texts, pa.string()))
    for zone in (None, "UTC"):  # ISO 8601 is many times faster.
        try:
            cells[:8].cast(pa.timestamp("ns", zone))  # A cast that fails is slow to do so.
            nanoseconds = cells.cast(pa.timestamp("ns", zone)).cast(pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            continue
        return dict.fromkeys(orders, nanoseconds // 10**9 + nanoseconds % 10**9 / 1e9)
    parts = pc.extract_regex(pc.utf8_lower(cells), _STAMP)
    dates, clock = parts.field("date").dictionary_encode(), _clock_seconds(parts)
    distinct, places = dates.dictionary.to_pylist(), dates.indices.to_numpy()
    return {order: _midnights(distinct, order)[places] + clock for order in orders}


def zone_offsets(cells: pa.StringArray) -> Floats:
    """The seconds by which each stamp's clock is ahead of UTC."""
    return _offsets(pc.extract_regex(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), _STAMP))


def digit_dates(values: Floats) -> Floats | None:
    """The times, if these are whole numbers that all spell one, like 20240131."""
    digits = len(f"{values[0]:.0f}")
    years = values // 10.0 ** (digits - 4)
    if digits not in _DIGIT_DATES or (values % 1).any() or years.min() < 1970 or years.max() > 2099:
        return None
    texts = pa.array(values.astype(np.int64)).cast(pa.string())
    times = pc.strptime(texts, _DIGIT_DATES[digits], "s", error_is_null=True)
    return None if times.null_count else times.cast(pa.int64()).to_numpy().astype(np.float64)


def digit_weeks(values: Floats) -> Floats | None:
    """The times, if these are whole numbers that all spell a year and a week, like 202451."""
    if (values % 1).any() or values.min() < 197001 or values.max() > 209953:
        return None
    if ((values // 100 % 100 <= 12) & (values % 100 <= 31) & (values >= 200101)).all():
        return None  # 201130 is as likely a day in November 2020.
    times = _mondays(*np.divmod(values, 100))
    return None if np.isnan(times).any() else times


def unmarked_weeks(texts: list[str]) -> Floats:
    """The times, or NaN, of years and weeks with no W between them, like 2024-51."""
    matches = [YEAR_AND_NUMBER.fullmatch(text.strip()) for text in texts]
    return _mondays(*np.array([match.groups() if match else (0, 0) for match in matches], dtype=float).T)


def _mondays(year: Any, week: Any) -> Floats:
    """When ISO weeks start, or NaN. In a year of 52, a week 53 is the start of the next year's first."""
    new_year = (np.asarray(year, np.int64) - 1970).astype("datetime64[Y]")
    january_4 = new_year.astype("datetime64[D]").astype(np.int64) + 3
    days = january_4 - (january_4 + 3) % 7 + 7 * (week - 1)  # 1970 began on a Thursday.
    return np.where((week >= 1) & (week <= 53), 86400.0 * days, np.nan)


def _midnights(dates: list[str], order: str) -> Floats:
    texts = pd.Series([" ".join(filter(None, map("".join, _FIELD.findall(date)))) for date in dates])
    times = np.full(len(dates), np.nan)
    dotted = np.array([bool(re.search(r"\d\. ?\d+\. ?\d", date)) for date in dates])
    for form in (*_ORDERS[order], *_CLEAR):
        unread = np.isnan(times) & ~(dotted & form.startswith("%m"))  # With dots, the day comes first.
        if unread.any():
            # The mark keeps pandas from straying from a form that looks like ISO 8601.
            found = pd.to_datetime("@" + texts[unread], format=f"@{form}", errors="coerce")
            times[unread] = (found.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    for place in np.flatnonzero(np.isnan(times)):
        for match in filter(None, (form.fullmatch(texts[place]) for form in _WEEKS)):
            day = int(match.groupdict().get("day") or 1)
            times[place] = _mondays(int(match["year"]), int(match["week"])) + 86400 * (day - 1)
    return times


def _clock_seconds(parts: Any) -> Floats:
    """Seconds from midnight UTC, or NaN."""
    hour, minute, second = (
        pc.utf8_lpad(pc.replace_substring(parts.field(name), ",", "."), 1, "0").cast(pa.float64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    am, pm = (pc.equal(parts.field("half"), half).to_numpy(zero_copy_only=False) for half in "ap")
    hour = np.select([hour > np.where(am | pm, 12, 24), am | pm], [np.nan, hour % 12 + 12 * pm], hour)
    return 3600 * hour + 60 * minute + second - _offsets(parts)


def _offsets(parts: Any) -> Floats:
    zones = parts.field("zone").dictionary_encode()
    return np.array([_offset(zone) for zone in zones.dictionary.to_pylist()])[zones.indices.to_numpy()]


def _offset(zone: str) -> float:
    """Seconds ahead of UTC, or NaN. pandas knows no EST, and reads GMT+1 as an hour behind."""
    match = _ZONE.fullmatch("".join(zone.split()))
    if not match or match[1] not in _ZONE_HOURS:
        return math.nan
    name, sign, hours, minutes = match.groups("0")
    return int(f"{sign}1") * (3600 * int(hours) + 60 * int(minutes)) if match[2] else 3600 * _ZONE_HOURS[name]
