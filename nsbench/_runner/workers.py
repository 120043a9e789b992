"""Where tasks run: in this process, on local workers, or on a Dask cluster."""

import contextlib
import logging
import multiprocessing
import time
from collections.abc import Generator
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from nsbench._common.process_pool import ProcessPool
from nsbench._config.parse.options import Options
from nsbench._engine.job import Outcome
from nsbench._runner.cluster import Cluster, connect
from nsbench._runner.dispatch import Finished, dispatch
from nsbench._runner.progress import Progress
from nsbench._runner.tasks import Task, may_be_quick
from nsbench._runner.worker_task import WORKER_DIED, failed, run_task, sources_of

_WORTH_WORKERS_SECONDS = 5
log = logging.getLogger("nsbench")


class Local:
    def __init__(self, n_jobs: int | None) -> None:
        from joblib import cpu_count

        self.chosen, self.count = n_jobs is not None, n_jobs or cpu_count()

    def run(self, tasks: list[Task], progress: Progress) -> Finished:
        if self._needs_no_worker(tasks):
            for task in tasks:
                yield run_task(task.number, task.cell.job, task.seeds, progress.board)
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

    def _needs_no_worker(self, tasks: list[Task]) -> bool:
        jobs = [task.cell.job for task in tasks]
        if any(job.policy.may_exit or job.env.may_exit for job in jobs):
            return False
        if multiprocessing.current_process().daemon:  # It is one of the caller's own workers.
            return True
        if all(job.built_in for job in jobs):
            return self.count == 1 or len(tasks) == 1
        # Only in a worker is a crash of a user's code a failed run, and can its endless loop be stopped.
        # But a debugger needs this process's terminal.
        return self.chosen and self.count == 1 and not any(job.compiled for job in jobs)

    def _alone(self, task: Task, board: Path | None) -> Finished:
        try:
            yield from self._on_workers([task], board)
        except BrokenProcessPool:
            yield task.number, failed(task.seeds, WORKER_DIED)

    def _on_workers(self, tasks: list[Task], board: Path | None) -> Finished:
        """Raises BrokenProcessPool if a worker dies."""
        count = min(self.count, len(tasks))
        with ProcessPool(count, one_thread=self.count > 1) as pool:

            def submit(task: Task) -> Any:
                job = task.cell.job
                return pool.submit(run_task, task.number, job, task.seeds, board, sources_of(job))

            # No more than loky's queue holds: killing workers with a task still outside prints a traceback.
            for _, future in dispatch(tasks, submit, lambda: 2 * count + 1):
                yield future.result()


def _while_quick(tasks: list[Task], board: Path | None) -> Generator[tuple[int, Outcome], None, list[Task]]:
    """Performs tasks in this process until the rest look worth starting workers for, and returns those."""
    compiled = set()
    for done, task in enumerate(tasks, 1):
        start = time.perf_counter()
        outcome = run_task(task.number, task.cell.job, task.seeds, board)
        seconds_left = (
            (time.perf_counter() - start) / task.seconds * sum(later.seconds for later in tasks[done:])
        )
        yield outcome
        if task.cell.job.policy.code_digest in compiled and seconds_left > _WORTH_WORKERS_SECONDS:
            return tasks[done:]
        compiled.add(task.cell.job.policy.code_digest)
    return []


def workers_for(options: Options) -> contextlib.AbstractContextManager[Local | Cluster]:
    if options.backend == "dask":
        return connect(options.address)
    return contextlib.nullcontext(Local(options.n_jobs))
