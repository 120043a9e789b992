"""The one reader behind logs, pools files and tables of means: any table, as columns of text."""

import contextlib
import functools
import io
import itertools
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from nsbench._common.errors import UsageError
from nsbench._common.wording import quoted, quoted_list
from nsbench._data.columns import Chunk, Column
from nsbench._data.formats.delimited import DelimitedRows
from nsbench._data.formats.header import HEAD_LINES, find_column, find_header, name_key
from nsbench._data.formats.json_lines import JsonRows, is_json_lines
from nsbench._data.formats.streams import Readable, open_text, signature

AllColumns = Callable[[], list[Column]]

_ROWS_PER_NOTICE = 5_000_000

_log = logging.getLogger("nsbench")


@dataclass(frozen=True)
class Sheet:
    """A table whose header is read. `where` is the header's place, for messages."""

    source: str
    where: str
    names: list[str]
    delimiter: str
    is_text: bool  # Unlike Parquet or a workbook.
    chunks: Callable[[list[int]], Iterator[Chunk]]
    first_rows: Sequence[list[str]] = ()
    not_text: Collection[int] = ()  # The places of columns that cannot be read, such as lists.

    @property
    def line_word(self) -> str:
        return _line_word(self.is_text)

    def has(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.names)

    def place(self, name: str, advice: str = "") -> int:
        return find_column(self.where, self.names, name, advice)

    def require_names(self) -> None:
        """Where every column is an arm. The first may be an unnamed one of labels."""
        if "" in self.names[1:]:
            place = self.names.index("", 1) + 1
            raise UsageError(f"{self.where}: column {place} has no name. Name its arm, or delete it.")

    def batches(self, places: list[int]) -> Iterator[list[Column]]:
        """The columns at `places`, some rows at a time."""
        return (columns for columns, _ in self.batches_with_all(places))

    def batches_with_all(self, places: list[int]) -> Iterator[tuple[list[Column], AllColumns]]:
        """Each batch, with a slower way to get the same rows of every column that may hold words."""
        names, rows = [self.names[place] for place in places], 0
        for chunk in self.chunks(places):
            if len(lines := chunk.lines):
                columns = [
                    Column(chunk.source, name, cells, lines, self.line_word)
                    for name, cells in zip(names, chunk.cells, strict=True)
                ]
                yield columns, functools.partial(self._all_columns, chunk)
            if (rows + len(lines)) // _ROWS_PER_NOTICE > rows // _ROWS_PER_NOTICE:
                _log.info(f"{self.source}: {rows + len(lines):,} rows so far")
            rows += len(lines)
        if not rows:
            raise UsageError(f"{self.where}: there are no rows below the header.")

    def _all_columns(self, chunk: Chunk) -> list[Column]:
        return [Column(chunk.source, "", cells, chunk.lines, self.line_word) for cells in chunk.all_cells()]


@contextlib.contextmanager
def open_sheet(
    source: Readable,
    wanted: Sequence[str] = (),
    header: bool = True,
    keep_empty: bool = False,
    quiet: bool = False,
) -> Iterator[Sheet]:
    """Opens CSV, TSV, JSON lines, gzip, Parquet or a workbook, whatever its name.

    The `wanted` names help to find the header. Rows that are wholly empty are left out; with `keep_empty`,
    only those that have no separator. With `quiet`, it does not say what else it passes over.
    """
    name, start = str(source), signature(source)
    delimited = functools.partial(
        _delimited, wanted=wanted, header=header, keep_empty=keep_empty, quiet=quiet
    )
    if isinstance(source, Path) and (start == b"PAR1" or source.is_dir()):
        yield _parquet(source, header, quiet)
    elif isinstance(source, Path) and start == b"PK\x03\x04":
        from nsbench._data.formats.workbook import sheet_as_csv

        title, text = sheet_as_csv(source, wanted if header else ())
        cells = io.StringIO(text)
        yield delimited(f"{name}, sheet {quoted(title)}", _head(cells), cells, is_text=False)
    else:
        with open_text(source) as stream:
            if is_json_lines(name, head := _head(stream)):
                rows = JsonRows(name, itertools.chain(head, stream), wanted if header else ())
                yield Sheet(name, name, _named(rows.names, header), ",", True, rows.chunks, rows.first_rows)
            else:
                yield delimited(name, head, stream, is_text=True)


def _delimited(
    name: str,
    head: list[str],
    stream: TextIO,
    *,
    is_text: bool,
    wanted: Sequence[str],
    header: bool,
    keep_empty: bool,
    quiet: bool,
) -> Sheet:
    """`head` has the first lines, and `stream` the rest. A workbook comes with commas."""
    top, rows = find_header(name, head, wanted, header, None if is_text else ",")
    line = _line_word(is_text)
    if not quiet and (above := [row for row in rows if row.line < top.line]):
        more = f" and {len(above) - 1} more" if len(above) > 1 else ""
        title = quoted(head[above[0].line - 1].strip())
        _log.warning(f"{name}: the header is on {line} {top.line}; skipped {title}{more} above it.")
    body = DelimitedRows(name, top, "".join(head[top.last_line :]), stream, keep_empty)
    where = f"{name}, {line} {top.line + (not header)}"
    first_rows = [row.cells for row in rows if row.line > top.line]
    return Sheet(name, where, top.cells, top.delimiter, is_text, body.chunks, first_rows)


def _parquet(source: Path, header: bool, quiet: bool) -> Sheet:
    from nsbench._data.formats.parquet import ParquetRows, find_parts  # Slow to import.

    files, others = find_parts(source) if source.is_dir() else ([source], [])
    if others and not quiet:
        _log.warning(f"{source}: skipped {quoted_list(others)}, as only a folder's Parquet files are read.")
    name, rows = str(source), ParquetRows(source, files)
    return Sheet(name, name, _named(rows.names, header), ",", False, rows.chunks, not_text=rows.not_text)


def _line_word(is_text: bool) -> str:
    return "line" if is_text else "row"


def _head(stream: TextIO) -> list[str]:
    return list(itertools.islice(iter(stream.readline, ""), HEAD_LINES))


def _named(names: list[str], header: bool) -> list[str]:
    return [name.strip() if header else str(number) for number, name in enumerate(names, 1)]
