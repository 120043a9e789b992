"""Cuts a grid into tasks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nsbench._config.grid import Cell

# A task is about a second's work at most: little is lost to a fault, and little to overhead.
_COMPILED_STEPS, _INTERPRETED_STEPS = 2_000_000, 20_000
_ARMS_AT_FULL_SPEED = 20
_MAX_SEEDS, _MAX_SEEDS_TOGETHER = 500, 32
_MAX_ARMS_TOGETHER = 4_000  # Each has a replay buffer.


@dataclass(frozen=True)
class Task:
    number: int
    cell: Cell
    seeds: Sequence[int]

    @property
    def steps(self) -> int:
        return len(self.seeds) * self.cell.env.horizon

    @property
    def shares_process(self) -> bool:
        """Whether it may run beside others in one process: it releases the GIL, and changes no globals."""
        return _is_compiled(self.cell)


def plan(missing: list[tuple[Cell, list[int]]], workers: int) -> list[Task]:
    """The slow tasks that train a network come first, so that no worker is left with one at the end."""
    tasks: list[Task] = []
    for cell, seeds in sorted(missing, key=lambda item: not item[0].trains_together):
        count = math.ceil(len(seeds) / _batch_size(cell, len(seeds)))
        if not cell.trains_together:
            count = min(len(seeds), max(count, workers // len(missing)))
        for i in range(count):
            tasks.append(
                Task(len(tasks), cell, seeds[i * len(seeds) // count : (i + 1) * len(seeds) // count])
            )
    return tasks


def may_be_quick(tasks: list[Task]) -> bool:
    """Whether the work could be done before workers would have started."""
    cells = [task.cell for task in tasks]
    few_to_compile = len({cell.job.policy.code_digest for cell in cells}) <= 2
    return (
        few_to_compile and all(map(_is_compiled, cells)) and sum(task.steps for task in tasks) <= 40_000_000
    )


def _is_compiled(cell: Cell) -> bool:
    job = cell.job
    return (
        job.compiled and job.policy.built_in and job.env.built_in and not (cell.trains_together or job.trace)
    )


def _batch_size(cell: Cell, runs: int) -> int:
    if cell.trains_together:
        return max(1, min(_MAX_SEEDS_TOGETHER, _MAX_ARMS_TOGETHER // cell.env.n_arms))
    if _is_compiled(cell):
        steps = _COMPILED_STEPS * _ARMS_AT_FULL_SPEED // max(cell.env.n_arms, _ARMS_AT_FULL_SPEED)
        return max(1, min(_MAX_SEEDS, steps // cell.env.horizon))
    # A step of a user's code may take any time at all, so a task is also no more than 1% of the cell.
    return max(1, min(_MAX_SEEDS, _INTERPRETED_STEPS // cell.env.horizon, runs // 100))
