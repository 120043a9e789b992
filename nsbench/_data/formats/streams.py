"""From a file, plain, gzipped or inside a zip, to its text."""

import contextlib
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO, cast

from charset_normalizer import from_bytes

from nsbench._common.errors import UsageError

Readable = Path | zipfile.Path

BLOCK = 1 << 20  # bytes
# Samples of no length: judged by their looks, short tables of names and figures get the wrong encoding.
_FIRST_THAT_FITS: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252"],
    "steps": 1,
    "chunk_size": 0,
    "preemptive_behaviour": False,
}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip or a packed workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an old or locked Excel workbook. Save it as .xlsx with no password, or as CSV",
    b"BZh9": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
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


def signature(source: Readable) -> bytes:
    """The first bytes of a file on disk. A pipe, which can be read only once, has none."""
    with reading(source):
        if not (isinstance(source, Path) and source.is_file()):
            return b""
        with source.open("rb") as file:
            return file.read(4)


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
        yield io.TextIOWrapper(cast(Any, _AsUtf8(source, raw)), "utf-8")


class _AsUtf8(io.BufferedIOBase):
    """A block at a time, since a large file's first accent may come anywhere."""

    def __init__(self, source: Readable, raw: Any) -> None:
        self._source, self._raw, self._mark = source, raw, b""

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        block = bytearray(self._raw.read(BLOCK))
        # No character is cut in two after a pair of ASCII bytes.
        while not block[-2:].isascii() and (more := self._raw.read(2)):
            block += more
        match = from_bytes(self._mark + block, **_FIRST_THAT_FITS).best()
        if match is None or "\0" in str(match)[:4]:
            problem = "is not text in UTF-8, UTF-16 or Windows-1252, or is truncated or damaged"
            raise UsageError(f"{self._source} {problem}. Save it as UTF-8 CSV.")
        self._mark = bytes(match.raw[:2]) if match.encoding == "utf_16" else b""
        return str(match).encode()
