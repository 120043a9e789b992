"""What a worker does. It needs nothing but its arguments, and imports neither Hydra nor pandas."""

import contextlib
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path

from nsbench._common.errors import CompileError, describe
from nsbench._common.process_pool import ProcessPool
from nsbench._common.source_digests import package_digest
from nsbench._engine.job import Failure, Job, Outcome
from nsbench._runner.progress import Reporter

# A user's code has the importer and the global random generators to itself.
_USERS_CODE = threading.RLock()
WORKER_DIED = "its worker died twice: a crash, os._exit, or too little memory"


def run_task(
    number: int, job: Job, seeds: Sequence[int], board: Path | None, sources: list[str] | None = None
) -> tuple[int, Outcome]:
    """`sources` are the command's, since results from other code must not be cached as its own."""
    with contextlib.nullcontext() if job.built_in else _USERS_CODE:
        return number, _outcome(job, seeds, Reporter(board, number), sources)


def run_task_in_child(number: int, job: Job, seeds: Sequence[int], sources: list[str]) -> tuple[int, Outcome]:
    """For a Dask worker, whose other threads draw from the global generators and run other tasks."""
    for _ in range(2):
        with contextlib.suppress(BrokenExecutor), ProcessPool(1, one_thread=False) as pool:
            return pool.submit(run_task, number, job, seeds, None, sources).result()
    return number, failed(seeds, WORKER_DIED)


def _outcome(job: Job, seeds: Sequence[int], reporter: Reporter, sources: list[str] | None) -> Outcome:
    # These import Numba, which a fully cached command never needs.
    from nsbench._compiler.numba_compiler import COMPILING
    from nsbench._engine.simulate import simulate

    with COMPILING:
        if sources and sources != sources_of(job):
            return failed(seeds, "the worker has another version of nsbench; install the same one there")
    try:
        return simulate(job, seeds, reporter, reporter.compiling)
    except CompileError as error:
        return failed(seeds, str(error))
    except (Exception, SystemExit) as error:  # Not one run's fault.
        return failed(seeds, describe(error))


def sources_of(job: Job) -> list[str]:
    parts = [*job.env.parts.values(), *job.policy.parts.values()]
    modules = ["nsbench._engine.simulate", *(code.module for code in parts if code.built_in)]
    return [package_digest(module) for module in modules]


def failed(seeds: Sequence[int], message: str) -> Outcome:
    return Outcome(failures=[Failure(seed, None, message) for seed in seeds])
