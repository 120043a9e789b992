"""Where tasks run: in this process, on local workers, or on a Dask cluster."""

import contextlib
import logging
import os
import time
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from nsbench._config.options import Options
from nsbench._engine.job import Outcome
from nsbench._errors import RunError, UsageError, describe
from nsbench._runner import lifeline
from nsbench._runner.perform import failed, perform, sources_of
from nsbench._runner.progress import Progress
from nsbench._runner.tasks import Task, may_be_quick

Finished = Generator[tuple[int, Outcome], None, None]
_WORTH_WORKERS_SECONDS = 5
log = logging.getLogger("nsbench")


class Local:
    def __init__(self, n_jobs: int | None) -> None:
        from joblib import cpu_count

        self.chosen, self.count = n_jobs is not None, n_jobs or cpu_count()

    def run(self, tasks: list[Task], progress: Progress) -> Finished:
        # A user's code gets a worker even for one task, so that a crash in it is only a failed run.
        trusted = all(task.cell.job.policy.built_in and task.cell.job.env.built_in for task in tasks)
        if self.count == 1 or (len(tasks) == 1 and trusted):
            for task in tasks:
                yield perform(task.number, task.cell.job, task.seeds, progress.board)
            return
        if not self.chosen and may_be_quick(tasks):
            tasks = yield from _while_quick(tasks, progress.board)
        while tasks:
            try:
                yield from self._on_workers(tasks, progress.board)
                return
            except BrokenProcessPool:
                log.warning("a worker died; its runs will be tried again.")
            tasks = [task for task in tasks if not progress.finished[task.number]]
            # The pool does not say whose worker it was. Alone, a task that kills its worker is found out.
            started = progress.posted()
            suspects = [task for task in tasks if started[task.number]] or tasks[:1]
            for task in suspects:
                yield from self._alone(task, progress.board)
            tasks = [task for task in tasks if not progress.finished[task.number]]

    def _alone(self, task: Task, board: Path | None) -> Finished:
        try:
            yield from self._on_workers([task], board)
        except BrokenProcessPool:
            yield task.number, failed(task.seeds, "its worker died twice: a crash, or too little memory")

    def _on_workers(self, tasks: list[Task], board: Path | None) -> Finished:
        from joblib.parallel import LokyBackend

        backend = LokyBackend(inner_max_num_threads=1)
        workers = max(2, min(self.count, len(tasks)))  # joblib would run one job in this process.
        return _parallel(tasks, board, backend, workers, initializer=lifeline.attach, initargs=(os.getpid(),))


def _while_quick(tasks: list[Task], board: Path | None) -> Generator[tuple[int, Outcome], None, list[Task]]:
    """Performs tasks in this process until the rest look worth starting workers for, and returns those."""
    compiled = set()
    for done, task in enumerate(tasks, 1):
        start = time.perf_counter()
        outcome = perform(task.number, task.cell.job, task.seeds, board)
        seconds_left = (time.perf_counter() - start) / task.steps * sum(later.steps for later in tasks[done:])
        yield outcome
        if task.cell.job.policy.code_digest in compiled and seconds_left > _WORTH_WORKERS_SECONDS:
            return tasks[done:]
        compiled.add(task.cell.job.policy.code_digest)
    return []


class Dask:
    def __init__(self, client: Any) -> None:
        self.client = client
        self.count = max(2, sum(client.nthreads().values()))

    def run(self, tasks: list[Task], progress: Progress) -> Finished:
        from joblib import parallel_config

        try:
            with parallel_config("dask", client=self.client, wait_for_workers_timeout=600):
                yield from _parallel(tasks, None, None, self.count)
        except Exception as error:
            raise RunError(f"the Dask cluster failed ({describe(error)}). Finished runs are kept.") from None


@contextlib.contextmanager
def workers_for(options: Options) -> Iterator[Local | Dask]:
    if options.backend == "local":
        yield Local(options.n_jobs)
        return
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("backend=dask needs the 'dask' extra. In a clone: pip install '.[dask]'") from None
    try:
        client = Client(options.address, timeout=10)
    except Exception as error:
        raise UsageError(
            f"no Dask scheduler at {options.address} ({describe(error)}). Check address=."
        ) from None
    with client:
        yield Dask(client)


def _parallel(tasks: list[Task], board: Path | None, backend: Any, n_jobs: int, **settings: Any) -> Finished:
    from joblib import Parallel, delayed

    parallel = Parallel(
        n_jobs, backend, return_as="generator_unordered", batch_size=1, max_nbytes=None, **settings
    )
    calls = (
        delayed(perform)(task.number, task.cell.job, task.seeds, board, sources_of(task.cell.job))
        for task in tasks
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*tasks? .*(cancelled|not used)")  # On Ctrl-C, as meant.
        with lifeline.starting_workers():
            outcomes = parallel(calls)
        yield from outcomes
