"""Fits a table to the width of a paper's column: it wraps text, and then stacks the columns in blocks.

Widths are in ems of Computer Modern, by a rough measure of each letter.
"""

import itertools
import re
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench._report.formats.table_text import TableCell, TableLayout
from nsbench._report.maths import letters

COLUMN_GAP = 0.9
_LETTER_WIDTHS = (
    dict.fromkeys("ijl.,:;[]'!|", 0.28)
    | dict.fromkeys(" frst()-_", 0.38)
    | dict.fromkeys("bdhknpquvxy", 0.55)
    | dict.fromkeys("mw±=+<>−%#&@", 0.8)
)
_BOLD = 1.15
_NARROWEST_TEXT = 8.5  # Text wraps no narrower, unless the table cannot fit otherwise.
_ROW_NAMES = ("rank", "policy", "environment", "environments")
_LONGEST_PIECE = 12  # Letters.
_USUAL_SCALE, _LEAST_SCALE = 0.87, 0.81  # How far a table may shrink.
_SPREAD = re.compile(r"(?<=\d) ± (?=\d)")


class Column(NamedTuple):
    place: int
    width: float
    is_numeric: bool


def width_of(cell: TableCell) -> float:
    return sum(map(_letter_width, letters(cell.text))) * (_BOLD if cell.bold else 1)


def words_of(cell: TableCell, width: float) -> list[list[str]]:
    """Each in the pieces between which a line may break. Only a word that is too wide has several."""
    words = [
        list(word) for is_space, word in itertools.groupby(letters(cell.text), str.isspace) if not is_space
    ]
    fits = (width_of(cell._replace(text="".join(word))) <= width for word in words)
    return [["".join(word)] if whole else _pieces(word) for word, whole in zip(words, fits, strict=True)]


def fitted_to(layout: TableLayout, width: float) -> tuple[TableLayout, list[list[Column]]]:
    """The table and its blocks. It is set tighter and smaller if that saves a block."""
    rows = [[cell._replace(text=_SPREAD.sub("±", cell.text)) for cell in row] for row in layout.rows]
    ways = ((layout, _USUAL_SCALE), (layout._replace(rows=rows), _LEAST_SCALE))
    return min(((way, blocks(way, width / scale)) for way, scale in ways), key=lambda fit: len(fit[1]))


def blocks(layout: TableLayout, room: float) -> list[list[Column]]:
    """As few as will fit. Each repeats the columns that name the row."""
    natural, narrow, least = np.array([_widths(layout, place) for place in range(len(layout.header))]).T
    naming = max(1, len(list(itertools.takewhile(_ROW_NAMES.__contains__, layout.header))))
    keys, others = list(range(naming)), np.arange(naming, len(layout.header))
    groups = [keys]
    for count in range(1, len(others) + 1):
        groups = [keys + group.tolist() for group in np.array_split(others, count)]
        if all(_total(narrow[group]) <= room for group in groups):
            break
    found = []
    for group in groups:
        floor = narrow if _total(narrow[group]) <= room else least
        widths = _shared_out(natural[group], floor[group], room)
        found.append([Column(i, width, layout.numeric[i]) for i, width in zip(group, widths, strict=True)])
    return found


def _letter_width(letter: str) -> float:
    if len(letter) > 1:  # A formula.
        return 0.7 * len(re.findall(r"\\[a-zA-Z]+|[^\s{}^_]", letter[1:-1]))
    return _LETTER_WIDTHS.get(letter, 0.75 if letter.isupper() else 0.5)


def _pieces(word: list[str]) -> list[str]:
    pieces: list[list[str]] = [[]]
    for letter in word:
        last = pieces[-1]
        if last and (last[-1] in "_,/=" or letter == "[" or len(last) >= _LONGEST_PIECE):
            pieces.append([])
        pieces[-1].append(letter)
    return ["".join(piece) for piece in pieces]


def _widths(layout: TableLayout, place: int) -> tuple[float, float, float]:
    """A column's width unwrapped, wrapped as far as reads well, and wrapped as far as it can be."""
    header, cells = TableCell(layout.header[place]), [row[place] for row in layout.rows]
    body = max(map(width_of, cells), default=0.0)
    if layout.numeric[place]:
        least = narrow = max(body, _widest_piece(header))
    else:
        least = max(map(_widest_piece, [header, *cells]))
        narrow = max(least, min(body, _NARROWEST_TEXT))
    return max(body, width_of(header)), narrow, least


def _widest_piece(cell: TableCell) -> float:
    pieces = (piece for word in words_of(cell, _NARROWEST_TEXT) for piece in word)
    return max((width_of(cell._replace(text=piece)) for piece in pieces), default=0.0)


def _total(widths: Floats) -> float:
    return float(widths.sum()) + COLUMN_GAP * (len(widths) - 1)


def _shared_out(natural: Floats, floor: Floats, room: float) -> Floats:
    """Each column gets the same share of what it lacks, or of a whole line if it lacks more."""
    if _total(natural) <= room:
        return natural
    lacking = np.minimum(natural - floor, room)
    return np.asarray(floor + lacking * min(1.0, max(0.0, room - _total(floor)) / max(lacking.sum(), 1e-9)))
