"""Finding the header and the separator among the first lines of a file."""

import csv
import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from nsbench._common.errors import UsageError
from nsbench._data.columns import listed, quoted
from nsbench._data.numbers import is_number

_DELIMITERS = "\t;|,"  # The comma is last because it is also a decimal mark.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)


class Row(NamedTuple):
    """A row without the empty cells at its end. It may run over several lines."""

    cells: list[str]
    delimiter: str
    line: int
    last_line: int


def find_header(source: str, lines: list[str], wanted: Sequence[str]) -> tuple[Row, list[Row]]:
    """The row that names the `wanted` columns, or else the table's first full row; and the rows above it."""
    delimiters = _DELIMITERS
    if lines and (declared := _SEP_LINE.fullmatch(lines[0].rstrip("\n"))) and declared[1] != '"':
        delimiters, lines = declared[1], ["\n", *lines[1:]]
    splits = [rows for delimiter in delimiters if (rows := _split(source, lines, delimiter))]
    if len(splits) < len(delimiters):
        raise UsageError(f"{source} is empty. It needs a header and rows below it.")
    rows = next((rows for rows in splits if _usual_width(rows) > 1), splits[-1])
    header = _first_full_row(rows)
    if wanted:
        keys = {name_key(name) for name in wanted}
        found, named = max(
            ((len(keys & set(map(name_key, row.cells))), row) for split in (rows, *splits) for row in split),
            key=lambda pair: pair[0],
        )
        if found:
            header, rows = named, _split(source, lines, named.delimiter)
    return header, [row for row in rows if row.line < header.line]


def find_column(where: str, names: list[str], name: str, advice: str = "") -> int:
    """The place of column `name`, in any letter case unless that leaves a choice."""
    places = [place for place, other in enumerate(names) if other == name]
    places = places or [place for place, other in enumerate(names) if name_key(other) == name_key(name)]
    if len(places) > 1:
        raise UsageError(f"{where}: {len(places)} columns are named {quoted(name)}. Rename all but one.")
    if not places:
        by_key = {name_key(other): other for other in names}
        near = difflib.get_close_matches(name_key(name), by_key, n=1, cutoff=0.7)
        advice = f"Did you mean {quoted(by_key[near[0]])}? {advice}" if near else advice
        raise UsageError(f"{where}: no column {quoted(name)} among {listed(names, 12)}. {advice}".strip())
    return places[0]


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _split(source: str, lines: list[str], delimiter: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for raw in reader:
            cells = [cell.replace("\ufeff", "").strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(cells, delimiter, line, reader.line_num))
            line = reader.line_num + 1
    except csv.Error:  # A cell too long for this separator, which is then the wrong one.
        return rows or [Row([lines[0][:40]], delimiter, 1, 1)]
    return rows


def _usual_width(rows: list[Row]) -> int:
    """The commonest width of the later rows, since titles and notes come first."""
    widths = Counter(len(row.cells) for row in rows[len(rows) // 2 :])
    return max(widths, key=lambda width: (widths[width], width))


def _first_full_row(rows: list[Row]) -> Row:
    # Export details can be as wide as the table, but an empty line parts them from its header.
    start = 0
    for place, (above, row) in enumerate(pairwise(rows), 1):
        if len(row.cells) > 1 and all(map(is_number, row.cells[1:])):
            break
        if row.line > above.last_line + 1 and not any(map(is_number, row.cells)):
            start = place
    width = _usual_width(rows)
    return next((row for row in rows[start:] if len(row.cells) >= width), rows[0])
