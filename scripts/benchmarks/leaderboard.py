"""Tunes and plays every policy for docs/evidence/leaderboard.md, and writes the leaderboard's experiments.

Usage: .venv/bin/python scripts/benchmarks/leaderboard.py [N_JOBS]

Each policy's results are kept in outputs/leaderboard. Users gate on the experiments, so once they are
released, other results need a new name.
"""

import dataclasses
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import yaml
from leaderboard_method import (
    ROOT,
    SEEDS,
    SLOW,
    Candidate,
    all_records,
    borrowed,
    columns_of,
    kept,
    measure,
    one_setting,
    selection_seeds,
    trial_seeds,
    tuning_seeds,
)
from leaderboard_tables import OURS, Record, leading_baselines, print_repeat, print_tables
from random_problems import scenarios

from nsbench._common.files import write_text
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.grid import Cell
from nsbench._tune.problem import Setting, TuningProblem, run_settings
from nsbench._tune.spaces import with_space

KEPT, EXPERIMENTS = ROOT / "outputs/leaderboard", ROOT / "conf/experiment"

DRAWS, SEARCH_DRAWS = range(100, 140), range(1000, 1020)
STAGES = (range(1100, 1125), range(1125, 1150))  # The new problems of each stage of the final selection.
FURTHER_DRAWS = range(200, 300)  # For the leaders alone.
FOR_A_CLOCK = ("auto_context", "hourly_ts")  # These problems have none.


def cells_of(policy: str, draws: Sequence[int]) -> list[Cell]:
    cells = build_grid({"env": scenarios(draws), "policy": policy}, Catalog(), with_space).cells
    return [dataclasses.replace(cell, seeds=tuning_seeds(draws[0] + n)) for n, cell in enumerate(cells)]


def tuned(policy: str) -> Candidate:
    search, *stages = (TuningProblem(cells_of(policy, draws)) for draws in (SEARCH_DRAWS, *STAGES))
    return one_setting((search, trial_seeds), [(stage, selection_seeds) for stage in stages])


def record_of(policy: str) -> Record:
    cells, lent = cells_of(policy, DRAWS), record_of(SLOW[policy])["one"] if SLOW.get(policy) else {}

    def study() -> Record:
        one = borrowed(lent, cells[0]) if policy in SLOW else tuned(policy)
        return {"one": one.setting, "problems": {cell.env_label: columns_of(cell, one) for cell in cells}}

    return kept(KEPT, cells, [DRAWS, SEARCH_DRAWS, STAGES, lent], study)


def on_further_problems(policy: str, setting: Setting) -> pd.Series:
    """Each problem has seeds of its own, below the tuning seeds, so that no luck is shared."""
    problem = TuningProblem(cells_of(policy, FURTHER_DRAWS))

    def seeds(problem: TuningProblem, cell: Cell) -> range:
        first = len(SEEDS) * (1 + problem.envs.index(cell.env_label))
        return range(first, first + len(SEEDS))

    (runs,) = run_settings([(problem, setting)], seeds, measure, "")
    return pd.Series([regrets.mean() for regrets in runs.regrets])


def write_experiment(name: str, header: dict[str, str], **groups: Iterable[Any]) -> None:
    def lines(entries: Iterable[Any]) -> str:
        flow = (yaml.safe_dump([e], default_flow_style=True, sort_keys=False, width=999) for e in entries)
        return "".join(f"  - {text.strip()[1:-1].removeprefix('{').replace('}}', '}')}\n" for text in flow)

    text = yaml.safe_dump(header | {"runs": len(SEEDS)}, sort_keys=False, width=999)
    text += "".join(f"{group}:\n{lines(entries)}" for group, entries in groups.items())
    write_text(EXPERIMENTS / f"{name}.yaml", f"# Written by scripts/benchmarks/leaderboard.py.\n{text}")


def write_experiments(records: dict[str, Record]) -> None:
    policies = (
        {policy: record["one"] | {"label": f"{policy}_tuned"}} if record["one"] else policy
        for policy, record in records.items()
    )
    header = {
        "description": "The leaderboard's policies and problems, with one setting tuned for them all",
        "note": "Labels that end in _tuned were tuned on other problems, and on seeds from 1000.",
    }
    write_experiment("leaderboard_tuned_v2", header, policy=policies, env=scenarios(DRAWS))
    header = {"description": "The problems on which the leaderboard's settings were searched for"}
    write_experiment("leaderboard_search", header, policy=["auto"], env=scenarios(SEARCH_DRAWS))


def main(n_jobs: int) -> None:
    records = all_records(record_of, n_jobs, but=FOR_A_CLOCK)
    print_tables(records, SLOW)
    start = time.process_time()
    leaders = {name: {} for name in OURS if name in records} | {
        name: records[name]["one"] for name in leading_baselines(records)
    }
    print_repeat(pd.DataFrame({name: on_further_problems(name, one) for name, one in leaders.items()}))
    write_experiments(records)
    seconds = time.process_time() - start + sum(record["seconds"] for record in records.values())
    print(f"\nIn all, {seconds / 60:.1f} CPU minutes.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else -1)
