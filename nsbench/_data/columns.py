"""A stretch of one column, as text that knows where it came from."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints
from nsbench._common.wording import quoted

BLANKS = {"", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}


class Chunk(NamedTuple):
    """Some rows of the columns that were asked for. `every` gives those of all that may hold words."""

    source: str
    cells: list[Any]
    lines: Ints
    every: Callable[[], list[Any]]


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` is a list of strings or, from a large file, an Arrow array of them.

    Small files avoid Arrow because importing it takes longer than reading them.
    """

    source: str
    name: str
    cells: Any
    lines: Ints
    unit: str = "line"

    @functools.cached_property
    def distinct(self) -> tuple[list[str], Ints]:
        """The different texts in order of appearance, and each cell's place among them."""
        if not isinstance(self.cells, list):
            encoded = self.cells.dictionary_encode()
            return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        places: dict[str, int] = {}
        codes = [places.setdefault(cell, len(places)) for cell in self.cells]
        return list(places), np.array(codes, dtype=np.int64)

    @functools.cached_property
    def blank(self) -> NDArray[np.bool_]:
        """Whether each cell is empty, or has a mark for that, such as NA."""
        return self.matches(lambda text: text.lower() in BLANKS)

    def matches(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        """Whether each cell, less its outer spaces, passes the `test`."""
        texts, places = self.distinct
        return np.array([bool(test(text.strip())) for text in texts], dtype=bool)[places]

    def fullmatches(self, pattern: str) -> NDArray[np.bool_]:
        """As `matches`, in any letter case, and fast even where every cell is different."""
        if isinstance(self.cells, list):
            return self.matches(re.compile(pattern, re.IGNORECASE).fullmatch)
        import pyarrow.compute as pc

        found = pc.match_substring_regex(pc.utf8_trim_whitespace(self.cells), f"(?i)^(?:{pattern})$")
        return found.to_numpy(zero_copy_only=False)

    def where(self, kept: NDArray[np.bool_]) -> "Column":
        if kept.all():
            return self
        is_list = isinstance(self.cells, list)
        cells = list(itertools.compress(self.cells, kept)) if is_list else self.cells.filter(kept)
        return replace(self, cells=cells, lines=self.lines[kept])

    def plain_numbers(self, decimal: str) -> Floats | None:
        """A fast path: the values of an Arrow column that has nothing but finite, ungrouped numbers."""
        if isinstance(self.cells, list):
            return None
        import pyarrow as pa
        import pyarrow.compute as pc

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
        return str(self.cells[int(row)]).strip()

    def first_row(self, code: int) -> int:
        """The first row that has the `code`-th distinct text."""
        return int(np.argmax(self.distinct[1] == code))

    def refuse(self, bad: NDArray[np.bool_], problem: str) -> None:
        if bad.any():
            raise self.error(int(bad.argmax()), problem)

    def error(self, row: int, problem: str, if_empty: str = "Fill it in.") -> UsageError:
        """An error about a cell. `problem` goes on from "'x' in column 'y'"."""
        where, text = f"{self.source}, {self.unit} {self.lines[row]}", self.text(row)
        if not text:
            return UsageError(f"{where}: column {quoted(self.name)} is empty. {if_empty}")
        return UsageError(f"{where}: {quoted(text)} in column {quoted(self.name)} {problem}")


def joined(parts: Sequence[Column]) -> Column:
    """The stretches of a column as one."""
    lines = np.concatenate([part.lines for part in parts])
    if all(isinstance(part.cells, list) for part in parts):
        return replace(parts[0], cells=[cell for part in parts for cell in part.cells], lines=lines)
    import pyarrow as pa

    cells = pa.chunked_array([part.cells for part in parts], pa.string())
    return replace(parts[0], cells=cells.combine_chunks(), lines=lines)
