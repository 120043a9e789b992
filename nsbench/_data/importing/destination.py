"""Saving what the data commands make, without harm to what is there."""

import contextlib
import filecmp
from collections.abc import Callable
from pathlib import Path

from nsbench._common.errors import UsageError
from nsbench._common.files import atomic, require_writable

_NOT_CSV = (".gz", ".zip", ".parquet", ".xlsx", ".xls", ".tsv", ".json", ".png", ".dat")


def check_out(out: Path, source: Path, overwrite: bool) -> None:
    """Everything that can be known about `out` before the work."""
    try:
        if out.is_dir():
            raise UsageError(f"--out {out} is a folder. Name a file, such as {out / 'pools.csv'}.")
        if out.exists() and source.exists() and out.samefile(source):
            raise UsageError(f"--out {out} is the input. Name another file.")
        if out.suffix.lower() in _NOT_CSV or (out.exists() and not out.is_file()):
            raise UsageError(f"--out {out}: a pools file is plain CSV. Give it a name that ends in .csv.")
        require_writable("--out", out.parent)
        if out.exists() and not _is_pools_file(out):
            if source.is_dir() and out.resolve().is_relative_to(source.resolve()):
                raise UsageError(f"--out {out} is part of the input. Name another file.")
            if not overwrite:
                raise _taken(out)
    except OSError as error:
        raise UsageError(f"--out {out}: {error.strerror}.") from None


def save(writers: dict[Path, Callable[[Path], None]], overwrite: bool) -> None:
    """Writes all of the files, or none. Only with `overwrite` does it replace different content."""
    try:
        with contextlib.ExitStack() as stack:
            for path, write in writers.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                scratch = stack.enter_context(atomic(path))
                write(scratch)
                if path.exists() and not overwrite and not filecmp.cmp(path, scratch, shallow=False):
                    raise _taken(path)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror or error}.") from None


def _is_pools_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(100).strip().removeprefix(b"period,") == b"arm,reward,count"


def _taken(path: Path) -> UsageError:
    return UsageError(f"{path} exists with other content. Add --overwrite to replace it, or change --out.")
