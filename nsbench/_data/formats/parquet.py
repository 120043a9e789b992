"""Parquet, as one file or as a folder of parts."""

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from nsbench._common.errors import UsageError, describe
from nsbench._common.wording import quoted
from nsbench._data.columns import Chunk
from nsbench._data.formats.streams import reading, signature
from nsbench._data.values.arms import in_order

_ROWS = 200_000
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def find_parts(folder: Path) -> tuple[list[Path], list[str]]:
    """The Parquet files under a folder, in natural order; and the names of its other files."""
    if (folder / "_delta_log").is_dir():
        raise UsageError(
            f"{folder} is a Delta table, whose parts may hold deleted rows. Export it as Parquet."
        )
    names = []
    with reading(folder):
        for root, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
            folders[:] = filter(_is_data, folders)
            names += [str(Path(root, name).relative_to(folder)) for name in files if _is_data(name)]
    parts = {n for n in names if n.lower().endswith(".parquet") or signature(folder / n) == b"PAR1"}
    if not parts:
        raise UsageError(f"cannot read {folder}: it is a folder with no Parquet files; name the files in it.")
    return [folder / name for name in in_order([*parts])], sorted({*names} - parts)


class ParquetRows:
    """Parquet files as one table. Folders such as date=2024-03-01, between `root` and a file, are columns."""

    def __init__(self, root: Path, files: list[Path]) -> None:
        self._partitions = {path: _partitions(path.relative_to(root)) for path in files}
        self.names: list[str] = []
        self.not_text: set[int] = set()
        for path, partitions in self._partitions.items():
            with _opened(path) as file:
                schema = file.schema_arrow
            self.names += [name for name in schema.names if name not in self.names]
            self.names += [name for name in partitions if name not in self.names]
            self.not_text |= {self.names.index(field.name) for field in schema if not _has_text(field.type)}

    def chunks(self, places: list[int]) -> Iterator[Chunk]:
        names = [self.names[place] for place in places]
        for path in self._partitions:
            with _opened(path) as file:
                stored, done = [name for name in names if name in file.schema_arrow.names], 0
                for batch in file.iter_batches(_ROWS, columns=stored, use_threads=False):
                    all_cells = functools.partial(self._text_cells, path, done, len(batch))
                    lines = np.arange(len(batch)) + done + 1
                    yield Chunk(str(path), self._cells(path, batch, names), lines, all_cells)
                    done += len(batch)

    def _text_cells(self, path: Path, start: int, rows: int) -> list[pa.StringArray]:
        """Some rows of the columns that are stored as text. Only their row groups are read."""
        with _opened(path) as file:
            names = [field.name for field in file.schema_arrow if _is_string(field.type)]
            sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
            starts = np.cumsum([0, *sizes])
            groups = np.flatnonzero((starts[:-1] < start + rows) & (starts[1:] > start)).tolist()
            table = file.read_row_groups(groups, names, use_threads=False)
            table = table.slice(start - starts[groups[0]], rows)
            return [
                _as_text(path, name, cells.combine_chunks())
                for name, cells in zip(table.column_names, table.columns, strict=True)
            ]

    def _cells(self, path: Path, batch: Any, names: list[str]) -> list[pa.StringArray]:
        return [
            _as_text(path, name, batch[name])
            if name in batch.schema.names
            else pa.repeat(self._partitions[path].get(name, ""), len(batch))
            for name in names
        ]


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise UsageError(
            f"{path} is truncated or damaged Parquet ({describe(error)}). Save it again."
        ) from None


def _is_data(name: str) -> bool:
    """Writers keep their own notes in files such as _SUCCESS and .part-0.crc."""
    return not (name.startswith(".") or name.endswith(".crc") or (name.startswith("_") and "=" not in name))


def _raise(error: OSError) -> None:
    raise error


def _partitions(path: Path) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in path.parts[:-1] if "=" in folder)
    return {unquote(name): "" if value == _NO_VALUE else unquote(value) for name, value in pairs}


def _has_text(kind: Any) -> bool:
    return not (pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind))


def _is_string(kind: Any) -> bool:
    return "string" in str(kind) and _has_text(kind)


def _as_text(path: Path, name: str, cells: Any) -> pa.StringArray:
    """Typed values are parsed from text, as a CSV's are. Arrow's text for a number reads back exactly."""
    if pa.types.is_timestamp(cells.type) and cells.type.tz == "UTC":
        cells = cells.cast(pa.timestamp(cells.type.unit))  # Which needs no time-zone database.
    try:
        return cells.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        raise UsageError(f"{path}: column {quoted(name)} holds {cells.type}, not text or numbers.") from None
