"""Runs tasks on a Dask cluster, whose workers may come and go."""

import contextlib
import functools
import logging
import math
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from nsbench._common.errors import RunError, UsageError, describe
from nsbench._runner.dispatch import Finished, dispatch
from nsbench._runner.progress import Progress
from nsbench._runner.tasks import Task
from nsbench._runner.worker_task import failed, run_task, run_task_in_child, sources_of

# Tasks beyond those that the cluster can take now: for workers that join, and to make an adaptive one grow.
_SPARE_TASKS, _SPARE_BYTES = 256, 100_000_000
_PATIENCE_MINUTES = 10
log = logging.getLogger("nsbench")


@contextlib.contextmanager
def connect(address: str | None) -> Iterator["Cluster"]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("backend=dask needs the 'dask' extra. In a clone: pip install '.[dask]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except Exception as error:
        raise UsageError(f"no Dask scheduler at {address} ({describe(error)}). Check address=.") from None
    with client:
        yield Cluster(client)


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._threads, self._counted_at, self._empty_since = 0, -math.inf, math.inf
        self._watch()
        self.count = self._threads + _SPARE_TASKS  # A grid is cut once, so for a larger cluster.

    def run(self, tasks: list[Task], progress: Progress) -> Finished:
        import cloudpickle
        from distributed import KilledWorker

        environments = {id(task.cell.job.env): task.cell.job.env for task in tasks}.values()
        largest = max(len(cloudpickle.dumps(env)) for env in environments)  # Each task carries its data.
        spare = max(1, min(_SPARE_TASKS, _SPARE_BYTES // largest))
        suspects = []
        try:
            for task, future in self._dispatch(tasks, lambda: 2 * self._threads + spare):
                try:
                    yield future.result()
                except KilledWorker:
                    suspects.append(task)
            # Dask blames every task that a dead worker held. Alone, the one at fault is found out.
            for task, future in self._dispatch(suspects, lambda: 1):
                try:
                    yield future.result()
                except KilledWorker:
                    reason = "its worker died each time: a crash, or too little memory"
                    yield task.number, failed(task.seeds, reason)
        except Exception as error:
            raise RunError(f"the Dask cluster failed ({describe(error)}). Finished runs are kept.") from None

    def _dispatch(self, tasks: list[Task], capacity: Callable[[], int]) -> Iterator[tuple[Task, Any]]:
        def watched() -> int:
            self._watch()
            return capacity()

        return dispatch(tasks, self._submit, watched)

    def _submit(self, task: Task) -> Any:
        job = task.cell.job
        # In a partial, as Dask would search plain arguments for futures, and rebuild them.
        if task.shares_process:
            call = functools.partial(run_task, task.number, job, task.seeds, None, sources_of(job))
        else:
            call = functools.partial(run_task_in_child, task.number, job, task.seeds, sources_of(job))
        return self.client.submit(call, key=f"nsbench-{uuid.uuid4().hex}")

    def _watch(self) -> None:
        """Counts the threads once a second, and gives up on a cluster that stays empty."""
        now = time.monotonic()
        if now - self._counted_at >= 1:
            self._threads, self._counted_at = sum(self.client.nthreads().values()), now
            if not self._threads and self._empty_since == math.inf:
                log.info("the Dask cluster has no workers; waiting up to %d minutes.", _PATIENCE_MINUTES)
            self._empty_since = math.inf if self._threads else min(self._empty_since, now)
        if now - self._empty_since > 60 * _PATIENCE_MINUTES:
            raise TimeoutError(f"it has had no workers for {_PATIENCE_MINUTES} minutes")
