"""Checks what a Bandit's caller gives, and turns it into what the journal stores."""

import contextlib
import json
import math
from collections.abc import Iterable, Mapping
from datetime import datetime
from time import localtime, time_ns
from typing import Any

import numpy as np

from nsbench._common.clock import seconds_of
from nsbench._common.contexts import LARGEST_FEATURE
from nsbench._common.errors import UsageError
from nsbench._common.params import finite_or_nan
from nsbench._store.journal import SECOND, Arm

Context = dict[str, str | float | None]
_LARGEST_INTEGER = 2**63 - 1


def checked_arms(arms: Any) -> tuple[Arm, ...]:
    if isinstance(arms, str | bytes | Mapping) or not isinstance(arms, Iterable):
        raise UsageError(f'arms must be a list of names, such as ["red", "green"], not {arms!r:.60}.')
    names = [*map(_arm, arms)]
    if not names:
        raise UsageError("arms is empty, so there is no live arm to choose. Name at least one.")
    if len({*map(str, names)}) < len(names):
        twice = next(name for place, name in enumerate(names) if str(name) in map(str, names[:place]))
        raise UsageError(f"arms has {twice!r:.60} twice. Name each arm once.")
    return tuple(sorted(names, key=str) if isinstance(arms, set | frozenset) else names)


def _arm(name: Any) -> Arm:
    if isinstance(name, str) and name.strip():
        return _text(name, "an arm's name")
    if _is_integer(name):
        return int(name)
    raise UsageError(f"an arm's name must be text that is not blank, or an integer, not {name!r:.60}.")


def checked_id(id: Any) -> int:
    """It may have become text on its way through a web page."""
    is_digits = isinstance(id, str) and id.isdecimal() and len(id) < len(str(_LARGEST_INTEGER))
    if not (is_digits or _is_integer(id)):
        raise unknown_id(id)
    return int(id)


def unknown_id(id: Any) -> UsageError:
    return UsageError(f"no choice has the ID {id!r:.60}. Give the id of what choose returned.")


def checked_reward(reward: Any, low: float, high: float) -> float:
    if math.isnan(number := finite_or_nan(reward)):
        raise UsageError(f"reward must be a finite number, not {reward!r:.60}.")
    if not low <= number <= high:
        raise UsageError(
            f"reward {number:g} is outside reward_range=({low:g}, {high:g}). "
            "Correct it, or cap it at the end of the range."
        )
    return number


def checked_time(time: Any, what: str = "time") -> tuple[int, int]:
    """Microseconds in UTC, and the seconds that the local clock is ahead. No zone means this machine's."""
    if time is None:
        return time_ns() // 1000, localtime().tm_gmtoff
    given = time.astype("datetime64[us]").item() if isinstance(time, np.datetime64) else time
    with contextlib.suppress(ValueError, OverflowError):
        if isinstance(given, datetime):
            utc = datetime.timestamp(given)  # Not the method of pandas, which takes no zone for UTC.
            return round(utc * SECOND), round(seconds_of(given, what) - utc)
    raise UsageError(f"{what} must be a datetime, such as datetime.now(), not {time!r:.60}.")


def checked_context(context: Any) -> Context:
    if context is None:
        return {}
    if not (isinstance(context, Mapping) and all(isinstance(name, str) and name for name in context)):
        raise UsageError(f'context must be a dict by name, as in {{"device": "phone"}}, not {context!r:.60}.')
    return {_text(name, "a name in context"): _feature(name, context[name]) for name in sorted(context)}


def as_json(context: Context) -> str | None:
    return json.dumps(context, separators=(",", ":")) if context else None


def _feature(name: str, value: Any) -> str | float | None:
    if isinstance(value, str):
        return _text(value, f"context[{name!r:.40}]")
    if value is None or isinstance(value, bool | np.bool_):
        return None if value is None else bool(value)
    if not abs(number := finite_or_nan(value)) <= LARGEST_FEATURE:
        raise UsageError(
            f"context[{name!r:.40}] must be text, a finite number, or None if it is unknown, "
            f"not {value!r:.60}."
        )
    return int(value) if isinstance(value, int | np.integer) else number


def _is_integer(value: Any) -> bool:
    is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    return is_whole and abs(int(value)) <= _LARGEST_INTEGER


def _text(text: str, what: str) -> str:
    try:
        return text.encode().decode()  # That also makes plain text of a subclass, such as an enum.
    except UnicodeError:
        raise UsageError(f"{what} is not valid Unicode: {text!r:.60}.") from None
