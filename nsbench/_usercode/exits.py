"""Keeps a user's code from ending the command's own process with a status of its choice."""

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import NoReturn


@contextlib.contextmanager
def exits_raise() -> Iterator[None]:
    """In this thread, `os._exit` raises SystemExit, which is reported like any other error."""
    real, owner = os._exit, (os.getpid(), threading.get_ident())

    def _exit(status: int) -> NoReturn:
        if (os.getpid(), threading.get_ident()) == owner:  # A forked child may exit.
            raise SystemExit(f"os._exit({status}) was called")
        real(status)

    os._exit = _exit
    try:
        yield
    finally:
        os._exit = real
