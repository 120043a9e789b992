"""From a file, plain, gzipped or inside a zip, to its text."""

import codecs
import contextlib
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, TextIO

from nsbench._common.errors import UsageError

Readable = Path | zipfile.Path

_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip or a spreadsheet workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"BZh9": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"PAR1": "packed Parquet. Unpack it",
}


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "backslashreplace"), error.end


# As an error handler it needs no second pass when a file's first accent comes late.
codecs.register_error("nsbench-windows-1252", _as_windows_1252)


@contextlib.contextmanager
def reading(source: Readable) -> Iterator[None]:
    """Turns the ways in which reading `source` can fail into messages."""
    try:
        yield
    except FileNotFoundError:
        raise UsageError(f"{source}: no such file.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, UnicodeError) as error:
        raise UsageError(f"{source} is truncated or damaged ({error}). Copy or download it again.") from None
    except OSError as error:
        cause = "it is a folder; name a file in it" if source.is_dir() else error.strerror or error
        raise UsageError(f"cannot read {source}: {cause}.") from None


@contextlib.contextmanager
def open_text(source: Readable) -> Iterator[TextIO]:
    """The file's text, with every kind of line end as a newline."""
    with reading(source), contextlib.ExitStack() as stack:
        raw: Any = stack.enter_context(source.open("rb"))
        if raw.peek(2).startswith(b"\x1f\x8b"):
            raw = stack.enter_context(gzip.open(raw))
        start = raw.peek(8)
        for magic, what in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise UsageError(f"{source} is {what}.")
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield io.TextIOWrapper(raw, "utf-16")
        elif b"\0" in start[:8]:
            raise UsageError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 CSV.")
        else:
            yield io.TextIOWrapper(raw, "utf-8-sig", "nsbench-windows-1252")


def is_archive(path: Path) -> bool:
    """Whether `path` holds other files, as a folder or a zip."""
    with reading(path):
        return path.is_dir() or path.suffix.lower() == ".zip" or (path.is_file() and zipfile.is_zipfile(path))


@contextlib.contextmanager
def member(archive: Path, *names: str) -> Iterator[Readable]:
    """The file in a folder or a zip whose path ends in the first of `names` that is there."""
    with reading(archive), contextlib.ExitStack() as stack:
        root: Readable = archive
        if archive.is_dir():
            inside = [
                path.relative_to(archive).as_posix()
                for name in names
                for path in (*archive.glob(name), *archive.glob(f"*/{name}"))
            ]
        else:
            bundle = stack.enter_context(zipfile.ZipFile(archive))
            if any(entry.flag_bits & 1 for entry in bundle.infolist()):
                raise UsageError(f"{archive} has a password. Unpack it, and name the folder.")
            root, inside = zipfile.Path(bundle), bundle.namelist()
        found = [path for name in names for path in sorted(inside) if PurePosixPath(path).match(name)]
        if not found:
            raise UsageError(f"{archive} has no {names[0]}. Name the dataset's own folder or zip.")
        yield root / min(found, key=lambda path: path.count("/"))
