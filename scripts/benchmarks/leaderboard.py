"""Prints the tables of docs/evidence/leaderboard.md, and writes conf/experiment/leaderboard_tuned.yaml.

Usage: .venv/bin/python scripts/benchmarks/leaderboard.py [N_JOBS]

Each policy's results are kept in outputs/leaderboard, and made again when its settings, its ranges or the
budget change. A name keeps its runs, so code is not watched: delete a policy's file after correcting it.
"""

import dataclasses
import json
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import yaml
from scipy import stats

from nsbench._common.files import write_text
from nsbench._common.student import paired_test
from nsbench._common.types import Floats
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.grid import Cell
from nsbench._config.parse.overrides import TEMPLATES
from nsbench._engine.job import Failure
from nsbench._engine.simulate import simulate
from nsbench._tune.problem import Setting, SettingRuns, TuningProblem, run_settings
from nsbench._tune.search_report import space_in_words
from nsbench._tune.spaces import with_space
from nsbench._tune.trials import Point, best_trials, run_trials
from nsbench._usercode.recipe import digest_of

ROOT = Path(__file__).parents[2]
KEPT, EXPERIMENT = ROOT / "outputs/leaderboard", ROOT / "conf/experiment/leaderboard_tuned.yaml"

KINDS = ("stationary", "switching", "random_walk", "seasonal", "rare_clicks")
DRAWS, SEEDS = range(25), range(8)
TUNING_DRAWS, FIRST_TUNING_SEED = range(1000, 1015), 1000
ROUNDS_PER_TRIAL, MOST_RUNS = 40_000, 4
BUDGETS = {"one": (24, 3), "each": (16, 2)}  # Trials, and the finalists among them.

OURS = ("auto", "foresight")
# Two oracles, another name for fdsw_ucb_max, and a second network.
LEFT_OUT = ("best_fixed_arm", "restart_oracle", "fdsw_ucb", "uep_recency", *TEMPLATES)
# Too slow to search. One takes the setting of the same method with a quicker forecaster, and one has none.
SLOW = {"uep": "uep_smoothing", "foresight": None}

Record = dict[str, Any]


def draw_scenario(draw: int) -> tuple[str, dict[str, Any]]:
    """A random family and its parameters. Sizes and rates are uniform in their logarithm."""
    rng = np.random.default_rng(draw)

    def between(low: float, high: float) -> float:
        return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.2g}")

    kind = KINDS[draw % len(KINDS)]
    params: dict[str, Any] = {"n_arms": round(between(2, 50)), "horizon": round(between(1000, 50_000))}
    if kind == "rare_clicks":
        return kind, params | {"rate": between(0.005, 0.1), "changes": int(rng.integers(4))}
    if rng.random() < 0.5:
        params |= {"reward": "gaussian", "sigma": between(0.03, 0.5)}
    if kind == "stationary":
        return "switching", params | {"changes": 0}
    if kind == "switching":
        return kind, params | {"changes": round(between(1, 30)), "share": between(0.1, 1)}
    if kind == "random_walk":
        return kind, params | {"step": between(0.0003, 0.02)}
    return kind, params | {"period": between(0.03, 0.95), "amplitude": between(0.05, 0.4)}


def scenarios(draws: Iterable[int]) -> list[dict[str, Any]]:
    found = []
    for family, params in (draw_scenario(draw) for draw in sorted(draws, key=lambda d: d % len(KINDS))):
        label = " ".join([family, *(f"{key}={value}" for key, value in params.items() if key != "reward")])
        found.append({family: {**params, "label": label}})
    return found


def cells_of(policy: str, draws: Iterable[int]) -> list[Cell]:
    """With a trial's seeds: more on short horizons, and its own, or problems would share their luck."""
    cells = build_grid({"env": scenarios(draws), "policy": policy}, Catalog(), with_space).cells
    for number, cell in enumerate(cells):
        first = FIRST_TUNING_SEED + 3 * MOST_RUNS * number
        runs = min(max(round(ROUNDS_PER_TRIAL / cell.env.horizon), 1), MOST_RUNS)
        cells[number] = dataclasses.replace(cell, seeds=range(first, first + runs))
    return cells


def measure(cells: list[Cell], purpose: str) -> list[Floats | Failure]:
    """In this process, as the policies are what is shared among the workers."""
    outcomes = (simulate(cell.job, cell.seeds) for cell in cells)
    return [
        outcome.failures[0] if outcome.failures else outcome.arrays["totals"][:, 0] for outcome in outcomes
    ]


def further_seeds(tuning_problem: TuningProblem, cell: Cell) -> range:
    first = max(cell.seeds) + 1
    return range(first, first + 2 * len(cell.seeds))


def tuned(
    tuning_problem: TuningProblem, budget: tuple[int, int], holder: Setting, start: Point | None
) -> tuple[SettingRuns, Point | None]:
    """The lowest on further seeds, of the best trials and the holder. No margin is asked of a rival."""
    count, finalists = budget
    trials = (
        run_trials([tuning_problem], count, lambda _, cell: cell.seeds, measure, start)[0]
        if tuning_problem.scales
        else []
    )
    best = [trial for trial in best_trials(trials, finalists + 1) if trial.runs.setting != holder]
    points = [start, *(trial.point for trial in best[:finalists])]
    settings = [holder, *(trial.runs.setting for trial in best[:finalists])]
    replayed = run_settings([(tuning_problem, setting) for setting in settings], further_seeds, measure, "")
    return min(zip(replayed, points, strict=True), key=lambda pair: pair[0].score)


def reported(tuning_problem: TuningProblem, settings: dict[str, Setting]) -> Record:
    distinct = {repr(setting): (tuning_problem, setting) for setting in settings.values()}
    runs = run_settings(list(distinct.values()), lambda *_: SEEDS, measure, "")
    played = dict(zip(distinct, runs, strict=True))
    if failure := max(each.failure for each in played.values()):
        raise SystemExit(f"{tuning_problem.policy.stem} failed on {tuning_problem.envs[0]}: {failure}")
    return {column: played[repr(setting)].regrets[0].tolist() for column, setting in settings.items()}


def study(policy: str, cells: list[Cell]) -> Record:
    problems = {}
    if policy in SLOW:
        lent = record_of(SLOW[policy])["one"] if SLOW[policy] else {}
        one = {key: value for key, value in lent.items() if key in cells[0].policy_variant.space}
        for cell in cells:
            problems[cell.env_label] = reported(TuningProblem([cell]), {"defaults": {}, "one": one})
        return {"one": one, "problems": problems}
    winner, start = tuned(TuningProblem(cells_of(policy, TUNING_DRAWS)), BUDGETS["one"], {}, None)
    for tuning_problem in (TuningProblem([cell]) for cell in cells):
        own, _ = tuned(tuning_problem, BUDGETS["each"], winner.setting, start)
        columns = reported(tuning_problem, {"defaults": {}, "one": winner.setting, "each": own.setting})
        problems[tuning_problem.envs[0]] = columns | {"setting": own.setting, "tuning_regret": own.score}
    return {"one": winner.setting, "problems": problems}


def record_of(policy: str) -> Record:
    start, cells, path = time.process_time(), cells_of(policy, DRAWS), KEPT / f"{policy}.json"
    budget = [DRAWS, SEEDS, TUNING_DRAWS, ROUNDS_PER_TRIAL, MOST_RUNS, BUDGETS]
    key = digest_of([cells[0].job.policy.settings, space_in_words(TuningProblem(cells)), repr(budget)])
    if not path.exists() or json.loads(path.read_bytes())["key"] != key:
        assumed = (cells[0].job.policy.params | cells[0].job.policy.defaults).get("changes")
        lucky = [cell.env_label for cell in cells if cell.job.env.params.get("changes", "") == assumed]
        record = study(policy, cells) | {"key": key, "lucky": lucky, "told": cells[0].told}
        seconds = time.process_time() - start
        write_text(path, json.dumps(record | {"seconds": seconds}))
        print(f"{policy}: {seconds:.0f} CPU seconds", file=sys.stderr, flush=True)
    return json.loads(path.read_bytes())


def means(records: dict[str, Record], column: str) -> pd.DataFrame:
    """A row per problem, and a column for each policy that has this one."""
    return pd.DataFrame(
        {
            policy: {env: np.mean(own[column]) for env, own in record["problems"].items()}
            for policy, record in records.items()
            if all(column in own for own in record["problems"].values())
        }
    )


def picked_on_other_seeds(records: dict[str, Record], env: str) -> float:
    """For each seed in turn, the regret of the policy that is lowest on the rest."""
    problems = (record["problems"][env] for record in records.values())
    runs = np.array([own["each"] for own in problems if "each" in own])
    picks = (runs.sum(axis=1, keepdims=True) - runs).argmin(axis=0)
    return float(runs[picks, np.arange(len(SEEDS))].mean())


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n## {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")


def print_ranking(records: dict[str, Record], best: pd.Series) -> None:
    ratios = [means(records, column).div(best, axis=0) for column in ("one", "each", "defaults")]
    rows = []
    for policy in ratios[0].apply(stats.gmean).sort_values().index:
        record = records[policy]
        figures = [
            f"{stats.gmean(ratio[policy]):.2f} ({ratio[policy].max():.1f})"
            if policy in ratio
            else "not searched"
            for ratio in ratios
        ]
        if policy in SLOW:
            figures[0] += f", from `{SLOW[policy]}`" if SLOW[policy] else ", its defaults"
        if record["lucky"]:
            figures[2] += f", with the true `changes` on {len(record['lucky'])}"
        rows.append((f"`{policy}`" + f", told {record['told']}" * bool(record["told"]), *figures))
    print_table("Every policy", ["Policy", "One setting", "Tuned per problem", "Defaults"], rows)


def print_ours(ours: pd.DataFrame, references: dict[str, pd.Series]) -> None:
    rows = []
    for policy in ours:
        for name, reference in references.items():
            ratio = ours[policy] / reference
            logs = paired_test(np.log(ours[policy]), np.log(reference))
            mean = "{:.2f} [{:.2f}, {:.2f}]".format(*np.exp([logs.mean, logs.low, logs.high]))
            rows.append((f"`{policy}`", name, mean, f"{ratio.max():.1f}", (ratio < 1).sum()))
    header = ["At its defaults", "The baseline is", "Geometric mean", "Worst", "Problems won"]
    print_table("Against the best baseline tuned per problem", header, rows)


def print_problems(ours: pd.DataFrame, baselines: pd.DataFrame) -> None:
    rows = [
        (env, *(f"{mean:.1f}" for mean in ours.loc[env]), f"{rivals.min():.1f}, `{rivals.idxmin()}`")
        for env, rivals in baselines.iterrows()
    ]
    print_table("Each problem", ["Problem", *(f"`{policy}`" for policy in ours), "Best baseline"], rows)


def write_experiment(records: dict[str, Record]) -> None:
    def lines(entries: Iterable[Any]) -> str:
        flow = (yaml.safe_dump([e], default_flow_style=True, sort_keys=False, width=999) for e in entries)
        return "".join(f"  - {text.strip()[1:-1].removeprefix('{').replace('}}', '}')}\n" for text in flow)

    policies = (
        {policy: record["one"] | {"label": f"{policy}_tuned"}} if record["one"] else policy
        for policy, record in records.items()
    )
    write_text(
        EXPERIMENT,
        "# Written by scripts/benchmarks/leaderboard.py.\n"
        'description: "The leaderboard\'s policies and problems, with one setting tuned for them all"\n'
        "note: Labels that end in _tuned were tuned on other problems, and on seeds from 1000.\n"
        f"runs: {len(SEEDS)}\npolicy:\n{lines(policies)}env:\n{lines(scenarios(DRAWS))}",
    )


def publish(records: dict[str, Record]) -> None:
    rivals = {name: record for name, record in records.items() if name not in OURS}
    ours = means({name: records[name] for name in OURS if name in records}, "defaults")
    baselines = means(rivals, "each")
    picks = means(rivals, "tuning_regret").idxmin(axis=1)
    picked = pd.Series({env: baselines.loc[env, policy] for env, policy in picks.items()})
    print_ranking(records, baselines.min(axis=1))
    references = {
        "the lowest in hindsight": baselines.min(axis=1),
        "picked on the other seeds": pd.Series(
            {env: picked_on_other_seeds(rivals, env) for env in picks.index}
        ),
        "picked on tuning seeds": picked,
    }
    print_ours(ours, references)
    print_problems(ours, baselines)
    write_experiment(records)
    print(f"\nIn all, {sum(record['seconds'] for record in records.values()) / 60:.1f} CPU minutes.")


def main(n_jobs: int) -> None:
    KEPT.mkdir(parents=True, exist_ok=True)
    policies = [name for name in Catalog().files["policy"] if name not in LEFT_OUT]
    for stage in (
        [name for name in policies if name not in SLOW],
        [name for name in policies if name in SLOW],
    ):
        joblib.Parallel(n_jobs)(joblib.delayed(record_of)(name) for name in stage)
    publish({name: record_of(name) for name in policies})


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else -1)
