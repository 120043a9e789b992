"""Some rows of one column, as text that knows which file and lines it came from."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints, Mask
from nsbench._common.wording import quoted

BLANKS = {"", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}


class Chunk(NamedTuple):
    """What a format's reader yields: some rows of the columns that were asked for."""

    source: str
    cells: list[pa.StringArray]
    lines: Ints
    all_cells: Callable[[], list[pa.StringArray]]  # The same rows of every column that may hold words.


@dataclass(frozen=True, eq=False)
class Column:
    source: str
    name: str
    cells: pa.StringArray
    lines: Ints
    line_word: str = "line"  # What messages call a line: in a workbook or in Parquet, a row.

    @functools.cached_property
    def distinct(self) -> tuple[list[str], Ints]:
        """The different texts in order of appearance, and each cell's place among them."""
        encoded = self.cells.dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    @functools.cached_property
    def blank(self) -> Mask:
        """Whether each cell is empty, or has a mark for that, such as NA."""
        return self.matches(lambda text: text.lower() in BLANKS)

    def matches(self, test: Callable[[str], object]) -> Mask:
        """Whether each cell, less its outer spaces, passes the `test`."""
        texts, places = self.distinct
        return np.array([bool(test(text.strip())) for text in texts], dtype=bool)[places]

    def fullmatches(self, pattern: str) -> Mask:
        """As `matches`, in any letter case, and fast even where every cell is different."""
        found = pc.match_substring_regex(pc.utf8_trim_whitespace(self.cells), f"(?i)^(?:{pattern})$")
        return found.to_numpy(zero_copy_only=False)

    def where(self, kept: Mask) -> "Column":
        if kept.all():
            return self
        return replace(self, cells=self.cells.filter(kept), lines=self.lines[kept])

    def plain_numbers(self, decimal: str) -> Floats | None:
        """A fast path: the values of a column that has nothing but finite, ungrouped numbers."""
        cells = pc.utf8_trim_whitespace(self.cells)
        if decimal == ",":
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        try:
            cells[:8].cast(pa.float64())  # A cast that fails is slow to do so.
            values = cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None
        return values if np.isfinite(values).all() else None

    def text(self, row: int) -> str:
        return self.cells[int(row)].as_py().strip()

    def first_row(self, code: int) -> int:
        """The first row that has the `code`-th distinct text."""
        return int(np.argmax(self.distinct[1] == code))

    def refuse(self, bad: Mask, problem: str) -> None:
        if bad.any():
            raise self.error(int(bad.argmax()), problem)

    def error(self, row: int, problem: str, if_empty: str = "Fill it in.") -> UsageError:
        """An error about a cell. `problem` goes on from "'x' in column 'y'"."""
        where, text = f"{self.source}, {self.line_word} {self.lines[row]}", self.text(row)
        if not text:
            return UsageError(f"{where}: column {quoted(self.name)} is empty. {if_empty}")
        return UsageError(f"{where}: {quoted(text)} in column {quoted(self.name)} {problem}")


def joined(parts: Sequence[Column]) -> Column:
    """The parts of a column as one."""
    cells = pa.concat_arrays([part.cells for part in parts])
    return replace(parts[0], cells=cells, lines=np.concatenate([part.lines for part in parts]))
