"""What a mean may depend on: a level, drift at several speeds, and the calendar."""

import math
from typing import NamedTuple

from nsbench._common.clock import DAY, HOUR, MONDAY
from nsbench._common.types import Floats

DAILY_HARMONICS, WEEKEND_HARMONICS, WEEKLY_HARMONICS = 4, 2, 3
SATURDAY, YEAR = 5, 365 * DAY
MINUTE = 60.0  # How long a round is taken to last, where there is a context and no clock.
SLOT = 900.0  # In seconds. Times are rounded down to it, so that busy traffic costs few updates.


class Term(NamedTuple):
    """Features whose weights have one variance and one memory. Their squares add up to 1 where they apply."""

    size: int
    memory: float  # The seconds in which a weight keeps 1/e of its value.
    prior: float  # The variance that is assumed before any reward, as a share of the rewards' scale.


def terms(prior_level: float, prior_drift: float, prior_calendar: float) -> dict[str, Term]:
    """In the order of the features. Those before the calendar's are always 1."""
    return {
        "level": Term(1, 1000 * YEAR, prior_level),
        "drift over hours": Term(1, 2 * HOUR, prior_drift),
        "drift over days": Term(1, DAY, prior_drift),
        "drift over weeks": Term(1, 10 * DAY, prior_drift),
        "drift over months": Term(1, 100 * DAY, 3 * prior_drift),
        "daily shape": Term(2 * DAILY_HARMONICS, YEAR, prior_calendar),
        "weekend shape": Term(1 + 2 * WEEKEND_HARMONICS, YEAR, prior_calendar / 4),
        "weekly shape": Term(2 * WEEKLY_HARMONICS, YEAR, prior_calendar / 10),
    }


FIRST_OF_CALENDAR = 5


def set_calendar(features: Floats, time: float) -> None:
    weekday, of_day = (time - MONDAY) // DAY % 7, time / DAY % 1
    weekend = (weekday >= SATURDAY) / math.sqrt(1 + WEEKEND_HARMONICS)
    place = set_waves(features, FIRST_OF_CALENDAR, of_day, DAILY_HARMONICS, 1 / math.sqrt(DAILY_HARMONICS))
    features[place] = weekend
    place = set_waves(features, place + 1, of_day, WEEKEND_HARMONICS, weekend)
    set_waves(features, place, weekday / 7, WEEKLY_HARMONICS, 1 / math.sqrt(WEEKLY_HARMONICS))


def set_waves(features: Floats, place: int, phase: float, harmonics: int, height: float) -> int:
    """A cosine and a sine for each harmonic. Returns the place after them."""
    for harmonic in range(harmonics):
        angle = 2 * math.pi * (harmonic + 1) * phase
        features[place + 2 * harmonic] = height * math.cos(angle)
        features[place + 2 * harmonic + 1] = height * math.sin(angle)
    return place + 2 * harmonics
