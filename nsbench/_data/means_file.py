"""Tables of means: a header of arm names, then a row per round."""

import logging
import re
from collections import Counter
from pathlib import Path

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.files import from_csv_text
from nsbench._data.arms import TOTALS, TOTALS_PROBLEM, arm_name
from nsbench._data.columns import Column, listed, quoted
from nsbench._data.header import name_key
from nsbench._data.model import MeanTable
from nsbench._data.numbers import Numbers, is_number
from nsbench._data.sheets import Sheet, open_sheet

_ROW_LABEL = re.compile(
    r"|#|t|(round|step|time ?step|trial|iteration|row|period|day|week|hour)s?|time|date|datetime|timestamp"
    r"|index|idx|unnamed: \d+(\.\d+)?|index level \d+"
)

_log = logging.getLogger("nsbench")


def read_means(path: Path) -> MeanTable:
    with open_sheet(path) as sheet:
        if "" in sheet.names[1:]:
            place = sheet.names.index("", 1) + 1
            raise UsageError(f"{sheet.where}: column {place} has no name. Name its arm, or delete it.")
        labels = {place: _RowLabels(sheet) for place, name in enumerate(sheet.names) if _is_label(name)}
        arms = _arm_names(sheet, [name for place, name in enumerate(sheet.names) if place not in labels])
        numbers, blocks, lines = Numbers(sheet.delimiter), [], []
        for columns in sheet.batches(list(range(len(sheet.names)))):
            for place, label in labels.items():
                label.check(columns[place])
            means = [column for place, column in enumerate(columns) if place not in labels]
            _refuse_text_columns(means)
            for column in means:
                numbers.learn(column)
            blocks.append(np.column_stack([numbers.read(column) for column in means]))
            lines.append(columns[0].lines)
    table = MeanTable(arms, np.concatenate(blocks), str(path), np.concatenate(lines))
    for place in labels:
        _log.info(f"{path}: column {quoted(sheet.names[place])} labels the rows, so it is not an arm.")
    for name, values in zip(arms, table.means.T, strict=True):
        if len(values) > 2 and values[0] % 1 == 0 and (np.diff(values) == 1).all():
            _log.warning(
                f"{path}: arm {quoted(name)} counts up by 1. If it numbers the rows, name it 'round'."
            )
    return table


class _RowLabels:
    """A column of rounds or dates. It is left out, once it is clear that this loses nothing."""

    def __init__(self, sheet: Sheet) -> None:
        self._numbers, self._last, self._step = Numbers(sheet.delimiter), np.zeros(0), 0.0
        self._numeric: bool | None = None
        self._warned = False

    def check(self, column: Column) -> None:
        if column.text(-1).casefold().rstrip(":") in TOTALS:
            raise column.error(-1, TOTALS_PROBLEM)
        if self._numeric is None:
            self._numeric = is_number(column.text(0))
        if not self._numeric:
            return
        values = np.concatenate([self._last, self._numbers.read(column)])
        steps = np.diff(values)
        for step in np.flatnonzero(steps <= 0)[:1]:
            problem = "does not rise from the row above. Sort the rows or, if this is an arm, rename it."
            raise column.error(step + 1 - len(self._last), problem)
        self._last, self._step = values[-1:], self._step or steps[:1].sum()
        if not self._warned and not np.allclose(steps, self._step, rtol=0.01):
            self._warned = True
            name = quoted(column.name)
            _log.warning(f"{column.source}: column {name} rises unevenly, but every row lasts equally long.")


def _refuse_text_columns(columns: list[Column]) -> None:
    for column in columns:
        top = [column.text(row) for row in range(min(len(column.lines), 10))]
        if top[1:] and top[0] and not any(map(is_number, top)):
            raise column.error(0, "is not a number. Every column is an arm, so delete any column of notes.")


def _is_label(name: str) -> bool:
    return bool(_ROW_LABEL.fullmatch(name_key(name)))


def _arm_names(sheet: Sheet, cells: list[str]) -> list[str]:
    arms = [from_csv_text(arm_name(cell)) for cell in cells]
    repeated = [name for name, times in Counter(arms).items() if times > 1]
    if arms[1:] and all(map(is_number, arms[1:])):
        if repeated or not all(name.isdigit() for name in arms[1:]) or re.fullmatch(r"\d*[.,]\d+", arms[0]):
            raise UsageError(
                f"{sheet.where}: the header, {listed(arms, 4)}, is numbers. "
                "Put a line above them with a name for every column, such as a,b."
            )
        if is_number(arms[0]) and arms != [str(arm) for arm in range(len(arms))]:
            _log.warning(f"{sheet.where}: took {listed(arms, 4)} for the arms' names, not for means.")
    if repeated:
        raise UsageError(f"{sheet.where}: two arms are named {quoted(repeated[0])}. Rename one.")
    if len(arms) < 2:
        found = f"a single arm, {quoted(arms[0])}" if arms else "no arm"
        raise UsageError(
            f"{sheet.where}: the header names {found}. A bandit needs a column each for 2 or more."
        )
    return arms
