"""A log's rows in time order, with its traffic, its periods and its arms' lifetimes."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints, Mask

# Lifetimes are kept to a step, and rates to a period, which is one or more steps.
_STEPS = 256
MAX_PERIODS = 64
_USUAL_PERIODS, _REWARDS_PER_PERIOD = 32, 25
_MATRIX_CELLS = 100_000  # The model factorises a periods × periods matrix for each arm.
# An arm is absent at either end of the log if it missed this many trials there. Chance explains fewer.
_MISSED_TRIALS = 15


class Events(NamedTuple):
    """A log's columns. `reward` is a row's total over its `trials`."""

    arm: Ints
    reward: Floats
    trials: Ints
    time: Floats | None = None
    propensity: Floats | None = None


class Timeline(NamedTuple):
    """For each step: its trials, its period, and the arms that are live in it."""

    traffic: Ints
    period: Ints
    live: Mask


@dataclass(frozen=True, eq=False)
class History:
    arms: list[str]
    events: Events
    step: Ints  # Of each row.
    timeline: Timeline
    dated: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        """Arms and periods."""
        return len(self.arms), int(self.timeline.period[-1]) + 1

    @functools.cached_property
    def cell(self) -> Ints:
        """Each row's place in a flat array of `shape`."""
        return self.events.arm * self.shape[1] + self.timeline.period[self.step]

    @functools.cached_property
    def weights(self) -> Floats:
        """How much likelier each row's arm is under an even split than it was in the log."""
        if self.events.propensity is None:
            return np.ones(len(self.step))
        return 1 / (self.events.propensity * self.timeline.live.sum(axis=1)[self.step])

    def summed(self, values: Floats, rows: Mask | slice = slice(None)) -> Floats:
        """The sums, [arm, period], of a value for each of `rows`."""
        return np.bincount(self.cell[rows], values, math.prod(self.shape)).reshape(self.shape).astype(float)


def history_of(arms: list[str], events: Events, periods: int | None = None, dated: bool = False) -> History:
    """`periods` are equal spans of time. Without it, they are chosen to suit the log."""
    _require_an_uplift(events)
    if periods and periods > MAX_PERIODS:
        raise UsageError(f"evaluate takes at most {MAX_PERIODS} periods. Lower --periods, or leave it out.")
    step, period = np.zeros(len(events.arm), np.int64), np.zeros(1, np.int64)
    if events.time is not None:
        order = np.argsort(events.time, kind="stable")
        step, period = _steps_and_periods(events.time[order], periods, _periods_for(events, len(arms)))
        events = Events._make(None if column is None else column[order] for column in events)
    trials = np.bincount(step * len(arms) + events.arm, events.trials, len(period) * len(arms))
    trials = trials.reshape(len(period), len(arms)).astype(np.int64)
    live = _has_launched(trials) & _has_launched(trials[::-1])[::-1]
    return History(arms, events, step, Timeline(trials.sum(axis=1), period, live), dated)


def _require_an_uplift(events: Events) -> None:
    rates = events.reward / events.trials
    if rates.min() == rates.max() and (events.trials.max() == 1 or rates[0] in (0, 1)):
        raise UsageError(f"every reward is {rates[0]:g}, so there is nothing to compare. Check --reward.")
    if rates.min() < 0 and rates.mean() < 4 * rates.std() / np.sqrt(len(rates)):
        raise UsageError(
            f"uplift is a ratio of rewards, and their mean, {rates.mean():.3g}, is not clearly above 0. "
            "Give a column such as revenue, or add a constant to this one."
        )


def _steps_and_periods(times: Floats, spans: int | None, suggested: int) -> tuple[Ints, Ints]:
    """Each different time is a step or, if there are many, each step has about as many rows."""
    starts = np.unique(times)
    if len(starts) > _STEPS:
        starts = np.unique(times[np.arange(_STEPS) * len(times) // _STEPS])
    if spans:
        edges = np.linspace(times[0], times[-1], spans, endpoint=False)
        starts = np.union1d(starts, times[np.searchsorted(times, edges)])
        period = np.searchsorted(edges, starts, side="right")
    else:
        period = np.arange(len(starts)) * suggested // len(starts)
    return np.searchsorted(starts, times, side="right") - 1, np.unique(period, return_inverse=True)[1]


def _periods_for(events: Events, n_arms: int) -> int:
    rewarded = (
        np.minimum(np.abs(events.reward), events.trials) if events.trials.max() > 1 else events.reward != 0
    )
    return max(
        1, int(min(_USUAL_PERIODS, rewarded.sum() / _REWARDS_PER_PERIOD, (_MATRIX_CELLS / n_arms) ** 0.5))
    )


def _has_launched(trials: Ints) -> Mask:
    """From each arm's first step with trials, or from the start if its early share makes that likely."""
    seen, before = trials.cumsum(axis=0), np.append(0, trials.sum(axis=1).cumsum())
    first = (seen > 0).argmax(axis=0)
    settled = (seen >= np.minimum(_MISSED_TRIALS, seen[-1])).argmax(axis=0)
    # Its first trial is what started the count, and so says nothing of its share.
    share = (seen[settled, np.arange(len(first))] - 1) / (before[settled + 1] - before[first])
    return (seen > 0) | (share * before[first] < _MISSED_TRIALS)
