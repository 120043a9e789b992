"""Turns contexts, which have names, into the numbers that a policy reads."""

import json
import logging
from collections import Counter
from collections.abc import Iterator

import numpy as np

from nsbench._common.types import Floats
from nsbench._common.wording import quoted
from nsbench._service.inputs import Context

# A step costs the square of the number of features.
MOST_FEATURES, MOST_VALUES = 100, 30
_Key = tuple[str, str | None]

log = logging.getLogger("nsbench")


class Features:
    """A number is a feature, and so is each value of a text. They take their places as they appear."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._places: dict[_Key, int] = {}
        self._of_name: Counter[str] = Counter()
        self._ignored: set[str] = set()

    def needed_with(self, context: Context) -> int:
        new = sum(self._is_wanted(key) for key, _ in _entries(context) if key not in self._places)
        return min(len(self._places) + new, MOST_FEATURES)

    def encoded(self, context: str | None) -> Floats:
        """From the journal's JSON."""
        row = np.zeros(self._room)
        for key, value in _entries(json.loads(context or "{}")):
            if key in self._places or self._add(key):
                row[self._places[key]] = value
        return row

    def _is_wanted(self, key: _Key) -> bool:
        return self._of_name[key[0]] < MOST_VALUES

    def _add(self, key: _Key) -> bool:
        if self._is_wanted(key) and len(self._places) < self._room:
            self._places[key] = len(self._places)
            self._of_name[key[0]] += 1
            return True
        if key[0] not in self._ignored and len(self._ignored) < MOST_FEATURES:
            self._ignored.add(key[0])
            log.warning(
                f"the policy ignores further values of {quoted(key[0])} in context, as it takes "
                f"{MOST_VALUES} for a name and {MOST_FEATURES} in all. Group rare ones, and leave out IDs."
            )
        return False


def _entries(context: Context) -> Iterator[tuple[_Key, float]]:
    for name, value in context.items():
        if value is not None:
            yield ((name, value), 1.0) if isinstance(value, str) else ((name, None), value)
