"""Tunes and plays every policy for docs/evidence/real-drift.md. Results are kept in outputs/real_leaderboard.

Usage: .venv/bin/python scripts/benchmarks/real_leaderboard.py [N_JOBS]
"""

import dataclasses
import sys

import pandas as pd
from leaderboard_method import (
    ROOT,
    SLOW,
    Candidate,
    all_records,
    borrowed,
    columns_of,
    kept,
    one_setting,
    trial_seeds,
    tuning_seeds,
)
from leaderboard_tables import (
    OURS,
    Record,
    leading_baselines,
    means,
    print_best_per_problem,
    print_harm,
    print_problems,
    print_ranking,
    print_table,
    ratio,
)

from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.grid import Cell
from nsbench._tune.problem import Seeds, TuningProblem
from nsbench._tune.spaces import with_space

KEPT = ROOT / "outputs/real_leaderboard"
STAGES = slice(8, 12), slice(12, 16)  # Which of a series' tuning seeds each stage of the selection plays.
HOURLY = ["melbourne_hourly", "auckland_hourly", "parking", "house_rooms", "traffic_experts"]


def cells_of(policy: str) -> list[Cell]:
    cells = build_grid({"experiment": "real", "policy": policy}, Catalog(), with_space).cells
    return [dataclasses.replace(cell, seeds=tuning_seeds(number)) for number, cell in enumerate(cells)]


def seeds_at(places: slice) -> Seeds:
    return lambda problem, cell: cell.seeds[places]


def tuned_without(left_out: Cell, cells: list[Cell]) -> Candidate:
    others = TuningProblem([cell for cell in cells if cell is not left_out])
    return one_setting((others, trial_seeds), [(others, seeds_at(stage)) for stage in STAGES])


def record_of(policy: str) -> Record:
    cells, lent = cells_of(policy), record_of(SLOW[policy])["one"] if SLOW.get(policy) else {}

    def study() -> Record:
        settings, problems = {}, {}
        for cell in cells:
            env = cell.env_label
            one = borrowed(lent.get(env, {}), cell) if policy in SLOW else tuned_without(cell, cells)
            problems[env] = columns_of(cell, one)
            if one.setting:
                settings[env] = one.setting
        return {"one": settings, "problems": problems}

    return kept(KEPT, cells, [STAGES, lent], study)


def print_by_clock(records: dict[str, Record], ours: pd.DataFrame) -> None:
    rivals = means(records, "one")[list(dict.fromkeys([*leading_baselines(records), "hourly_ts"]))]
    shown, reference = pd.concat([ours.drop(columns="auto_context"), rivals], axis=1), ours["auto_context"]
    kinds = {"The five by the hour": HOURLY, "The four by the day or week": shown.index.drop(HOURLY)}
    rows = [
        (f"`{policy}`", *(ratio(regrets[envs], reference[envs]) for envs in kinds.values()))
        for policy, regrets in shown.items()
    ]
    print_table("By kind of series", ["Policy", *kinds], rows)


def main(n_jobs: int) -> None:
    records = all_records(record_of, n_jobs)
    ours = means({name: records[name] for name in OURS}, "defaults")
    rivals = {name: record for name, record in records.items() if name not in OURS}
    print_ranking(records, SLOW, ours["auto_context"])
    print_harm(records)
    print_by_clock(records, ours)
    print_best_per_problem(rivals, ours["auto_context"])
    print_problems(ours.assign(hourly_ts=means(records, "one")["hourly_ts"]), means(rivals, "each"))
    print(f"\nIn all, {sum(record['seconds'] for record in records.values()) / 60:.1f} CPU minutes.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else -1)
