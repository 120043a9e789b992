"""Tunes and plays every policy for docs/evidence/leaderboard.md, and writes the leaderboard's experiments.

Usage: .venv/bin/python scripts/benchmarks/leaderboard.py [N_JOBS]

Each policy's results are kept in outputs/leaderboard, and made again when its settings, its ranges or the
budget change. A name keeps its runs, so code is not watched: delete a policy's file after correcting it.
Users gate on the experiments, so once they are released, other results need a new name.
"""

import dataclasses
import json
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import pandas as pd
import yaml
from leaderboard_tables import OURS, Record, leading_baselines, print_repeat, print_tables
from random_problems import scenarios
from scipy.stats import gmean

from nsbench._common.files import write_text
from nsbench._common.types import Floats
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.grid import Cell
from nsbench._config.parse.overrides import TEMPLATES
from nsbench._engine.job import Failure
from nsbench._engine.simulate import simulate
from nsbench._tune.problem import Setting, TuningProblem, run_settings
from nsbench._tune.search_report import space_in_words
from nsbench._tune.spaces import with_space
from nsbench._tune.trials import Point, best_trials, run_trials
from nsbench._usercode.recipe import digest_of

ROOT = Path(__file__).parents[2]
KEPT, EXPERIMENTS = ROOT / "outputs/leaderboard", ROOT / "conf/experiment"

DRAWS, SEEDS = range(100, 140), range(8)
FURTHER_DRAWS = range(200, 300)  # For the leaders alone.
SEARCH_DRAWS, FIRST_TUNING_SEED = range(1000, 1020), 1000
# A trial plays about this many rounds of a problem, in 2 to 8 runs.
ROUNDS_PER_TRIAL, FEWEST_RUNS = 30_000, 2
TRIALS, TRIALS_PER_PROBLEM, FINALISTS_PER_PROBLEM = 60, 20, 2
# The stages of the final selection: how many trials are still in it, and the new problems that they play.
STAGES = ((6, range(1100, 1125)), (2, range(1125, 1150)))

# Two oracles, another name for fdsw_ucb_max, and a second network.
LEFT_OUT = ("best_fixed_arm", "restart_oracle", "fdsw_ucb", "uep_recency", *TEMPLATES)
# Too slow to search. One takes the setting of the same method with a quicker forecaster, and one has none.
SLOW = {"uep": "uep_smoothing", "foresight": None}


class Candidate(NamedTuple):
    setting: Setting
    point: Point | None  # Where it lies in the ranges. The defaults may lie nowhere.


DEFAULTS = Candidate({}, None)


def cells_of(policy: str, draws: Sequence[int]) -> list[Cell]:
    """Each has its own tuning seeds, or the problems would share their luck."""
    cells = build_grid({"env": scenarios(draws), "policy": policy}, Catalog(), with_space).cells
    block = 2 * len(SEEDS)
    firsts = (FIRST_TUNING_SEED + block * (draws[0] + number) for number in range(len(cells)))
    return [
        dataclasses.replace(cell, seeds=range(first, first + block))
        for cell, first in zip(cells, firsts, strict=True)
    ]


def trial_seeds(problem: TuningProblem, cell: Cell) -> Sequence[int]:
    return cell.seeds[: min(max(round(ROUNDS_PER_TRIAL / cell.env.horizon), FEWEST_RUNS), len(SEEDS))]


def selection_seeds(problem: TuningProblem, cell: Cell) -> Sequence[int]:
    """As many as are reported. A mean of fewer seldom holds the run that sticks to a wrong arm."""
    return cell.seeds[len(SEEDS) :]


def measure(cells: list[Cell], purpose: str) -> list[Floats | Failure]:
    """In this process, as the policies are what is shared among the workers."""
    outcomes = (simulate(cell.job, cell.seeds) for cell in cells)
    return [
        outcome.failures[0] if outcome.failures else outcome.arrays["totals"][:, 0] for outcome in outcomes
    ]


def searched(problem: TuningProblem, budget: int, count: int, start: Point | None = None) -> list[Candidate]:
    trials = run_trials([problem], budget, trial_seeds, measure, start)[0] if problem.scales else []
    return [Candidate(trial.runs.setting, trial.point) for trial in best_trials(trials, count)]


def scores(problem: TuningProblem, candidates: list[Candidate]) -> list[float]:
    entries = [(problem, candidate.setting) for candidate in candidates]
    return [runs.score for runs in run_settings(entries, selection_seeds, measure, "")]


def one_setting(policy: str) -> Candidate:
    """Successive halving on problems that the search never saw. The defaults stay in it to the end."""
    field = [DEFAULTS, *searched(TuningProblem(cells_of(policy, SEARCH_DRAWS)), TRIALS, STAGES[0][0])]
    earned: list[list[float]] = [[] for _ in field]
    ranked = list(range(len(field)))
    for count, draws in STAGES:
        ranked = [0, *[place for place in ranked if place][:count]]
        problem = TuningProblem(cells_of(policy, draws))
        for place, score in zip(ranked, scores(problem, [field[place] for place in ranked]), strict=True):
            earned[place].append(score)
        ranked.sort(key=lambda place: gmean(earned[place]))
    return field[ranked[0]]


def own_setting(problem: TuningProblem, one: Candidate) -> tuple[float, Setting]:
    """The lowest on further seeds, of the defaults, the one setting and the best trials, with its regret."""
    found = searched(problem, TRIALS_PER_PROBLEM, FINALISTS_PER_PROBLEM, one.point)
    field = list({repr(candidate.setting): candidate for candidate in [one, DEFAULTS, *found]}.values())
    settings = (candidate.setting for candidate in field)
    return min(zip(scores(problem, field), settings, strict=True), key=lambda pair: pair[0])


def reported(problem: TuningProblem, settings: dict[str, Setting]) -> Record:
    distinct = {repr(setting): (problem, setting) for setting in settings.values()}
    runs = run_settings(list(distinct.values()), lambda *_: SEEDS, measure, "")
    played = dict(zip(distinct, runs, strict=True))
    if failure := max(each.failure for each in played.values()):
        raise SystemExit(f"{problem.policy.stem} failed on {problem.envs[0]}: {failure}")
    return {column: played[repr(setting)].regrets[0].tolist() for column, setting in settings.items()}


def study(policy: str, cells: list[Cell], lent: Setting) -> Record:
    problems = {}
    if policy in SLOW:
        setting = {key: value for key, value in lent.items() if key in cells[0].policy_variant.space}
        for cell in cells:
            problems[cell.env_label] = reported(TuningProblem([cell]), {"defaults": {}, "one": setting})
        return {"one": setting, "problems": problems}
    one = one_setting(policy)
    for problem in (TuningProblem([cell]) for cell in cells):
        regret, setting = own_setting(problem, one)
        columns = reported(problem, {"defaults": {}, "one": one.setting, "each": setting})
        problems[problem.envs[0]] = columns | {"setting": setting, "tuning_regret": regret}
    return {"one": one.setting, "problems": problems}


def record_of(policy: str) -> Record:
    start, cells, path = time.process_time(), cells_of(policy, DRAWS), KEPT / f"{policy}.json"
    budget = [DRAWS, SEEDS, SEARCH_DRAWS, ROUNDS_PER_TRIAL, FEWEST_RUNS, TRIALS, STAGES]
    budget += [TRIALS_PER_PROBLEM, FINALISTS_PER_PROBLEM]
    lent = record_of(SLOW[policy])["one"] if SLOW.get(policy) else {}
    key = digest_of([cells[0].job.policy.settings, space_in_words(TuningProblem(cells)), repr(budget), lent])
    if not path.exists() or json.loads(path.read_bytes())["key"] != key:
        assumed = (cells[0].job.policy.params | cells[0].job.policy.defaults).get("changes")
        lucky = [cell.env_label for cell in cells if cell.job.env.params.get("changes", "") == assumed]
        record = study(policy, cells, lent) | {"key": key, "lucky": lucky, "told": cells[0].told}
        seconds = time.process_time() - start
        write_text(path, json.dumps(record | {"seconds": seconds}))
        print(f"{policy}: {seconds:.0f} CPU seconds", file=sys.stderr, flush=True)
    return json.loads(path.read_bytes())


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
    KEPT.mkdir(parents=True, exist_ok=True)
    policies = [name for name in Catalog().files["policy"] if name not in LEFT_OUT]
    for is_slow in (False, True):
        stage = (name for name in policies if (name in SLOW) == is_slow)
        joblib.Parallel(n_jobs)(joblib.delayed(record_of)(name) for name in stage)
    records = {name: record_of(name) for name in policies}
    print_tables(records, SLOW)
    start = time.process_time()
    leaders = {name: {} for name in OURS} | {
        name: records[name]["one"] for name in leading_baselines(records)
    }
    print_repeat(pd.DataFrame({name: on_further_problems(name, one) for name, one in leaders.items()}))
    write_experiments(records)
    seconds = time.process_time() - start + sum(record["seconds"] for record in records.values())
    print(f"\nIn all, {seconds / 60:.1f} CPU minutes.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else -1)
