"""A column that has the time of day, beside one that has only dates."""

import re

import numpy as np

from nsbench._common.clock import DAY, HOUR
from nsbench._common.types import Floats
from nsbench._data.columns import Column
from nsbench._data.formats.header import name_key
from nsbench._data.values.dates import read_stamps

_HOUR_NAME = re.compile(r"(local )?(hour|hr)( of( the)? day)?")
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)?"
_LONGEST_DURATION = 6 * HOUR  # A column such as the time on a page stays below it.


def time_of_day(column: Column) -> Floats | None:
    """Seconds from midnight, if the column holds times such as 14:30, or is named for hours from 0 to 23."""
    texts, places = column.distinct
    if _HOUR_NAME.fullmatch(name_key(column.name)) and column.fullmatches(r"[01]?\d|2[0-3]").all():
        return HOUR * np.array(texts, float)[places]
    if not re.fullmatch(_CLOCK, column.text(0), re.IGNORECASE) or not column.fullmatches(_CLOCK).all():
        return None
    seconds = read_stamps([f"1970-01-01 {text.strip()}" for text in texts], ["dmy"])["dmy"]
    return seconds[places] if _LONGEST_DURATION < seconds.max() < DAY else None
