"""What a worker does. It needs nothing but its arguments, and imports neither Hydra nor pandas."""

from collections.abc import Sequence
from pathlib import Path

from nsbench._common.errors import CompileError, describe
from nsbench._engine.job import Failure, Job, Outcome
from nsbench._runner import turns
from nsbench._runner.progress import Reporter
from nsbench._usercode.sources import package_digest


def run_task(
    number: int,
    job: Job,
    seeds: Sequence[int],
    board: Path | None,
    sources: list[str] | None = None,
    shares_process: bool = False,
) -> tuple[int, Outcome]:
    """`sources` are the command's, since results from other code must not be cached as its own."""
    with turns.side_by_side() if shares_process else turns.alone():
        return number, _outcome(job, seeds, Reporter(board, number), sources)


def _outcome(job: Job, seeds: Sequence[int], reporter: Reporter, sources: list[str] | None) -> Outcome:
    # These import Numba, which a fully cached command never needs.
    from nsbench._compiler.numba_compiler import COMPILING
    from nsbench._engine.simulate import simulate

    with COMPILING:
        if sources and sources != sources_of(job):
            return failed(seeds, "the worker has another version of nsbench; install the same one there")
    try:
        return simulate(job, seeds, reporter)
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
