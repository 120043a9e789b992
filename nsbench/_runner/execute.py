"""Runs grids: takes what the cache has, computes the rest, and writes the output folders."""

import contextlib
import logging
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._common.errors import RunError
from nsbench._common.files import require_writable, why_unwritable
from nsbench._common.paths import DEFAULT_CACHE, OUTPUTS, user_path
from nsbench._common.types import Floats
from nsbench._config.grid import Cell, Grid
from nsbench._config.parse.options import Options
from nsbench._engine.job import Failure, curve_rounds
from nsbench._runner.manifest import manifest_of
from nsbench._runner.progress import Progress
from nsbench._runner.tasks import plan
from nsbench._runner.workers import workers_for
from nsbench._store.folder import Batch, check_destination, is_whole, new_folder, write_folder
from nsbench._store.results import Results, policy_warnings
from nsbench._store.run_cache import Cache, array_names, identify

_FAILURES_SHOWN_PER_CELL = 3
log = logging.getLogger("nsbench")


def execute(grid: Grid, command: str) -> Results:
    return execute_all([grid], command)[0]


def execute_all(grids: Sequence[Grid], command: str) -> list[Results]:
    """Several grids share one pool and one bar; the first says how to run and cache them.

    Raises RunError if a run failed, after storing those that did not.
    """
    manifests = [manifest_of(grid, command) for grid in grids]
    for grid, manifest in zip(grids, manifests, strict=True):
        if grid.options.out is None:
            require_writable("out", OUTPUTS)
        elif check_destination(_out(grid), manifest, grid.options.overwrite):
            log.warning("the results in %s are from other code or data, and will be replaced.", _out(grid))
    cells = [cell for grid in grids for cell in grid.cells]
    warnings = [(cell.env_label, text) for cell in cells for text in cell.env_warnings]
    warnings += policy_warnings(cell for manifest in manifests for cell in manifest["cells"])
    for label, warning in dict.fromkeys(warnings):
        log.warning("%s: %s", label, warning)
    try:
        with _cache_for(grids[0].options) as cache:
            work = _Work(cache, grids)
            work.compute(grids[0].options)
            stored = [work.store(grid, manifest) for grid, manifest in zip(grids, manifests, strict=True)]
    except OSError as error:
        reason = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}"
        raise RunError(
            f"cannot store results ({reason}). Finished runs are kept; repeat the command."
        ) from None
    if failures := sum(map(len, work.failures.values())):
        where = f" The others are in {stored[0].folder}." if stored[0] else ""
        first = work.first_failure
        raise RunError(f"{failures:,} of {work.wanted:,} runs failed.{where} First: {first}", stored[0])
    return [results for results in stored if results]


def final_regrets(cells: list[Cell], options: Options, purpose: str) -> list[Floats | Failure]:
    """Each cell's regrets by seed, or its first failure. They go to the cache, and to no output folder."""
    with _cache_for(options) as cache:
        work = _Work(cache, [Grid(cells, options)])
        work.compute(options, f"{purpose}, ")
        return [work.regrets(cell) for cell in cells]


def _out(grid: Grid) -> Path:
    return user_path(str(grid.options.out))


@contextlib.contextmanager
def _cache_for(options: Options) -> Iterator[Cache]:
    if options.cache_dir is not None:
        folder = user_path(options.cache_dir)
        require_writable("cache_dir", folder)
        yield Cache(folder)
    elif reason := why_unwritable(DEFAULT_CACHE):
        log.warning("cannot cache runs in %s (%s). Set cache_dir= to keep them.", DEFAULT_CACHE, reason)
        with tempfile.TemporaryDirectory(prefix="nsbench-") as scratch:
            yield Cache(Path(scratch))
    else:
        yield Cache(DEFAULT_CACHE)


class _Work:
    """The runs that some grids need. Cells that differ only in their labels share them."""

    def __init__(self, cache: Cache, grids: Sequence[Grid]) -> None:
        self.cache = cache
        self.cells: dict[str, Cell] = {}
        self.seeds: dict[str, dict[int, None]] = {}
        for cell in (cell for grid in grids for cell in grid.cells):
            self.cells.setdefault(cell.key, cell)
            self.seeds.setdefault(cell.key, {}).update(dict.fromkeys(cell.seeds))
        reuse = grids[0].options.cache
        self.files = {key: cache.find(key, seeds) if reuse else {} for key, seeds in self.seeds.items()}
        if not reuse:  # Or a later command would mix the old runs with the new.
            for key in self.cells:
                cache.forget(key)
        self.wanted = sum(map(len, self.seeds.values()))
        self.failures: dict[str, list[Failure]] = {key: [] for key in self.cells}
        self.first_failure = ""

    def compute(self, options: Options, purpose: str = "") -> None:
        cached = sum(map(len, self.files.values()))
        log.info(
            "%s%s runs: %s cached, %s to compute",
            purpose,
            *(f"{n:,}" for n in (self.wanted, cached, self.wanted - cached)),
        )
        if cached == self.wanted:
            return
        missing = [
            (cell, [s for s in self.seeds[key] if s not in self.files[key]])
            for key, cell in self.cells.items()
        ]
        with contextlib.ExitStack() as stack:
            workers = stack.enter_context(workers_for(options))
            tasks = plan([item for item in missing if item[1]], workers.count)
            steps, costs, runs = zip(*((t.steps, t.cell.step_cost, len(t.seeds)) for t in tasks), strict=True)
            compiling = len({task.cell.job.policy.code_digest for task in tasks})
            progress = stack.enter_context(contextlib.closing(Progress(steps, costs, runs, compiling)))
            if log.handlers and sys.stderr.isatty():  # Messages then go above the bar.
                from tqdm.contrib.logging import logging_redirect_tqdm

                stack.enter_context(logging_redirect_tqdm([log]))
            for number, outcome in stack.enter_context(contextlib.closing(workers.run(tasks, progress))):
                cell = tasks[number].cell
                for failure in outcome.failures:
                    self._report(cell, failure)
                if len(seeds := outcome.arrays.get("seed", ())):
                    about = {"env": cell.env_label, "policy": cell.policy_label}
                    path = self.cache.store(cell.key, outcome.arrays | outcome.timings, about)
                    self.files[cell.key] |= dict.fromkeys(map(int, seeds), path)
                progress.finished[number] = True

    def regrets(self, cell: Cell) -> Floats | Failure:
        if failures := self.failures[cell.key]:
            return min(failures, key=lambda failure: failure.seed)
        batches = self.cache.load(cell.key, self.files[cell.key], cell.seeds)
        return np.concatenate([arrays["totals"][:, 0] for arrays in batches])

    def store(self, grid: Grid, manifest: dict[str, Any]) -> Results | None:
        if not any(seed in self.files[cell.key] for cell in grid.cells for seed in cell.seeds):
            return None
        for cell in grid.cells:
            labels = {"env": cell.env_label, "policy": cell.policy_label}
            own = [failure for failure in self.failures[cell.key] if failure.seed in cell.seeds]
            manifest["failures"] += [labels | failure._asdict() for failure in own]
        # Results with runs missing must not replace whole ones.
        aside = (
            manifest["failures"] and grid.options.out and not grid.options.overwrite and is_whole(_out(grid))
        )
        folder = new_folder(OUTPUTS) if grid.options.out is None or aside else _out(grid)
        # Again, as another command may have got there first.
        check_destination(folder, manifest, grid.options.overwrite)
        manifest["batches"] = identify(self._files_of(grid.cells))
        traced = self._files_of(cell for cell in grid.cells if cell.job.trace)
        trace_keys = dict.fromkeys(
            key for path in traced for key in array_names(path) if key.startswith("trace_")
        )
        write_folder(folder, manifest, self._batches(grid), list(trace_keys))
        return Results(folder)

    def _files_of(self, cells: Iterable[Cell]) -> list[Path]:
        files = dict.fromkeys(self.files[cell.key].get(seed) for cell in cells for seed in cell.seeds)
        return list(filter(None, files))

    def _batches(self, grid: Grid) -> Iterator[Batch]:
        for cell in grid.cells:
            rounds = curve_rounds(cell.env.horizon, cell.job.curve_points)
            for arrays in self.cache.load(cell.key, self.files[cell.key], cell.seeds):
                yield cell.env_label, cell.policy_label, rounds, arrays

    def _report(self, cell: Cell, failure: Failure) -> None:
        self.failures[cell.key].append(failure)
        when = "" if failure.round is None else f", round {failure.round}"
        text = f"{cell.policy_label} on {cell.env_label}, seed {failure.seed}{when}: {failure.message}"
        self.first_failure = self.first_failure or text
        if len(self.failures[cell.key]) <= _FAILURES_SHOWN_PER_CELL:
            log.error("%s", text)
