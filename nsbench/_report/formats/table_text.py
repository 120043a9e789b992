"""A table's values as plain text, the same in every format."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nsbench._common.wording import counted
from nsbench._report.content import ReportTable
from nsbench._report.maths import one_line

MISSING = "–"
_NUMERIC = re.compile(rf"{MISSING}$|[<>] |[-+−(\[]*\.?\d[-+−\d.,e%±()\[\] to]*$")


class TableCell(NamedTuple):
    text: str
    bold: bool = False


class TableLayout(NamedTuple):
    header: list[str]
    rows: list[list[TableCell]]
    numeric: list[bool]  # Which columns are aligned to the right.


def lay_out(table: ReportTable) -> TableLayout:
    header = [one_line(str(name)) for name in table.frame.columns]
    columns = [
        [TableCell(text, (row, name) in table.bold) for row, text in enumerate(_texts(column))]
        for name, column in table.frame.items()
    ]
    numeric = [all(_NUMERIC.match(cell.text) for cell in column if cell.text) for column in columns]
    return TableLayout(header, [list(row) for row in zip(*columns, strict=True)], numeric)


def number(value: float, digits: int) -> str:
    return MISSING if math.isnan(value) else f"{value:z.{digits}f}"


def interval(low: float, high: float, digits: int) -> str:
    return MISSING if math.isnan(low) else f"{number(low, digits)} to {number(high, digits)}"


def counted_runs(runs: Iterable[int]) -> str:
    """For a caption, from each cell's number of runs."""
    counts = set(runs)
    return counted(max(counts), "run") if len(counts) == 1 else f"{min(counts):,} to {max(counts):,} runs"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 3)


def _texts(column: "pd.Series[Any]") -> list[str]:
    values = column.tolist()
    floats = [value for value in values if isinstance(value, float) and math.isfinite(value)]
    # Enough decimals for three figures, and none that every value would fill with a zero.
    digits = max((_needed(value) for value in floats), default=0)
    return [_text(value, digits) for value in values]


def _needed(value: float) -> int:
    most = 0 if value == 0 else min(4, max(1, 2 - math.floor(math.log10(abs(value)))))
    return len(f"{value:.{most}f}".partition(".")[2].rstrip("0"))


def _text(value: Any, digits: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 1e-3 else number(value, digits).replace("inf", "∞")
    return MISSING if value is None or value is pd.NA else one_line(str(value))
