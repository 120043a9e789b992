"""From a user's files to a history, with a note on each thing that was decided for the user."""

import dataclasses
import functools
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nsbench._common.clock import DAY
from nsbench._common.errors import UsageError
from nsbench._common.wording import counted, quoted, quoted_list
from nsbench._data.columns import Column
from nsbench._data.formats.header import find_column, name_key
from nsbench._data.logs.date_columns import date_columns
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import LogReader, RowBatch
from nsbench._data.time_of_day import time_of_day
from nsbench._data.values.times import show_time
from nsbench._evaluate.grouping import numbered, numbered_with_blanks
from nsbench._evaluate.log.from_journal import Served, read_journal, usable_as_segments
from nsbench._evaluate.log.history import LogHistory, history_of
from nsbench._evaluate.log.outliers import clip_outliers, outlier_days, stray_times
from nsbench._evaluate.log.rows import LogRows
from nsbench._evaluate.log.segments import segments_of
from nsbench._evaluate.log.time_columns import finest_of

_WHICH_TIME = (
    "several columns hold dates ({}), and arms can be compared only at the same time. "
    "Give --time with the one that says when the arm was shown, or --time none."
)
_UNREADABLE_TIME = "the log's dates cannot be read. {} Or ignore them, with --time none."


class Reading(NamedTuple):
    history: LogHistory
    form: LogFormat  # As it was read: with any column of dates that was taken for the time.
    others: dict[str, Column]  # The columns with no role, which `history.rows.row` indexes.
    notes: list[str]
    time_problem: str = ""
    served: Served | None = None  # If it is a Bandit's journal.


def read(sources: Sequence[Path], form: LogFormat, ignored: Sequence[str] = ()) -> Reading:
    if form.is_journal:
        return _read_journal(sources[0], form, ignored)
    dates = date_columns(sources[0], form) if form.time is None else []
    taken = [*ignored, *(form.context or ())]
    candidates = [name for name in dates if name not in taken] if form.guess_time else []
    if not candidates and form.periods and form.time is None:
        raise UsageError("--periods needs the column of times: add --time COL.")
    untimed = functools.cache(lambda: _read(sources, form, ignored))
    if not candidates:
        return untimed()._replace(others={k: v for k, v in untimed().others.items() if k not in dates})
    name: str | None = candidates[0]
    if candidates[1:]:
        name = finest_of({k: v for k, v in untimed().others.items() if k in candidates}, form.date_order)
    if name is None:
        return untimed()._replace(time_problem=_WHICH_TIME.format(quoted_list(candidates)))
    try:
        reading = _read(sources, dataclasses.replace(form, time=name), ignored)
    except UsageError as error:
        return untimed()._replace(time_problem=_UNREADABLE_TIME.format(error))
    note = f"column {quoted(name)} is taken as the time. To ignore it, give --time none."
    return reading._replace(notes=[note, *reading.notes])


def _read(sources: Sequence[Path], form: LogFormat, ignored: Sequence[str]) -> Reading:
    log = LogReader(sources, form, keep_others=True)
    batches = list(log.batches())
    parts = {
        name: [getattr(b, name) for b in batches] for name in LogRows._fields if name in RowBatch._fields
    }
    rows = LogRows(**{name: np.concatenate(each) for name, each in parts.items() if each[0] is not None})
    rows = rows._replace(arm=log.place_of_code[rows.arm], row=np.arange(len(rows.arm)))
    others, notes = _without(log.others, ignored), list[str]()
    if log.dated and rows.time is not None:
        rows = _with_times_of_day(rows._replace(time=log.local(rows.time)), others, notes)
    context = _context_columns(form, log.others)
    return _reading(rows, log.arms, log.dated, form, others, context, notes)


def _read_journal(path: Path, form: LogFormat, ignored: Sequence[str]) -> Reading:
    notes: list[str] = []
    served, columns, seen_context = read_journal(path, notes)
    rows, others = served.rows, _without(columns, ignored)
    if form.unit:
        visitors = others.pop([*others][find_column("--unit", [*others], form.unit)])
        rows = rows._replace(unit=numbered_with_blanks(visitors.distinct[1], visitors.blank))
    if not form.context and (names := usable_as_segments(others, served)):
        form = dataclasses.replace(form, context=names)
        notes.append(
            f"the segments are from the contexts. For none, give --ignore {shlex.quote(','.join(names))}."
        )
    context = _context_columns(form, columns)
    # Weights cost much precision. They are needed only if the policy told apart the visitors of a segment.
    segment = segments_of(context, rows, [])[1] if context else np.zeros_like(seen_context)
    if numbered(segment, seen_context).max() == segment.max():
        rows = rows._replace(propensity=None)
    reading = _reading(rows, served.arms, True, form, others, context, notes, served.live_arms)
    return reading._replace(served=served)


def _without(columns: dict[str, Column], ignored: Sequence[str]) -> dict[str, Column]:
    names = list(columns)
    dropped = {names[find_column("--ignore", names, name)] for name in ignored}
    return {name: columns[name] for name in names if name not in dropped}


def _reading(
    rows: LogRows,
    arms: list[str],
    dated: bool,
    form: LogFormat,
    others: dict[str, Column],
    context: list[Column],
    notes: list[str],
    live_arms: csr_array | None = None,
) -> Reading:
    rows = _with_outliers_clipped(_without_stray_times(rows, dated, notes), notes)
    if dated and not form.is_journal:  # The check would take a bandit's thin arms for leaps.
        rows = _without_outlier_days(rows, notes)
    _require_an_uplift(rows, form)
    order = _order_of_the_data(rows)
    place = np.zeros(len(arms), np.int64)
    place[order] = np.arange(len(order))
    segments, segment = segments_of(context, rows, notes) if context else (None, None)
    rows = rows._replace(arm=place[rows.arm], segment=segment)
    live_arms = None if live_arms is None else live_arms[:, order]
    history = history_of([arms[arm] for arm in order], rows, form.periods, dated, segments, live_arms)
    others = {name: column for name, column in others.items() if column not in context}
    return Reading(history, form, others, notes)


def _context_columns(form: LogFormat, others: dict[str, Column]) -> list[Column]:
    roles, names = {name_key(name): role for role, name in form.names.items()}, list(others)
    for name in form.context or ():
        if role := roles.get(name_key(name)):
            raise UsageError(f"column {quoted(name)} is the {role}, so it cannot be in --context as well.")
    found = (others[names[find_column("--context", names, name)]] for name in form.context or ())
    return list(dict.fromkeys(found))


def _with_times_of_day(rows: LogRows, others: dict[str, Column], notes: list[str]) -> LogRows:
    assert rows.time is not None
    if (rows.time % DAY).any():
        return rows
    for name, column in others.items():
        if (seconds := time_of_day(column)) is not None:
            if np.isnan(seconds).any():
                line = f"{column.line_word} {column.lines[np.isnan(seconds).argmax()]}"
                notes.append(f"column {quoted(name)} is not used as the time of day, as {line} has none.")
                continue
            notes.append(f"column {quoted(name)} is taken as the time of day. If it is not, --ignore it.")
            return rows._replace(time=rows.time + seconds)
    return rows


def _without_stray_times(rows: LogRows, dated: bool, notes: list[str]) -> LogRows:
    if rows.time is None or not (stray := stray_times(rows.time)).any():
        return rows
    if np.ptp(rows.arm[~stray]) == 0:
        return rows
    when = show_time(rows.time[stray][0], dated)
    notes.append(
        f"left out {counted(stray.sum(), 'row')} whose time is far from the rest of the log, such as {when}."
    )
    return rows.take(~stray)


def _without_outlier_days(rows: LogRows, notes: list[str]) -> LogRows:
    assert rows.time is not None
    if not (outlying := outlier_days(rows)).any() or np.ptp(rows.arm[~outlying]) == 0:
        return rows
    days = " and ".join(show_time(day * DAY, True) for day in np.unique(rows.time[outlying] // DAY))
    notes.append(f"left out {days}, when one arm's rate leapt for a day, as with a bot or an outage.")
    return rows.take(~outlying)


def _with_outliers_clipped(rows: LogRows, notes: list[str]) -> LogRows:
    if rows.are_clicks:
        return rows
    reward = clip_outliers(rows.reward)
    if np.ptp(reward) == 0:
        return rows
    if (outlying := reward != rows.reward).any():
        row = np.abs(reward - rows.reward).argmax()
        notes.append(
            f"cut down the reward in {counted(outlying.sum(), 'row')}, as it is far beyond all the others: "
            f"{rows.reward[row]:,.6g} counts as {reward[row]:z,.6g}."
        )
    return rows._replace(reward=reward)


def _require_an_uplift(rows: LogRows, form: LogFormat) -> None:
    rates = rows.reward / rows.trials
    if rates.min() == rates.max() and (not rows.are_totals or rates[0] in (0, 1)):
        fix = " Check --reward." * (not form.is_journal)
        raise UsageError(f"every reward is {rates[0]:g}, so there is nothing to compare.{fix}")
    if rates.min() < 0 and rates.mean() < 4 * rates.std() / np.sqrt(len(rates)):
        fix = "Save its log() as CSV, with rewards" if form.is_journal else "Give a column"
        raise UsageError(
            f"uplift is a ratio of rewards, and their mean, {rates.mean():.3g}, is not clearly above 0. "
            f"{fix} such as revenue, or add a constant to this one."
        )


def _order_of_the_data(rows: LogRows) -> np.ndarray:
    """The arms that have rows, sorted by what they hold, so that their names change no figure."""
    moment = 1 if rows.time is None else np.unique(rows.time, return_inverse=True)[1]
    arms, first_row = np.unique(rows.arm, return_index=True)
    keys = (moment * rows.trials, moment * rows.rewarded, rows.rewarded, rows.trials)
    return arms[np.lexsort([first_row, *(np.bincount(rows.arm, key)[arms] for key in keys)])]
