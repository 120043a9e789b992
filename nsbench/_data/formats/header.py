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
from nsbench._common.wording import quoted, quoted_list
from nsbench._data.values.money import parse_amount
from nsbench._data.values.numbers import is_number

HEAD_LINES = 100
_DELIMITERS = "\t;|, "  # The comma and the space are last, as values have them too.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)


class HeadRow(NamedTuple):
    """One of a file's first rows, without the empty cells at its end. It may run over several lines."""

    cells: list[str]
    width: int  # With those empty cells.
    delimiter: str
    line: int
    last_line: int


def find_header(
    source: str, lines: list[str], wanted: Sequence[str], named: bool, delimiter: str | None = None
) -> tuple[HeadRow, list[HeadRow]]:
    """The row that names the `wanted` columns, or else the table's first full row; and all the rows.

    Unless the columns are `named`, the header is made up: numbers from 1, above the first row.
    """
    delimiters, above = delimiter or _DELIMITERS, 0
    if lines and (declared := _SEP_LINE.fullmatch(lines[0].rstrip("\n"))) and declared[1] != '"':
        delimiters, lines, above = declared[1], ["\n", *lines[1:]], 1
    splits = [_split(lines, delimiter) for delimiter in delimiters]
    if not all(splits):
        raise UsageError(f"{source} is empty. It needs a header and rows below it.")
    rows = next(filter(_is_table, splits), splits[0])
    if not named:
        # A column that is asked for by its number may be empty in all of these rows.
        width = max(row.width if wanted else len(row.cells) for row in rows)
        return HeadRow(
            [str(place + 1) for place in range(width)], width, rows[0].delimiter, above, above
        ), rows
    keys = set(map(name_key, wanted))
    header, most = _first_full_row(rows), 0
    for split in (rows, *splits):
        for row in split:
            found = len(keys & set(map(name_key, row.cells)))
            if found > most and (row.delimiter != " " or found == len(keys)):
                header, rows, most = row, split, found
    return header, rows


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
        raise UsageError(
            f"{where}: no column {quoted(name)} among {quoted_list(names, 12)}. {advice}".strip()
        )
    return places[0]


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _split(lines: list[str], delimiter: str) -> list[HeadRow]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for raw in reader:
            cells = [cell.replace("\ufeff", "").strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(HeadRow(cells, len(raw), delimiter, line, reader.line_num))
            line = reader.line_num + 1
    except csv.Error:  # A cell too long for this separator, which is then the wrong one.
        return rows or [HeadRow([lines[0][:40]], 1, delimiter, 1, 1)]
    return rows


def _is_table(rows: list[HeadRow]) -> bool:
    return _usual([row.width for row in rows]) > 1 and any(row.cells[1:] for row in rows)


def _usual(widths: list[int]) -> int:
    """The commonest width of the later rows, since titles and notes come first."""
    counts = Counter(widths[len(widths) // 2 :])
    return max(counts, key=lambda width: (counts[width], width))


def _first_full_row(rows: list[HeadRow]) -> HeadRow:
    # Export details can be as wide as the table, but an empty line parts them from its header.
    start = 0
    for place, (above, row) in enumerate(pairwise(rows), 1):
        if len(row.cells) > 1 and all(map(is_number, row.cells[1:])):
            break
        if any(parse_amount(a) and parse_amount(b) for a, b in zip(above.cells, row.cells, strict=False)):
            break
        if row.line > above.last_line + 1 and not any(is_number(cell, words=True) for cell in row.cells):
            start = place
    width = max(_usual([len(row.cells) for row in rows]), 2)
    return next((row for row in rows[start:] if len(row.cells) >= width), rows[0])
