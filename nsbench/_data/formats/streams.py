"""From a file, plain, gzipped or inside a zip, to its text."""

import codecs
import contextlib
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO, cast

from nsbench._common.errors import UsageError

Readable = Path | zipfile.Path

BLOCK = 1 << 20  # bytes
SQLITE = b"SQLite format 3\0"
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip or a packed workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an old or locked Excel workbook. Save it as .xlsx with no password, or as CSV",
    b"BZh9": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    SQLITE: "a SQLite database. Only 'nsbench evaluate' reads one, a Bandit's, unpacked. Export it as CSV",
    b"PAR1": "packed Parquet. Unpack it",
}


@contextlib.contextmanager
def reading(source: Readable) -> Iterator[None]:
    """Turns the ways in which reading `source` can fail into messages."""
    try:
        yield
    except FileNotFoundError:
        raise UsageError(f"{source}: no such file.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise UsageError(f"{source} is truncated or damaged ({error}). Copy or download it again.") from None
    except OSError as error:
        cause = "it is a folder; name a file in it" if source.is_dir() else error.strerror or error
        raise UsageError(f"cannot read {source}: {cause}.") from None


def signature(source: Readable, size: int = 4) -> bytes:
    """The first bytes of a file on disk. A pipe, which can be read only once, has none."""
    with reading(source):
        if not (isinstance(source, Path) and source.is_file()):
            return b""
        with source.open("rb") as file:
            return file.read(size)


@contextlib.contextmanager
def open_text(source: Readable) -> Iterator[TextIO]:
    """The file's text, with every kind of line end as a newline."""
    with reading(source), contextlib.ExitStack() as stack:
        raw: Any = stack.enter_context(source.open("rb"))
        if raw.peek(2).startswith(b"\x1f\x8b"):
            raw = stack.enter_context(gzip.open(raw))
        start = raw.peek(len(SQLITE))
        for magic, what in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise UsageError(f"{source} is {what}.")
        try:
            if start.startswith(_UTF_16_MARKS) and not start.startswith(codecs.BOM_UTF32_LE):
                yield io.TextIOWrapper(raw, "utf-16")
            else:
                yield io.TextIOWrapper(cast(Any, _AsUtf8(raw)), "utf-8-sig")
        except UnicodeError:
            problem = "is not text in UTF-8, UTF-16 or Windows-1252, or is truncated or damaged"
            raise UsageError(f"{source} {problem}. Save it as UTF-8 CSV.") from None


class _AsUtf8(io.BufferedIOBase):
    """Passes UTF-8 on, and recodes Windows-1252. Each block is judged, as the first accent may come late."""

    def __init__(self, raw: Any) -> None:
        self._raw = raw

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        block = bytearray(self._raw.read(BLOCK))
        while not block[-1:].isascii() and (more := self._raw.read(1)):  # So no character is cut in two.
            block += more
        if b"\0" in block[:4]:  # Binary data, UTF-32, or UTF-16 with no mark.
            raise UnicodeError
        try:
            block.decode("utf-8")
        except UnicodeDecodeError:
            return block.decode("cp1252").encode()
        return bytes(block)
