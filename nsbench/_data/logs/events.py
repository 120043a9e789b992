"""Logs with a row per event, in which each visitor is one trial."""

import logging
from collections import Counter

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats
from nsbench._common.wording import quoted, quoted_list
from nsbench._data.columns import BLANKS, Column

NO_ARM = -1
_MOST_KINDS = 1000

_log = logging.getLogger("nsbench")


def lacks_arm(text: str) -> bool:
    """None is a usual name for a control group, and so no blank here."""
    return text.lower() in BLANKS and text.lower() != "none"


class EventTrials:
    """`success` is the kind of event that makes a reward of 1."""

    def __init__(self, source: str, success: str) -> None:
        self._source, self._success = source, success.strip()
        self._kinds: dict[str, None] = {}
        self._column, self._occurs = "", False

    def read(self, kinds: Column) -> Floats:
        if len(self._kinds) < _MOST_KINDS:
            self._kinds |= dict.fromkeys(filter(None, map(str.strip, kinds.distinct[0])))
        successes = kinds.matches(lambda kind: kind.casefold() == self._success.casefold())
        self._column, self._occurs = kinds.name, self._occurs or bool(successes.any())
        return successes.astype(float)

    def trials(
        self, events: dict[str, Floats], time: Floats | None, left_out: Counter[str]
    ) -> dict[str, Floats]:
        """A row for each unit and arm: its first event, with the best of its rewards."""
        if not self._occurs:
            raise UsageError(
                f"{self._source}: no event is {quoted(self._success)}. Column {quoted(self._column)} has "
                f"{quoted_list([*self._kinds], 12) or 'only blanks'}. Name one of its kinds in --event."
            )
        order = np.lexsort([events["unit"]] if time is None else [time, events["unit"]])
        unit = events["unit"][order]
        arm = _filled(events["arm"][order], unit)
        if (lost := arm == NO_ARM).any():
            left_out["no arm for their unit"] += int(lost.sum())
        pairs = np.lexsort((arm, unit))  # It is stable, so each pair's events stay in time order.
        pairs = pairs[~lost[pairs]]
        order, unit, arm = order[pairs], unit[pairs], arm[pairs]
        starts = np.flatnonzero((np.diff(unit, prepend=np.inf) != 0) | (np.diff(arm, prepend=np.inf) != 0))
        trials = {name: values[order[starts]] for name, values in events.items()}
        trials |= {"arm": arm[starts], "reward": np.maximum.reduceat(events["reward"][order], starts)}
        if "propensity" in events:
            trials["propensity"] = self._first_propensities(events["propensity"][order], starts)
        self._warn_of_units(trials["unit"])
        as_logged = np.argsort(order[starts])
        return {name: values[as_logged] for name, values in trials.items()}

    def _first_propensities(self, propensities: Floats, starts: np.ndarray) -> Floats:
        """Only the event that shows an arm need say how likely that was."""
        given = np.where(np.isnan(propensities), len(propensities), np.arange(len(propensities)))
        firsts = np.minimum.reduceat(given, starts)
        if missing := int((firsts == len(propensities)).sum()):
            raise UsageError(
                f"{self._source}: no event has a propensity for {missing:,} of the units. "
                "Fill it in, or drop --propensity."
            )
        return propensities[firsts]

    def _warn_of_units(self, unit: Floats) -> None:
        if crossed := len(np.unique(unit[1:][np.diff(unit) == 0])):
            _log.warning(
                f"{self._source}: more than one arm was shown to {crossed:,} of the units. Each is a trial "
                "of every arm that it saw, rewarded by its events under that arm."
            )
        if unnamed := int((unit < 0).sum()):
            _log.warning(
                f"{self._source}: the unit is blank in {unnamed:,} of the events, so each is a trial."
            )


def _filled(arm: Floats, unit: Floats) -> Floats:
    """An event with no arm takes that of its unit's latest earlier event, or else of the next."""
    for _ in range(2):
        latest = np.maximum.accumulate(np.where(arm == NO_ARM, 0, np.arange(len(arm))))
        arm, unit = np.where(unit[latest] == unit, arm[latest], arm)[::-1], unit[::-1]
    return arm
