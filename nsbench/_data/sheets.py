"""The one reader behind logs, pools files and tables of means: any table, as columns of text."""

import contextlib
import functools
import itertools
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._common.errors import UsageError, describe
from nsbench._common.types import Ints
from nsbench._data.columns import Column, quoted
from nsbench._data.delimited import Body
from nsbench._data.header import find_column, find_header, name_key
from nsbench._data.streams import Readable, open_text, reading

_HEAD_LINES = 100
_PARQUET_ROWS = 200_000

_log = logging.getLogger("nsbench")


@dataclass(frozen=True)
class Sheet:
    """A table whose header is read. `where` is the header's place, for messages."""

    source: str
    where: str
    names: list[str]
    delimiter: str
    unit: str
    chunks: Callable[[list[int]], Iterator[tuple[list[Any], Ints]]]
    first_rows: Sequence[list[str]] = ()
    not_text: Collection[int] = ()  # The places of columns that cannot be read, such as lists.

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
        names, rows = [self.names[place] for place in places], 0
        for cells, lines in self.chunks(places):
            if len(lines):
                yield [
                    Column(self.source, *pair, lines, self.unit) for pair in zip(names, cells, strict=True)
                ]
            if (rows + len(lines)) // 5_000_000 > rows // 5_000_000:
                _log.info(f"{self.source}: {rows + len(lines):,} rows so far")
            rows += len(lines)
        if not rows:
            raise UsageError(f"{self.where}: there are no rows below the header.")


@contextlib.contextmanager
def open_sheet(
    source: Readable,
    wanted: Sequence[str] = (),
    header: bool = True,
    keep_empty: bool = False,
    quiet: bool = False,
) -> Iterator[Sheet]:
    """Opens CSV, TSV, gzip or Parquet, whatever its name. The `wanted` names help to find the header.

    Rows that are wholly empty are left out; with `keep_empty`, only those that have no separator.
    """
    if isinstance(source, Path) and _is_parquet(source):
        with _open_parquet(source, header) as sheet:
            yield sheet
        return
    with open_text(source) as stream:
        name, head = str(source), list(itertools.islice(iter(stream.readline, ""), _HEAD_LINES))
        top, rows = find_header(name, head, wanted, header)
        if not quiet and (above := [row for row in rows if row.line < top.line]):
            more = f" and {len(above) - 1} more" if len(above) > 1 else ""
            title = quoted(head[above[0].line - 1].strip())
            _log.warning(f"{name}: the header is on line {top.line}; skipped {title}{more} above it.")
        body = Body(name, top, "".join(head[top.last_line :]), stream, keep_empty)
        where, below = f"{name}, line {top.line + (not header)}", [r.cells for r in rows if r.line > top.line]
        yield Sheet(name, where, top.cells, top.delimiter, "line", body.chunks, below)


def _is_parquet(path: Path) -> bool:
    with reading(path):
        if not path.is_file():  # A pipe can be read only once.
            return False
        with path.open("rb") as file:
            return file.read(4) == b"PAR1"


@contextlib.contextmanager
def _open_parquet(path: Path, header: bool) -> Iterator[Sheet]:
    import pyarrow as pa
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = [name.strip() if header else str(i) for i, name in enumerate(file.schema_arrow.names, 1)]
            chunks = functools.partial(_parquet_chunks, path, file)
            yield Sheet(
                str(path), str(path), names, ",", "row", chunks, not_text=_not_text(file.schema_arrow)
            )
    except (pa.ArrowException, OSError) as error:
        raise UsageError(
            f"{path} is truncated or damaged Parquet ({describe(error)}). Save it again."
        ) from None


def _parquet_chunks(path: Path, file: Any, places: list[int]) -> Iterator[tuple[list[Any], Ints]]:
    names, done = [file.schema_arrow.names[place] for place in places], 0
    for batch in file.iter_batches(_PARQUET_ROWS, columns=names, use_threads=False):
        yield [_as_text(path, name, batch[name]) for name in names], np.arange(len(batch)) + done + 1
        done += len(batch)


def _not_text(schema: Any) -> list[int]:
    import pyarrow as pa

    kinds = pa.types.is_nested, pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary
    return [
        place
        for place, kind in enumerate(schema.types)
        if isinstance(kind, pa.BaseExtensionType) or any(is_kind(kind) for is_kind in kinds)
    ]


def _as_text(path: Path, name: str, cells: Any) -> Any:
    """Typed values take the same road as a CSV's. Arrow's text for a number reads back exactly."""
    import pyarrow as pa

    if pa.types.is_timestamp(cells.type):
        cells = cells.cast(pa.timestamp(cells.type.unit))  # In UTC, with no need of a time-zone database.
    try:
        return cells.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        raise UsageError(f"{path}: column {quoted(name)} holds {cells.type}, not text or numbers.") from None
