"""Logs with a column for each arm, and a pull in each cell."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from nsbench._common.errors import UsageError
from nsbench._common.wording import quoted, quoted_list
from nsbench._data.columns import Column
from nsbench._data.formats.sheets import Sheet
from nsbench._data.logs.log_format import NO_HEADER, LogFormat
from nsbench._data.logs.total_rows import TotalRows
from nsbench._data.row_labels import is_label_in_wide_log, is_label_name
from nsbench._data.values.arms import column_arms
from nsbench._data.values.numbers import NumberReader
from nsbench._data.values.total_labels import TOTAL_LABEL, TOTALS_PROBLEM, is_total_word

_log = logging.getLogger("nsbench")


def wide_batches(sheet: Sheet, form: LogFormat, numbers: NumberReader) -> Iterator[dict[str, Column]]:
    """Each arm's column in turn, as a batch of a log with a row per pull."""
    sheet.require_names()
    time = {} if form.time is None else {"time": sheet.place(form.time)}
    arms: dict[int, str] = {}
    total_rows = TotalRows()
    for columns in sheet.batches([*range(len(sheet.names))]):
        arms = arms or _wide_arms(sheet, columns, [*time.values()], form.header)
        if form.blank and len(arms) < len(columns):  # A row with no label either is no row.
            filled = ~np.all([column.blank for column in columns], axis=0)
            columns = [column.where(filled) for column in columns]
        # A column of times or of rounds has no other use for the word.
        labels = [
            c for p, c in enumerate(columns) if p not in arms and (p in time.values() or _is_ordinal(c))
        ]
        if labels:
            totals = np.any([column.fullmatches(TOTAL_LABEL) for column in labels], axis=0)
            columns = [*total_rows.drop(dict(enumerate(columns)), totals, labels).values()]
        for place, column in enumerate(columns):
            if place in arms:
                numbers.learn(column)
            elif len(column.lines) and is_total_word(column.text(-1)):
                raise column.error(-1, TOTALS_PROBLEM)
        for place, name in arms.items():
            arm = replace(columns[place], cells=pa.repeat(name, len(columns[place].lines)))
            yield {"arm": arm, "reward": columns[place]} | {role: columns[at] for role, at in time.items()}
    total_rows.report()


def _is_ordinal(labels: Column) -> bool:
    return is_label_name(labels.name) or bool(re.search(r"\d", "".join(labels.distinct[0][:2])))


def _wide_arms(sheet: Sheet, columns: list[Column], taken: list[int], header: bool) -> dict[int, str]:
    labels = [
        p for p, column in enumerate(columns) if p not in taken and is_label_in_wide_log(column, p, columns)
    ]
    if labels:
        names = quoted_list([sheet.names[place] for place in labels])
        _log.warning(f"{sheet.source}: took {names} for labels of rows. If one is an arm, rename it.")
    arms = {place: name for place, name in enumerate(sheet.names) if place not in (*labels, *taken)}
    for name in filter(is_total_word, arms.values()):
        raise UsageError(f"{sheet.where}: {quoted(name)} looks like a column of totals. Delete or rename it.")
    return dict(zip(arms, column_arms(sheet.where, [*arms.values()], NO_HEADER * header, ""), strict=True))
