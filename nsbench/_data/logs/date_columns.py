"""The columns of a log that could be its time."""

from pathlib import Path

import numpy as np

from nsbench._data.columns import Column
from nsbench._data.formats.sheets import open_sheet
from nsbench._data.formats.streams import Readable
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.long_logs import other_places
from nsbench._data.values.numbers import NumberReader
from nsbench._data.values.times import holds_dates
from nsbench._data.values.total_labels import may_label_totals

_FIRST_ROWS, _PARTS, _MOST_FAULTS = 1000, 10, 0.3


def date_columns(source: Readable, form: LogFormat) -> list[str]:
    """The columns with no role that have a date in most of the first rows."""
    if isinstance(source, Path) and source.exists() and not (source.is_file() or source.is_dir()):
        return []  # A pipe can be read only once.
    with open_sheet(source, [*form.names.values()], form.header, quiet=True) as sheet:
        roles = {role: sheet.place(name) for role, name in form.names.items() if sheet.has(name)}
        others = other_places(sheet, roles)
        if not others:
            return []
        columns = next(sheet.batches([*roles.values(), *others]))
    columns = [column.where(np.arange(len(column.lines)) < _FIRST_ROWS) for column in columns]
    # Rows of totals, and rows with no trials, are left out of the log and need no date.
    counted = np.ones(len(columns[0].lines), dtype=bool)
    for role, column in zip(roles, columns, strict=False):
        if role in ("arm", "trials"):
            counted &= ~column.matches(lambda text: not text.strip("0.-–—") or may_label_totals(text))
    if not counted.any():
        counted[:] = True
    return [
        column.name
        for column in columns[len(roles) :]
        if _mostly_holds_dates(
            column.where(counted & ~column.matches(may_label_totals)), form, sheet.delimiter
        )
    ]


def _mostly_holds_dates(column: Column, form: LogFormat, delimiter: str) -> bool:
    """One blank or mistyped date must not hide the time, so parts of the column are judged apart."""
    if not len(column.lines) or column.blank.mean() > _MOST_FAULTS:
        return False
    column = column.where(~column.blank)
    part = np.arange(len(column.lines)) * _PARTS // len(column.lines)
    parts = (column.where(part == number) for number in np.unique(part))
    faults = [not holds_dates(each, form.date_order, NumberReader(delimiter, form.decimal)) for each in parts]
    return bool(np.mean(faults) <= _MOST_FAULTS)
