"""A log's rows in time order, with its traffic, its periods, its strata and its arms' lifetimes."""

import functools
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from nsbench._common.clock import DAY, HOUR, MONDAY
from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints, Mask
from nsbench._evaluate.grouping import group_sums, numbered, ratio, sum_table
from nsbench._evaluate.log.known_lifetimes import ever_live, first_rows_of_parts
from nsbench._evaluate.log.lifetimes import lifetimes_of
from nsbench._evaluate.log.rows import LogRows
from nsbench._evaluate.log.segments import Segments
from nsbench._evaluate.log.strata import cut_where_the_split_changes, shares_of_strata, strata_of_rows

# Lifetimes are kept to a step, and drift to a period, which is one or more steps.
_STEPS = 256
USUAL_PERIODS, MAX_PERIODS = 32, 64
_REWARDS_PER_PERIOD, _REWARDS_PER_ARM_AND_PERIOD = 25, 1.5
_MATRIX_CELLS = 100_000  # The model factorises a periods × periods matrix for each arm.
_DAYS_FOR_A_DAILY_CYCLE, _DAYS_FOR_A_WEEKLY_CYCLE = 3, 21
_REWARDS_PER_ARM_FOR_A_CYCLE, _MOST_ARMS_FOR_A_CYCLE = 50, 200
_CAUTION_IN_A_JOURNAL = 5
_MOST_CELLS = 400_000  # Each world has a mean for every arm in every step.
_WEIGHTED_STRATUM = 200  # Trials. Weights balance the visitors only over many.
LITTLE_OVERLAP, _LARGE_ARM = 0.1, 0.1
_STEADY_LEVEL = 0.005


class Timeline(NamedTuple):
    """What each step holds. `live` and `starved` are [step, arm]."""

    traffic: Ints
    period: Ints
    live: Mask
    starved: Mask
    start: Floats
    hour: Ints | None = None  # Of the day or, from Monday, of the week. None if a cycle could not be seen.
    has_clock: bool = False  # Whether `start` is the local time.


@dataclass(frozen=True, eq=False)
class LogHistory:
    arms: list[str]
    rows: LogRows
    step: Ints  # Of each row.
    stratum: Ints  # Of each row. Arms are compared only within one.
    timeline: Timeline
    dated: bool = False
    compares_across_time: bool = False
    segments: Segments | None = None

    @property
    def n_periods(self) -> int:
        return int(self.timeline.period[-1]) + 1

    def with_rows(self, **columns: Any) -> "LogHistory":
        """The same steps and strata, with some columns of the rows replaced."""
        return replace(self, rows=self.rows._replace(**columns))

    def among(self, kept: Mask) -> "LogHistory":
        """Some of the rows, in the same steps and strata."""
        return replace(
            self, rows=self.rows.take(kept), step=self.step[kept], stratum=numbered(self.stratum[kept])
        )

    def by_step(self, values: Floats | Ints) -> Floats:
        """The sums, [step, arm], of a value for each row."""
        return sum_table(self.step, self.rows.arm, values, (len(self.timeline.traffic), len(self.arms)))

    @functools.cached_property
    def share(self) -> Floats:
        """For each row, its arm's share of its stratum."""
        return shares_of_strata(self.stratum, self.rows.arm, self.rows.trials)

    @functools.cached_property
    def overlap(self) -> Floats:
        """For each arm, the part of its information that is left when it is compared only within strata."""
        arm, trials = self.rows.arm, self.rows.trials
        whole = np.bincount(arm, trials)
        return np.bincount(arm, trials * (1 - self.share)) / (whole * (1 - whole / whole.sum()))

    @property
    def lone_arms(self) -> list[str]:
        """The large arms that were hardly ever shown beside the others."""
        trials = np.bincount(self.rows.arm, self.rows.trials)
        is_lone = (self.overlap < LITTLE_OVERLAP) & (trials > _LARGE_ARM * trials.sum())
        return [self.arms[arm] for arm in np.flatnonzero(is_lone)]


def history_of(
    arms: list[str],
    rows: LogRows,
    periods: int | None = None,
    dated: bool = False,
    segments: Segments | None = None,
    live_arms: csr_array | None = None,
) -> LogHistory:
    """`periods` are equal spans of time. Without it, they are chosen to suit the log.

    `live_arms` has the lists that `rows.live` names. Without it, lifetimes are judged from the rows.
    """
    if periods and periods > MAX_PERIODS:
        raise UsageError(f"evaluate takes at most {MAX_PERIODS} periods. Lower --periods, or leave it out.")
    time = np.zeros(len(rows.arm)) if rows.time is None else rows.time
    order = np.argsort(time, kind="stable")
    rows, time = rows.take(order), time[order]
    rewarded = rows.rewarded.sum()
    rewards = min(rewarded, rows.trials.sum() - rewarded) if rows.are_clicks else rewarded

    # A bandit that keeps to one arm compares few rewards in an hour, and their noise looks like a cycle.
    compared = 1.0 if rows.live is None else np.mean(np.diff(rows.arm) != 0) / _CAUTION_IN_A_JOURNAL
    cycle = _cycle_length(time, len(arms), rewards * compared) if dated else None
    start, period = _steps_and_periods(time, periods, _periods_for(rewards, len(arms)), cycle is not None)
    step = np.searchsorted(start, time, side="right") - 1
    if rows.live is not None:
        firsts, part = first_rows_of_parts(step, rows.live)
        if len(firsts) * len(arms) <= _MOST_CELLS:
            start, period, step = time[firsts], period[step[firsts]], part
    shape = len(start), len(arms)
    trials, totals = (sum_table(step, rows.arm, values, shape) for values in (rows.trials, rows.reward))
    hour = None if cycle is None else ((start - MONDAY) // HOUR % cycle).astype(np.int64)
    traffic, lifetimes = trials.sum(axis=1).astype(np.int64), lifetimes_of(trials, totals)
    timeline = Timeline(traffic, period, *lifetimes, start, hour, dated)
    if rows.live is not None:
        live = ever_live(step, rows.live, live_arms)
        timeline = timeline._replace(live=live, starved=np.zeros_like(live))
    fewest = None if rows.propensity is None else _WEIGHTED_STRATUM
    stratum = strata_of_rows(rows, dated, fewest)
    if dated and rows.propensity is None:
        stratum = cut_where_the_split_changes(stratum, rows)
    history = LogHistory(arms, rows, step, stratum, timeline, dated, segments=segments)
    # A bandit may hand a new arm all the traffic at once. Then only its rivals' past compares with it.
    if timeline.starved.any() and history.lone_arms and _is_steady(history):
        timeline = timeline._replace(period=np.zeros_like(period), hour=None)
        stratum = np.zeros_like(step) if rows.segment is None else rows.segment
        return replace(history, stratum=stratum, timeline=timeline, compares_across_time=True)
    return history


def _cycle_length(time: Floats, n_arms: int, rewards: float) -> int | None:
    """In hours: a week, or else a day, if the log is fine enough and long enough to show its pattern."""
    if rewards < _REWARDS_PER_ARM_FOR_A_CYCLE * n_arms or n_arms > _MOST_ARMS_FOR_A_CYCLE:
        return None
    days, hours = (np.unique(time // unit) for unit in (DAY, HOUR))
    if len(hours) * n_arms > _MOST_CELLS:
        return None
    if len(days) >= _DAYS_FOR_A_WEEKLY_CYCLE and np.median(np.diff(days)) == 1:
        return 7 * 24
    return 24 if len(days) >= _DAYS_FOR_A_DAILY_CYCLE and len(hours) >= 2 * len(days) else None


def _periods_for(rewards: float, n_arms: int) -> int:
    most = rewards / max(_REWARDS_PER_PERIOD, _REWARDS_PER_ARM_AND_PERIOD * n_arms)
    return max(1, int(min(USUAL_PERIODS, most, (_MATRIX_CELLS / n_arms) ** 0.5)))


def _steps_and_periods(time: Floats, spans: int | None, suggested: int, hourly: bool) -> tuple[Floats, Ints]:
    """Each step's start and period. Each different time is a step, or steps have about as many rows."""
    start = np.unique(time)
    if len(start) > _STEPS:
        start = np.unique(time[np.arange(_STEPS) * len(time) // _STEPS])
    if spans:
        edges = np.linspace(time[0], time[-1], spans, endpoint=False)
    else:
        edges = start[np.unique(np.arange(len(start)) * suggested // len(start), return_index=True)[1]]
    start = np.union1d(start, time[np.searchsorted(time, edges)])
    if hourly:
        start = np.union1d(start, time[np.unique(time // HOUR, return_index=True)[1]])
    return start, numbered(np.searchsorted(edges, start, side="right"))


def _is_steady(history: LogHistory) -> bool:
    """Whether each arm keeps its own mean, in long parts of the log and in short ones."""
    arm, reward, trials = history.rows.arm, history.rows.reward, history.rows.trials
    mean = group_sums(arm, reward) / group_sums(arm, trials)
    squares = trials * mean * (1 - mean) if history.rows.are_clicks else (reward - mean) ** 2
    variance = trials * group_sums(arm, squares) / group_sums(arm, trials)
    n_steps = len(history.timeline.traffic)
    for parts in (6, 32):
        part = history.step * parts // n_steps
        excess, expected = np.bincount(part, reward - trials * mean), np.bincount(part, variance)
        freedom = max((expected > 0).sum() - 1, 1)
        if chdtrc(freedom, ratio(excess**2, expected).sum()) < _STEADY_LEVEL:
            return False
    return True
