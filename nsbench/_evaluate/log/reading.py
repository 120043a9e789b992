"""From a user's files to a history, with a note on each thing that was decided for the user."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.wording import counted, quoted, quoted_list
from nsbench._data.columns import Column
from nsbench._data.formats.header import find_column
from nsbench._data.logs.date_columns import date_columns
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import LogReader
from nsbench._data.values.times import show_time
from nsbench._evaluate.log.events import DAY, Events
from nsbench._evaluate.log.history import LogHistory, history_of
from nsbench._evaluate.log.outliers import stray_times, wild_days, without_wild_rewards
from nsbench._evaluate.log.time_columns import finest_of, time_of_day

_WHICH_TIME = (
    "several columns hold dates ({}), and arms can be compared only at the same time. "
    "Give --time with the one that says when the arm was shown, or --time none."
)
_UNREADABLE_TIME = "the log's dates cannot be read. {} Or ignore them, with --time none."


class Reading(NamedTuple):
    history: LogHistory
    form: LogFormat  # As it was read: with any column of dates that was taken for the time.
    others: dict[str, Column]  # The columns with no role, which `history.events.row` indexes.
    notes: list[str]
    doubt_on_time: str = ""


def read(sources: Sequence[Path], form: LogFormat, ignored: Sequence[str] = ()) -> Reading:
    dates = date_columns(sources[0], form) if form.time is None else []
    candidates = [name for name in dates if name not in ignored] if form.guess_time else []
    if not candidates and form.periods and form.time is None:
        raise UsageError("--periods needs the column of times: add --time COL.")
    untimed = functools.cache(lambda: _read(sources, form, ignored))
    if not candidates:
        return untimed()._replace(others={k: v for k, v in untimed().others.items() if k not in dates})
    name: str | None = candidates[0]
    if candidates[1:]:
        name = finest_of({k: v for k, v in untimed().others.items() if k in candidates}, form.date_order)
    if name is None:
        return untimed()._replace(doubt_on_time=_WHICH_TIME.format(quoted_list(candidates)))
    try:
        reading = _read(sources, dataclasses.replace(form, time=name), ignored)
    except UsageError as error:
        return untimed()._replace(doubt_on_time=_UNREADABLE_TIME.format(error))
    note = f"column {quoted(name)} is taken as the time. To ignore it, give --time none."
    return reading._replace(notes=[note, *reading.notes])


def _read(sources: Sequence[Path], form: LogFormat, ignored: Sequence[str]) -> Reading:
    log = LogReader(sources, form, keep_others=True)
    batches = list(log.batches())
    parts = {name: [getattr(rows, name) for rows in batches] for name in Events._fields if name != "row"}
    events = Events(**{name: np.concatenate(each) for name, each in parts.items() if each[0] is not None})
    events = events._replace(arm=log.place_of_code[events.arm], row=np.arange(len(events.arm)))
    names = list(log.others)
    dropped = {names[find_column("--ignore", names, name)] for name in ignored}
    others = {name: log.others[name] for name in names if name not in dropped}

    notes: list[str] = []
    if log.dated:
        events = _with_times_of_day(events, others, notes)
    events = _without_wild_rewards(_without_stray_times(events, log.dated, notes), notes)
    if log.dated:
        events = _without_wild_days(events, notes)
    _require_an_uplift(events)
    order = _order_of_the_data(events)
    place = np.zeros(len(log.arms), np.int64)
    place[order] = np.arange(len(order))
    arms = [log.arms[arm] for arm in order]
    history = history_of(arms, events._replace(arm=place[events.arm]), form.periods, log.dated)
    return Reading(history, form, others, notes)


def _with_times_of_day(events: Events, others: dict[str, Column], notes: list[str]) -> Events:
    assert events.time is not None
    if (events.time % DAY).any():
        return events
    for name, column in others.items():
        if (seconds := time_of_day(column)) is not None:
            notes.append(f"column {quoted(name)} is taken as the time of day. If it is not, --ignore it.")
            return events._replace(time=events.time + seconds)
    return events


def _without_stray_times(events: Events, dated: bool, notes: list[str]) -> Events:
    if events.time is None or not (stray := stray_times(events.time)).any():
        return events
    if np.ptp(events.arm[~stray]) == 0:
        return events
    when = show_time(events.time[stray][0], dated)
    notes.append(
        f"left out {counted(stray.sum(), 'row')} whose time is far from the rest of the log, such as {when}."
    )
    return events.take(~stray)


def _without_wild_days(events: Events, notes: list[str]) -> Events:
    assert events.time is not None
    if not (wild := wild_days(events)).any() or np.ptp(events.arm[~wild]) == 0:
        return events
    days = " and ".join(show_time(day * DAY, True) for day in np.unique(events.time[wild] // DAY))
    notes.append(f"left out {days}, when one arm's rate leapt for a day, as with a bot or an outage.")
    return events.take(~wild)


def _without_wild_rewards(events: Events, notes: list[str]) -> Events:
    if events.are_clicks:
        return events
    reward = without_wild_rewards(events.reward)
    if np.ptp(reward) == 0:
        return events
    if (wild := reward != events.reward).any():
        row = np.abs(reward - events.reward).argmax()
        notes.append(
            f"cut down the reward in {counted(wild.sum(), 'row')}, as it is far beyond all the others: "
            f"{events.reward[row]:,.6g} counts as {reward[row]:z,.6g}."
        )
    return events._replace(reward=reward)


def _require_an_uplift(events: Events) -> None:
    rates = events.reward / events.trials
    if rates.min() == rates.max() and (not events.are_totals or rates[0] in (0, 1)):
        raise UsageError(f"every reward is {rates[0]:g}, so there is nothing to compare. Check --reward.")
    if rates.min() < 0 and rates.mean() < 4 * rates.std() / np.sqrt(len(rates)):
        raise UsageError(
            f"uplift is a ratio of rewards, and their mean, {rates.mean():.3g}, is not clearly above 0. "
            "Give a column such as revenue, or add a constant to this one."
        )


def _order_of_the_data(events: Events) -> np.ndarray:
    """The arms that have rows, sorted by what they hold, so that their names change no figure."""
    moment = 1 if events.time is None else np.unique(events.time, return_inverse=True)[1]
    arms, first_row = np.unique(events.arm, return_index=True)
    keys = (moment * events.trials, moment * events.paid, events.paid, events.trials)
    return arms[np.lexsort([first_row, *(np.bincount(events.arm, key)[arms] for key in keys)])]
