"""Fits a table to the width of a paper's column: it wraps text, and then stacks the columns in blocks.

Widths are in ems of Computer Modern, by a rough measure of each letter.
"""

import re
from typing import NamedTuple

import numpy as np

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
# Text wraps no narrower than this, or than a share of its length, so that it makes few lines.
_NARROWEST_TEXT, _MOST_LINES, _NARROWEST_PROSE = 8.5, 3, 14.0
_LONGEST_WORD = 14  # Letters.
_AFTER_PUNCTUATION = re.compile(r"(?<=[_,/=])(?=\S)|(?<=\S)(?=\[)")


class Column(NamedTuple):
    place: int
    width: float
    is_numeric: bool


def width_of(cell: TableCell) -> float:
    return sum(map(_letter_width, letters(cell.text))) * (_BOLD if cell.bold else 1)


def unbreakable_pieces(text: str) -> list[str]:
    """Between these a line may break, as it may at a space. A formula is never cut."""
    parts = letters(text)
    plain = "".join(part if len(part) == 1 else "x" for part in parts)
    cuts = {match.start() for match in _AFTER_PUNCTUATION.finditer(plain)}
    for word in re.finditer(rf"[^\s_,/=\[]{{{_LONGEST_WORD}}}(?=[^\s_,/=\[]{{3}})", plain):
        cuts.add(word.end())
    ends = sorted(cuts - {0})
    return ["".join(parts[start:stop]) for start, stop in zip([0, *ends], [*ends, len(parts)], strict=True)]


def blocks(layout: TableLayout, room: float) -> list[list[Column]]:
    """As few as will fit. Each repeats the columns that name the row."""
    natural, least = np.array([_widths(layout, place) for place in range(len(layout.header))]).T
    naming = layout.header.index("policy") + 1 if "policy" in layout.header[:2] else 1
    keys, others = list(range(naming)), np.arange(naming, len(layout.header))
    groups = [keys]
    for count in range(1, len(others) + 1):
        groups = [keys + group.tolist() for group in np.array_split(others, count)]
        if all(_total(least[group]) <= room for group in groups):
            break
    return [
        [
            Column(place, width, layout.numeric[place])
            for place, width in zip(group, _shared_out(natural[group], least[group], room), strict=True)
        ]
        for group in groups
    ]


def _letter_width(letter: str) -> float:
    if len(letter) > 1:
        return 0.7 * len(re.findall(r"\\[a-zA-Z]+|[^\s{}^_]", letter[1:-1]))
    return _LETTER_WIDTHS.get(letter, 0.75 if letter.isupper() else 0.5)


def _widths(layout: TableLayout, place: int) -> tuple[float, float]:
    """A column's width with nothing wrapped, and the least to which it should wrap."""
    header, cells = TableCell(layout.header[place]), [row[place] for row in layout.rows]
    body = max(map(width_of, cells), default=0.0)
    least = body
    if not layout.numeric[place]:
        for_few_lines = min(body / _MOST_LINES, _NARROWEST_PROSE)
        least = min(body, max(_NARROWEST_TEXT, for_few_lines, *map(_widest_word, cells)))
    return max(body, width_of(header)), max(least, _widest_word(header))


def _widest_word(cell: TableCell) -> float:
    pieces = unbreakable_pieces(cell.text)
    spaced = "".join("\n" if letter == " " else letter for letter in letters("\n".join(pieces)))
    return max(width_of(cell._replace(text=word)) for word in spaced.split("\n"))


def _total(widths: np.ndarray) -> float:
    return float(widths.sum()) + COLUMN_GAP * (len(widths) - 1)


def _shared_out(natural: np.ndarray, least: np.ndarray, room: float) -> list[float]:
    """The narrower columns get their whole width first."""
    for cap in [natural.max(), *np.arange(room, 0, -0.25)]:
        if _total(widths := np.clip(cap, least, natural)) <= room:
            return list(widths)
    return list(least)
