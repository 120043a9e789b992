"""Standard output and error, which the command outlives: under `| head`, its status still counts."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from typing import Any


class _Stream:
    def __init__(self, stream: Any) -> None:
        self._stream = stream or io.StringIO()  # None if it was closed before the start.

    def write(self, text: str) -> int:
        with self._unless_unread():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._unless_unread():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextlib.contextmanager
    def _unless_unread(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextlib.contextmanager
def outliving_readers() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A table has ±, and a console may not.
    out: Any = _Stream(sys.stdout)
    err: Any = _Stream(sys.stderr)
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # Any other failure to write has been reported.
                out.flush()
