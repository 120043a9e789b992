"""Splitting the rows of a CSV or TSV file into columns, a chunk at a time."""

import csv
import functools
import io
import itertools
import logging
import re
from collections.abc import Iterator
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nsbench._common.errors import UsageError
from nsbench._common.types import Ints
from nsbench._data.columns import Chunk
from nsbench._data.formats.header import HeadRow

CHUNK = 2_000_000  # characters
WORTH_ARROW = 300_000  # characters

_log = logging.getLogger("nsbench")


class DelimitedRows:
    """The rows below a header. The csv module defines how they are read, and Arrow is a fast path.

    Only the csv module knows each row's line, takes ragged rows and refuses a stray quotation mark. Alone,
    it takes nearly twice as long for a log of two million rows, so large regular chunks go to Arrow.
    """

    def __init__(self, source: str, header: HeadRow, start: str, stream: TextIO, keep_empty: bool) -> None:
        self._source, self._header, self._start, self._stream = source, header, start, stream
        self._delimiter, self._width, self._line = header.delimiter, len(header.cells), header.last_line
        self._keep_empty, self._warned = keep_empty, False

    def chunks(self, places: list[int]) -> Iterator[Chunk]:
        text = self._start
        while text := text + self._stream.read(CHUNK) + self._stream.readline():
            n_lines = text.count("\n") + (not text.endswith("\n"))
            if len(text) >= WORTH_ARROW and (cells := self._split_with_arrow(text, n_lines, places)):
                lines = np.arange(self._line + 1, self._line + n_lines + 1)
                self._line += n_lines
            else:
                overrun: list[str] = []
                cells, lines = self._split_with_csv(text, n_lines, places, overrun)
                text += "".join(overrun)
            yield Chunk(self._source, cells, lines, functools.partial(self._split_all_columns, text))
            text = ""

    def _split_all_columns(self, text: str) -> list[pa.StringArray]:
        again = DelimitedRows(self._source, self._header, text, io.StringIO(), self._keep_empty)
        again._warned = True
        return next(again.chunks([*range(self._width)])).cells

    def _more_lines(self, taken: list[str]) -> Iterator[str]:
        for line in iter(self._stream.readline, ""):
            taken.append(line)
            yield line

    def _split_with_arrow(self, text: str, n_lines: int, places: list[int]) -> list[pa.StringArray] | None:
        """None unless the chunk has one whole row on every line, as Arrow does not count lines."""
        if self._delimiter == " " and re.search("(?m)(^| ) ", text):
            return None
        if '"' in text:
            last_line = text[text.rfind("\n", 0, -1) + 1 :]
            padded_quote = ' "' in text and re.search(f'(?m)(^|{re.escape(self._delimiter)}) +"', text)
            if padded_quote or last_line.count('"') % 2:
                return None
        data, names = text.encode(), [str(place) for place in range(self._width)]
        wanted = [names[place] for place in places]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                pyarrow.csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
                ),
            )
        except ValueError:
            return None
        cells = [column.combine_chunks() for column in table.columns]
        # One column with no empty cell shows that no row is wholly empty.
        shortest = (pc.min(pc.binary_length(pc.utf8_trim_whitespace(column))).as_py() for column in cells)
        return cells if table.num_rows == n_lines and (self._keep_empty or any(shortest)) else None

    def _split_with_csv(
        self, text: str, n_lines: int, places: list[int], overrun: list[str]
    ) -> tuple[list[pa.StringArray], Ints]:
        """A quoted cell may run past the end of the chunk. The lines that it takes are added to `overrun`."""
        text_lines = itertools.chain(io.StringIO(text), self._more_lines(overrun))
        reader = csv.reader(text_lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        columns: list[list[str]] = [[] for _ in places]
        targets, lines, done = list(zip(columns, places, strict=True)), [], 0
        try:
            while done < n_lines:
                row = next(reader)
                line = self._line + done + 1
                if reader.line_num > done + 1:
                    self._warn_of_stray_quotes(row, line, self._line + reader.line_num)
                done = reader.line_num
                if not ("".join(row).strip() or (self._keep_empty and row[1:])):
                    continue
                if len(row) != self._width:
                    row = self._padded(row, line)
                lines.append(line)
                for column, place in targets:
                    column.append(row[place])
        except csv.Error as error:
            where = f"{self._source}, line {self._line + done + 1}"
            raise UsageError(f"{where}: a quotation mark is unclosed or out of place ({error}).") from None
        self._line += done
        return [pa.array(column, pa.string()) for column in columns], np.array(lines, dtype=np.int64)

    def _padded(self, row: list[str], line: int) -> list[str]:
        # Between spaces, there is no telling which cell is missing.
        if "".join(row[self._width :]).strip() or (self._delimiter == " " and len(row) < self._width):
            raise UsageError(
                f"{self._source}, line {line}: {len(row)} cells, but the table has {self._width} columns. "
                f"Name every column, and put quotes around a value that contains {self._delimiter!r}."
            )
        return row + [""] * (self._width - len(row))

    def _warn_of_stray_quotes(self, row: list[str], first: int, last: int) -> None:
        """Two stray quotation marks are valid CSV, and swallow the rows between them."""
        swallowed = any("\n" in cell and cell.count(self._delimiter) >= self._width - 1 for cell in row)
        if swallowed and not self._warned:
            self._warned = True
            _log.warning(
                f"{self._source}: quotation marks make lines {first} to {last} one row. "
                "If they are separate rows, remove the marks."
            )
