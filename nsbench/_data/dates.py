"""The date in a time stamp, and the words after its clock time."""

import calendar
import datetime
import functools
import math
import re

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? *")
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})\.?")
_SUFFIX = re.compile(r"(?:([ap])\.?m\.?)? ?([a-z]*) ?(?:([+-])([01]?\d)(?::?([0-5]\d))?)? ?(?:utc)?")
_ZONE_HOURS = {"": 0, "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}


@functools.lru_cache(maxsize=20_000)
def midnight(text: str, order: str) -> float:
    """Seconds from 1970 to the start of the date, or NaN. `order`, such as dmy, decides only 01/02/24."""
    text = _WEEKDAY.sub("", text.strip().lower())
    if numeric := _NUMERIC.fullmatch(text):
        first, mark, second, third = numeric.groups()
        if len(first) == 4:
            order = "ymd"
        elif mark == "." and order == "mdy":  # Where dates have dots, the day comes first.
            return math.nan
        fields = dict(zip(order, (first, second, third), strict=True))
        return _seconds(fields["y"], int(fields["m"]), int(fields["d"]))
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)|(\d{4})[-/](\d\d?)", text):
        return _seconds(compact[1] or compact[4], int(compact[2] or compact[5]), int(compact[3] or 1))
    words = re.findall(r"[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    numbers = re.findall(r"\d{1,4}", text)
    if len(words) != 1 or words[0] not in _MONTHS or len(numbers) != 2:
        return math.nan
    day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    return _seconds(year, _MONTHS[words[0]], int(day))


def half_and_offset(text: str) -> tuple[float, float]:
    """From words like 'PM +01:00': 0 for AM, 12 for PM, else -1; and seconds ahead of UTC, or NaN."""
    match = _SUFFIX.fullmatch(" ".join(text.lower().split()))
    if not match or match[2] not in _ZONE_HOURS:
        return -1, math.nan
    half, zone, sign, hours, minutes = match.groups("")
    offset = (3600 * int(hours or 0) + 60 * int(minutes or 0)) * (-1 if sign == "-" else 1)
    return {"a": 0, "p": 12, "": -1}[half], offset if sign else 3600 * _ZONE_HOURS[zone]


def _seconds(year: str, month: int, day: int) -> float:
    century = {2: 1900 if int(year) > 68 else 2000, 4: 0}.get(len(year))
    try:
        return (
            math.nan
            if century is None
            else calendar.timegm(datetime.date(century + int(year), month, day).timetuple())
        )
    except ValueError:
        return math.nan
