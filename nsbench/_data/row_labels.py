"""In a file with a column per arm, the columns that only label the rows."""

import logging
import re

import numpy as np
import pyarrow as pa

from nsbench._common.types import Floats
from nsbench._common.wording import quoted
from nsbench._data.columns import Column
from nsbench._data.formats.header import name_key
from nsbench._data.values.dates import read_stamps
from nsbench._data.values.numbers import NumberReader, is_number

_LABEL = re.compile(
    r"|#|t|(round|step|time ?step|trial|iteration|row|period|day|week|hour)s?|time|date|datetime|timestamp"
    r"|index|idx|unnamed: \d+(\.\d+)?|index level \d+"
)
# As likely to name an arm, such as a subscription plan.
_LABEL_OR_ARM = re.compile(r"(year|quarter|month|season|minute|second|epoch|episode|segment)s?|(.* )?id")
_ID = re.compile(r"(.* )?(id|uuid|code)|(user|visitor|customer)(id)?|index|unnamed: \d+")
_SETTLE = "To settle it, set env.index to the column of labels, or to none."

_log = logging.getLogger("nsbench")


def is_label_name(name: str) -> bool:
    return any(pattern.fullmatch(name_key(name)) for pattern in (_LABEL, _LABEL_OR_ARM))


def is_id_name(name: str) -> bool:
    return bool(_ID.fullmatch(name_key(name)))


def is_label_in_means(column: Column, place: int, columns: list[Column], delimiter: str) -> bool:
    """Whether the column at `place` labels the rows of a table of means. Where that is unsure, it warns."""
    key = name_key(column.name)
    named, maybe = bool(_LABEL.fullmatch(key)), bool(_LABEL_OR_ARM.fullmatch(key))
    if not (is_number(column.text(0)) or is_number(column.text(int(column.blank.argmin())))):
        return named or maybe or bool(_dates([column.text(0)]))
    if not named:
        return (maybe or place == 0) and _counts_rows(column, maybe, columns[-1])
    lettered = _is_lettered(place, columns)
    if lettered and column.blank.any():
        return False
    values = NumberReader(delimiter).read(column)
    steps, whole = np.diff(values), not (values % 1).any()
    rises = bool((steps > 0).all())
    like_means = not whole and values.min() >= 0 and values.max() <= 1
    if lettered and (not rises or (column.name == "T" and not whole)):
        return False
    if key and (like_means or lettered):
        taken = "labels of rows" if rises else "an arm"
        _log.warning(f"{column.source}: took column {quoted(column.name)} for {taken}. {_SETTLE}")
        return rises
    problem = "does not rise from the row above. Sort the rows or, if this is an arm, set env.index=none."
    column.refuse(np.append(False, steps <= 0), problem)
    return True


def is_label_in_wide_log(column: Column, place: int, columns: list[Column]) -> bool:
    """Whether the column at `place` labels the rows of a wide log, in which labels may repeat."""
    if is_label_name(column.name):
        return not _is_lettered(place, columns)
    top = [column.text(row) for row in range(min(len(column.lines), 10))]
    is_text = not any(re.search(r"\d", text) or is_number(text, words=True) for text in top)
    counts_rows = top in ([*map(str, range(10))], [*map(str, range(1, 11))])
    return counts_rows or (is_text and len(top[0]) > 1 and not column.blank[0]) or bool(_dates(top[:1]))


def warn_of_order(column: Column, delimiter: str, is_even: bool) -> None:
    """Rows are played in the file's order and, if `is_even`, last equally long, whatever their labels say."""
    where = f"{column.source}: column {quoted(column.name)}"
    numeric = all(map(is_number, column.distinct[0][:100])) and not column.blank.any()
    readings = [NumberReader(delimiter).read(column)] if numeric else _dates(column.cells)
    if readings and all((np.diff(times) < 0).any() for times in readings):
        _log.warning(f"{where} is not in rising order, but the rows are played from the top down.")
    elif numeric and is_even and not np.allclose(steps := np.diff(readings[0]), steps[:1], rtol=0.01):
        _log.warning(f"{where} rises unevenly, but every row lasts equally long.")


def _counts_rows(column: Column, named: bool, last: Column) -> bool:
    """Whether it holds years, unlike the `last` column; or is `named` like a label, and mostly rises by 1."""
    texts, places = column.distinct
    if not all(re.fullmatch(r"\s*[0-9]{1,18}(\.0)?\s*", text) for text in texts):
        return False
    values = np.array(texts, dtype=float)[places]
    steps, years = np.diff(values), values.min() >= 1900 and values.max() < 2100
    if named:
        counts = values.max() > 1 and (steps == 1).sum() > len(steps) / 3
        return bool(counts or (years and (steps >= 0).all()))
    return bool(years and len(steps) and (steps > 0).all() and not re.match(r"(19|20)\d\d", last.text(0)))


def _is_lettered(place: int, columns: list[Column]) -> bool:
    """As T is in R,S,T,U."""
    return place > 0 and all(len(column.name) == 1 for column in columns[place - 1 : place + 2])


def _dates(cells: list[str] | pa.StringArray) -> list[Floats]:
    """The times under each order of day and month that fits every cell."""
    if not re.search(r"\d", str(cells[0])) or is_number(str(cells[0])):
        return []
    return [times for times in read_stamps(cells, ["dmy", "mdy"]).values() if np.isfinite(times).all()]
