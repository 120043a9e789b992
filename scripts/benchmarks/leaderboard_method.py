"""How both leaderboards tune a policy and keep its results.

A policy's results are made again when its settings, its ranges or the budget change. A name keeps its runs,
so code is not watched: delete a policy's file after correcting it.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from leaderboard_tables import Record
from scipy.stats import gmean

from nsbench._common.files import write_text
from nsbench._common.types import Floats
from nsbench._config.catalog import Catalog
from nsbench._config.grid import Cell
from nsbench._config.parse.overrides import TEMPLATES
from nsbench._engine.job import Failure
from nsbench._engine.simulate import simulate
from nsbench._tune.problem import Seeds, Setting, TuningProblem, run_settings
from nsbench._tune.search_report import space_in_words
from nsbench._tune.trials import Point, best_trials, run_trials
from nsbench._usercode.recipe import digest_of

ROOT = Path(__file__).parents[2]
SEEDS, FIRST_TUNING_SEED = range(8), 1000
# A trial plays about this many rounds of a problem, in 2 to 8 runs.
ROUNDS_PER_TRIAL, FEWEST_RUNS = 30_000, 2
TRIALS, TRIALS_PER_PROBLEM, FINALISTS_PER_PROBLEM = 60, 20, 2
FINALISTS = (6, 2)  # The trials that are still in each stage of the final selection.
BUDGET = (SEEDS, ROUNDS_PER_TRIAL, FEWEST_RUNS, TRIALS, TRIALS_PER_PROBLEM, FINALISTS_PER_PROBLEM, FINALISTS)

LINEAR = ("d_lin_ucb", "weighted_lin_ucb", "sw_lin_ucb", "restart_lin_ucb", "d_lin_ts", "lin_ucb", "lin_ts")
# Two oracles, another name for fdsw_ucb_max, a second network, and those for rested arms or for contexts.
LEFT_OUT = ("best_fixed_arm", "restart_oracle", "fdsw_ucb", "uep_recency", "r_ed_ucb", *LINEAR, *TEMPLATES)
# Too slow to search. One takes the setting of the same method with a quicker forecaster.
SLOW = {"uep": "uep_smoothing", "foresight": None, "auto_context": None}


class Candidate(NamedTuple):
    setting: Setting
    point: Point | None  # Where it lies in the ranges. The defaults may lie nowhere.


DEFAULTS = Candidate({}, None)
_measured: dict[tuple[str, tuple[int, ...]], Floats | Failure] = {}


def tuning_seeds(problem_number: int) -> range:
    """Each problem has its own, or they would share their luck."""
    first = FIRST_TUNING_SEED + 2 * len(SEEDS) * problem_number
    return range(first, first + 2 * len(SEEDS))


def trial_seeds(problem: TuningProblem, cell: Cell) -> Sequence[int]:
    return cell.seeds[: min(max(round(ROUNDS_PER_TRIAL / cell.env.horizon), FEWEST_RUNS), len(SEEDS))]


def selection_seeds(problem: TuningProblem, cell: Cell) -> Sequence[int]:
    """As many as are reported. A mean of fewer seldom holds the run that sticks to a wrong arm."""
    return cell.seeds[len(SEEDS) :]


def measure(cells: list[Cell], purpose: str) -> list[Floats | Failure]:
    """In this process, as the policies are what is shared among the workers."""
    keys = [(cell.key, tuple(cell.seeds)) for cell in cells]
    for key, cell in zip(keys, cells, strict=True):
        if key not in _measured:
            outcome = simulate(cell.job, cell.seeds)
            _measured[key] = (
                outcome.failures[0] if outcome.failures else np.array(outcome.arrays["totals"][:, 0])
            )
    return [_measured[key] for key in keys]


def searched(
    problem: TuningProblem, budget: int, count: int, seeds: Seeds, start: Point | None = None
) -> list[Candidate]:
    trials = run_trials([problem], budget, seeds, measure, start)[0] if problem.scales else []
    return [Candidate(trial.runs.setting, trial.point) for trial in best_trials(trials, count)]


def scores(problem: TuningProblem, seeds: Seeds, candidates: list[Candidate]) -> list[float]:
    entries = [(problem, candidate.setting) for candidate in candidates]
    return [runs.score for runs in run_settings(entries, seeds, measure, "")]


def one_setting(
    search: tuple[TuningProblem, Seeds], stages: Iterable[tuple[TuningProblem, Seeds]]
) -> Candidate:
    """Successive halving on runs that the search never saw. The defaults stay in it to the end."""
    field = [DEFAULTS, *searched(search[0], TRIALS, FINALISTS[0], search[1])]
    earned: list[list[float]] = [[] for _ in field]
    ranked = list(range(len(field)))
    for count, stage in zip(FINALISTS, stages, strict=True):
        ranked = [0, *[place for place in ranked if place][:count]]
        for place, score in zip(ranked, scores(*stage, [field[place] for place in ranked]), strict=True):
            earned[place].append(score)
        ranked.sort(key=lambda place: gmean(earned[place]))
    return field[ranked[0]]


def own_setting(
    problem: TuningProblem, one: Candidate, trials: int = TRIALS_PER_PROBLEM
) -> tuple[float, Setting]:
    """The lowest on further seeds, of the defaults, the one setting and the best trials, with its regret."""
    found = searched(problem, trials, FINALISTS_PER_PROBLEM, trial_seeds, one.point)
    field = list({repr(candidate.setting): candidate for candidate in [one, DEFAULTS, *found]}.values())
    settings = (candidate.setting for candidate in field)
    return min(zip(scores(problem, selection_seeds, field), settings, strict=True), key=lambda pair: pair[0])


def reported(problem: TuningProblem, settings: dict[str, Setting]) -> Record:
    runs = run_settings([(problem, setting) for setting in settings.values()], lambda *_: SEEDS, measure, "")
    if failure := max(each.failure for each in runs):
        raise SystemExit(f"{problem.policy.stem} failed on {problem.envs[0]}: {failure}")
    return {column: each.regrets[0].tolist() for column, each in zip(settings, runs, strict=True)}


def columns_of(cell: Cell, one: Candidate) -> Record:
    """The regrets on one problem, at the defaults, at the one setting and at a setting of its own."""
    problem = TuningProblem([cell])
    if cell.policy_variant.stem in SLOW:
        return reported(problem, {"defaults": {}, "one": one.setting})
    regret, setting = own_setting(problem, one)
    columns = reported(problem, {"defaults": {}, "one": one.setting, "each": setting})
    return columns | {"setting": setting, "tuning_regret": regret}


def borrowed(lent: Setting, cell: Cell) -> Candidate:
    return Candidate({key: value for key, value in lent.items() if key in cell.policy_variant.space}, None)


def kept(folder: Path, cells: list[Cell], inputs: Any, study: Callable[[], Record]) -> Record:
    """`inputs` are whatever else the study depends on."""
    start, policy, name = time.process_time(), cells[0].job.policy, cells[0].policy_variant.stem
    key = digest_of([policy.settings, space_in_words(TuningProblem(cells)), repr([BUDGET, inputs])])
    path = folder / f"{name}.json"
    if not path.exists() or json.loads(path.read_bytes())["key"] != key:
        assumed = (policy.params | policy.defaults).get("changes")
        lucky = [cell.env_label for cell in cells if cell.job.env.params.get("changes", "") == assumed]
        record = study() | {"key": key, "lucky": lucky, "told": cells[0].told}
        seconds = time.process_time() - start
        folder.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps(record | {"seconds": seconds}))
        print(f"{name}: {seconds:.0f} CPU seconds", file=sys.stderr, flush=True)
    return json.loads(path.read_bytes())


def all_records(
    record_of: Callable[[str], Record], n_jobs: int, but: Sequence[str] = ()
) -> dict[str, Record]:
    policies = [name for name in Catalog().files["policy"] if name not in (*LEFT_OUT, *but)]
    for is_slow in (False, True):
        stage = (name for name in policies if (name in SLOW) == is_slow)
        joblib.Parallel(n_jobs)(joblib.delayed(record_of)(name) for name in stage)
    return {name: record_of(name) for name in policies}
