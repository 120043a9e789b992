"""Worker processes on this machine. They stay for a while, as the next grid would have to start them anew."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nsbench._common import lifeline
from nsbench._runner.dispatch import Finished, dispatch
from nsbench._runner.perform import perform, sources_of
from nsbench._runner.tasks import Task

_IDLE_SECONDS = 300
_idle: dict[str, Any] = {}  # A pool, under all that its workers inherited.


def on_workers(tasks: list[Task], count: int, board: Path | None, one_thread: bool) -> Finished:
    """Raises BrokenProcessPool if a worker dies."""
    with _pool(count, one_thread) as pool:

        def submit(task: Task) -> Any:
            job = task.cell.job
            with lifeline.starting_workers():
                return pool.submit(perform, task.number, job, task.seeds, board, sources_of(job))

        # No more than loky's queue holds: killing its workers with a task still outside prints a traceback.
        for _, future in dispatch(tasks, submit, lambda: 2 * count + 1):
            yield future.result()


@contextlib.contextmanager
def _pool(count: int, one_thread: bool) -> Iterator[Any]:
    """loky's, as its workers do not import the main script, which then needs no guard."""
    from joblib.externals.loky import ProcessPoolExecutor
    from joblib.parallel import LokyBackend

    inherited = repr((count, one_thread, os.getpid(), Path.cwd(), sys.path, os.environ))
    pool = _idle.pop(inherited, None)
    _idle.clear()  # The workers of a pool that is dropped exit.
    pool = pool or ProcessPoolExecutor(
        count,
        timeout=_IDLE_SECONDS,
        initializer=lifeline.attach,
        initargs=(os.getpid(),),
        env=dict.fromkeys(LokyBackend.MAX_NUM_THREADS_VARS if one_thread else (), "1"),
    )
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    _idle[inherited] = pool
