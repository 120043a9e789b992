"""Tables of means: a column per arm, and a row per round."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats
from nsbench._common.wording import quoted
from nsbench._data.columns import Column, joined
from nsbench._data.datasets import BUNDLED, MeanTable
from nsbench._data.formats.header import name_key
from nsbench._data.formats.sheets import Sheet, open_sheet
from nsbench._data.row_labels import is_label_in_means, warn_of_order
from nsbench._data.table_clock import clock_columns, date_labels, row_times
from nsbench._data.values.arms import column_arms
from nsbench._data.values.numbers import NumberReader, is_number
from nsbench._data.values.times import show_time
from nsbench._data.values.total_labels import TOTALS_PROBLEM, is_total_word

_NO_HEADER = "If it is a row of means, set env.header=false."
_IF_BLANK = "Fill it in or, if the arm is not live there, set env.empty=absent."
_FEW_CHANGES = 3
_VOLUMES = ("traffic", "volume", "visitors", "visits", "impressions")

_log = logging.getLogger("nsbench")


def read_means(
    path: Path,
    header: bool = True,
    index: str | int | None = None,
    empty: str = "refuse",
    traffic: str | int | None = None,
    clock: bool = True,
    date_order: str | None = None,
) -> MeanTable:
    """`index` names the column of row labels, or is 'none'. With `empty='absent'`, a missing mean is NaN.

    `traffic` names the column of volumes. With `clock`, dates among the labels give each row its time.
    """
    with open_sheet(path, header=header) as sheet:
        sheet.require_names()
        columns = [joined(parts) for parts in zip(*sheet.batches([*range(len(sheet.names))]), strict=True)]
    for column in columns:
        if is_total_word(column.text(-1)):
            raise column.error(-1, TOTALS_PROBLEM)
    volumes = None if traffic is None else columns[sheet.place(str(traffic), "Correct env.traffic.")]
    labels = _labels(sheet, columns, index, volumes)
    columns = [column for column in columns if column not in (*labels, volumes)]
    advice = "If no column labels the rows, set env.index=none." if labels else ""
    arms = column_arms(sheet.where, [c.name for c in columns], _NO_HEADER if header else "", advice)
    numbers, blank = NumberReader(sheet.delimiter, if_blank=_IF_BLANK), np.nan if empty == "absent" else None
    for column in columns:
        _refuse_text(column)
        numbers.learn(column)
    shares = None if volumes is None else _traffic(volumes, numbers)
    played = np.ones(len(columns[0].lines), bool) if shares is None else shares > 0  # Others need no means.
    means = np.full((len(played), len(arms)), np.nan)
    means[played] = np.column_stack([numbers.read(column.where(played), blank=blank) for column in columns])
    table = MeanTable(arms, means, str(path), columns[0].lines, shares)
    for line in table.lines[np.isnan(means).all(axis=1) & played][:1]:
        raise UsageError(
            f"{path}, {sheet.line_word} {line}: no arm is live. Give one a mean, or delete the row."
        )
    for label in (label for label in labels if label.name != index):
        _log.info(f"{path}: column {quoted(label.name)} labels the rows, so it is not an arm.")
    if clock and (dates := date_labels(labels, sheet.delimiter)):
        table = _with_clock(table, lambda: row_times(dates, labels, date_order, sheet.delimiter))
    elif len(labels) == 1:
        warn_of_order(labels[0], sheet.delimiter, is_even=traffic is None)
    _warn_of_means(table, settled=index is not None)
    return table


def _labels(
    sheet: Sheet, columns: list[Column], index: str | int | None, volumes: Column | None
) -> list[Column]:
    if index is None:
        others = [column for column in columns if column is not volumes]
        times = clock_columns(others, sheet.delimiter)
        return [
            c
            for place, c in enumerate(others)
            if c in times or is_label_in_means(c, place, others, sheet.delimiter)
        ]
    places = [] if str(index).lower() == "none" else [sheet.place(str(index), "Correct env.index.")]
    return [column for place, column in enumerate(columns) if place in places or not column.name]


def _with_clock(table: MeanTable, read_times: Callable[[], Floats]) -> MeanTable:
    """Bad dates stop only the policies that read them, as the others have always played such tables."""
    try:
        times = read_times()
    except UsageError as error:
        _log.warning(f"{error} Until then, there is no clock, and the rows are played from the top down.")
        return replace(table, clock_problem=f"{error} Or ignore the dates, with env.clock=false.")
    if Path(table.source).parent != BUNDLED:
        first, last = (show_time(time, dated=True) for time in times[[0, -1]])
        _log.info(f"{table.source}: the clock runs from {first} to {last}.")
    return replace(table, times=times)


def _traffic(column: Column, numbers: NumberReader) -> Floats:
    traffic = numbers.read(column, blank=np.nan)
    for row in np.flatnonzero(np.isnan(traffic))[:1]:
        fix = "Fill it in, with 0 if there was no traffic."
        raise column.error(row, f"is not a number. {fix}", fix)
    column.refuse(traffic < 0, "is negative, and env.traffic is a volume. Correct it.")
    if not traffic.any():
        raise UsageError(f"{column.source}: column {quoted(column.name)} is all 0, so no row has a round.")
    return traffic


def _refuse_text(column: Column) -> None:
    top = [column.text(row) for row in range(min(len(column.lines), 10))]
    if top[1:] and not any(map(is_number, top)) and not column.blank[0]:
        advice = "Name a column of labels in env.index, and delete any column of notes."
        raise column.error(0, f"is not a number. {advice}")


def _warn_of_means(table: MeanTable, settled: bool) -> None:
    means = np.nan_to_num(table.means)
    second_largest = np.sort(np.abs(means).max(axis=0))[-2]
    for name, values in zip(table.arms, means.T, strict=True):
        where, steps = f"{table.source}: arm {quoted(name)}", np.diff(values)
        stands_apart = (steps > 0).all() and values[0] > 100 * second_largest
        if not settled and len(values) > 2 and values[0] % 1 == 0 and ((steps == 1).all() or stands_apart):
            _log.warning(f"{where} counts up. If it labels the rows, name it in env.index.")
        if table.traffic is None and name_key(name) in _VOLUMES:
            _log.warning(f"{where} looks like each row's volume. If it is, name it in env.traffic.")
        if table.times is not None and name_key(name) in ("hour", "minute"):
            _log.warning(f"{where} is taken for an arm. If it is part of the time, join it to the dates.")
        if is_total_word(name):
            _log.warning(f"{where} looks like a column of totals. If it is one, delete it.")
    if np.isin(means, (0, 1)).all() and np.diff(means, axis=0).any(axis=1).sum() >= _FEW_CHANGES:
        _log.warning(
            f"{table.source}: every value is 0 or 1 and is taken for a true mean, so luck counts as regret. "
            "If these are clicks, make pools of them with 'nsbench data log --wide'."
        )
