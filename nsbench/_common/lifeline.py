"""Ties a worker's life to the command's. Workers import this first, so it imports almost nothing."""

import contextlib
import gc
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator


@contextlib.contextmanager
def starting_workers() -> Iterator[None]:
    """Workers inherit a blocked Ctrl-C, so that one that comes before `attach` prints no traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as loky_tracker

    resource_tracker.ensure_running()  # Starting either of these later would lift the block.
    loky_tracker.ensure_running()
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def attach(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to handle: it stops its workers.
    gc.set_threshold(200_000)  # Importing and compiling make many objects, and little garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # Or a crash would lose what a user's code printed.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """After kill -9 nobody is left to stop the worker. Compiled loops release the GIL, so this runs."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
