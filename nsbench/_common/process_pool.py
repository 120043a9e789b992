"""Worker processes on this machine, for runs and for figures. Workers import this first, so it is light."""

import atexit
import contextlib
import gc
import io
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
_IDLE_SECONDS = 300
# Each thread's last pool, under all that its workers inherited. The next job need not start them anew.
_idle = threading.local()
atexit.register(vars(_idle).clear)  # Left until modules are torn down, a pool prints a traceback.
_starting = threading.Lock()


class ProcessPool:
    """loky's, as its workers do not import the main script, which then needs no guard.

    An exception in the `with` block kills the workers. One that dies raises BrokenProcessPool.
    """

    def __init__(self, count: int, one_thread: bool = True) -> None:
        """With `one_thread`, numerical libraries in the workers start no threads of their own."""
        from joblib.externals.loky import ProcessPoolExecutor
        from joblib.parallel import LokyBackend

        self._inherited = repr((count, one_thread, os.getpid(), Path.cwd(), sys.path, os.environ))
        self._executor = vars(_idle).pop(self._inherited, None) or ProcessPoolExecutor(
            count,
            timeout=_IDLE_SECONDS,
            initializer=_attach,
            initargs=(os.getpid(),),
            env=dict.fromkeys(LokyBackend.MAX_NUM_THREADS_VARS if one_thread else (), "1"),
        )
        vars(_idle).clear()  # The workers of a pool that is dropped exit.
        self._is_broken = False

    def submit(self, function: Callable[..., T], *args: Any) -> Future[T]:
        try:
            with _ctrl_c_blocked(), _allowed_children():
                future = self._executor.submit(function, *args)
        except BrokenExecutor:
            self._is_broken = True
            raise
        future.add_done_callback(self._note_breakage)
        return future

    def _note_breakage(self, future: Future[Any]) -> None:
        self._is_broken |= not future.cancelled() and isinstance(future.exception(), BrokenExecutor)

    def __enter__(self) -> "ProcessPool":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        if error_type or self._is_broken:
            self._executor.shutdown(kill_workers=True)
        else:
            vars(_idle)[self._inherited] = self._executor
        del self._executor


@contextlib.contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Workers inherit the block, so that a Ctrl-C that comes before `_attach` prints no traceback."""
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


@contextlib.contextmanager
def _allowed_children() -> Iterator[None]:
    """A daemon, such as a Dask worker, may start no process that could outlive it. Ours cannot."""
    process = multiprocessing.current_process()
    with _starting:
        was_daemon, process.daemon = process.daemon, False
        try:
            yield
        finally:
            process.daemon = was_daemon


def _attach(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to handle: it stops its workers.
    atexit.register(gc.freeze)  # The command waits for its workers to end, so spare them a last collection.
    gc.set_threshold(200_000)  # Importing and compiling make many objects, and little garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # Or a crash would lose what a user's code printed.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """After kill -9 nobody is left to stop the worker. Compiled loops release the GIL, so this runs."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
