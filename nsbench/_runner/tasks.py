"""Cuts a grid into tasks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nsbench._config.grid import Cell

# Little is lost to a fault, and little to overhead.
_TASK_SECONDS, _MAX_SEEDS = 0.3, 500
_QUICK_SECONDS = 4


@dataclass(frozen=True)
class Task:
    number: int
    cell: Cell
    seeds: Sequence[int]

    @property
    def steps(self) -> int:
        return len(self.seeds) * self.cell.env.horizon

    @property
    def seconds(self) -> float:
        return self.steps * self.cell.step_cost / 1e9

    @property
    def shares_process(self) -> bool:
        """Whether it may run beside others in one process: it releases the GIL, and changes no globals."""
        return _is_built_in_and_compiled(self.cell)


def plan(missing: list[tuple[Cell, list[int]]], workers: int) -> list[Task]:
    """Each policy's first task goes ahead, so that workers compile different policies and share the code.

    The costliest come next, so that no worker is left with a long one at the end.
    """
    batches = []
    for cell, seeds in sorted(missing, key=lambda item: -item[0].step_cost * item[0].env.horizon):
        count = min(
            len(seeds), max(math.ceil(len(seeds) / _batch_size(cell, len(seeds))), workers // len(missing))
        )
        batches += [
            (cell, seeds[i * len(seeds) // count : (i + 1) * len(seeds) // count]) for i in range(count)
        ]
    firsts: dict[str, int] = {}
    for place, (cell, _) in enumerate(batches):
        firsts.setdefault(cell.job.policy.code_digest, place)
    order = dict.fromkeys([*firsts.values(), *range(len(batches))])
    return [Task(number, *batches[place]) for number, place in enumerate(order)]


def may_be_quick(tasks: list[Task]) -> bool:
    """Whether the work could be done before workers would have started."""
    cells = [task.cell for task in tasks]
    few_to_compile = len({cell.job.policy.code_digest for cell in cells}) <= 2
    is_short = sum(task.seconds for task in tasks) <= _QUICK_SECONDS
    return few_to_compile and is_short and all(map(_is_built_in_and_compiled, cells))


def _is_built_in_and_compiled(cell: Cell) -> bool:
    return cell.compiles and cell.job.built_in


def _batch_size(cell: Cell, runs: int) -> int:
    size = min(_MAX_SEEDS, int(_TASK_SECONDS * 1e9 / (cell.step_cost * cell.env.horizon)))
    # A step of a user's code may take any time at all, so a task is also no more than 1% of the cell.
    return max(1, size if _is_built_in_and_compiled(cell) else min(size, runs // 100))
