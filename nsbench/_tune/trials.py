"""Tries settings that Optuna proposes.

A search depends only on its own scores, and those only on seeds. So it is the same for any number of workers
and beside any other policies, and a repeat walks through the cached runs to where it was interrupted.
"""

import functools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nsbench._common.types import Floats
from nsbench._tune.problem import Measure, Seeds, SettingRuns, TuningProblem, run_settings
from nsbench._tune.scales import Categorical, Scale

Point = dict[str, float]  # Each parameter's position on its scale.
_SAMPLER_SEED = 1000
_AT_ONCE = 4  # Settings proposed together, whatever the number of workers.
_MOST_STARTUP_TRIALS = 12


class Trial(NamedTuple):
    point: Point
    runs: SettingRuns


def run_trials(
    problems: Sequence[TuningProblem], budget: int, seeds: Seeds, measure: Measure, start: Point | None = None
) -> list[list[Trial]]:
    """Each problem's `budget` trials, the first of them at `start` if that is given."""
    studies = {problem: _new_study(problem, budget, start) for problem in problems}
    trials: dict[TuningProblem, list[Trial]] = {problem: [] for problem in problems}
    for done in range(0, budget, _AT_ONCE):
        count = min(_AT_ONCE, budget - done)
        asked = [
            (problem, studies[problem].ask(_distributions(problem)))
            for problem in problems
            for _ in range(count)
        ]
        entries = [(problem, _setting(problem, proposal.params)) for problem, proposal in asked]
        results = run_settings(entries, seeds, measure, f"trials to {done + count} of {budget}")
        for (problem, proposal), runs in zip(asked, results, strict=True):
            studies[problem].tell(proposal, runs.score)
            trials[problem].append(Trial(proposal.params, runs))
    return list(trials.values())


def best_trials(trials: Sequence[Trial], count: int) -> list[Trial]:
    """Of different settings, best first."""
    distinct = {repr(trial.runs.setting): trial for trial in trials if not trial.runs.failure}
    return sorted(distinct.values(), key=lambda trial: trial.runs.score)[:count]


def _new_study(problem: TuningProblem, budget: int, start: Point | None) -> Any:
    import optuna  # Slow to import, and a grid does without it.

    startup = max(1, min(_MOST_STARTUP_TRIALS, budget // 2))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
        sampler = optuna.samplers.TPESampler(
            seed=_SAMPLER_SEED,
            n_startup_trials=startup,
            multivariate=True,
            constant_liar=True,  # Or the settings that are proposed together would be much the same.
        )
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # Or it announces each study.
    try:
        study = optuna.create_study(sampler=sampler)
    finally:
        optuna.logging.set_verbosity(verbosity)
    if start:
        study.enqueue_trial(start)
    for row in _latin_hypercube(startup - bool(start), len(problem.scales)).tolist():
        places = zip(problem.scales.items(), row, strict=True)
        study.enqueue_trial({key: _position(scale, share) for (key, scale), share in places})
    return study


def _position(scale: Scale, share: float) -> float:
    return int(share * len(scale.values)) if isinstance(scale, Categorical) else share


@functools.cache
def _latin_hypercube(count: int, dimensions: int) -> Floats:
    """For the first trials, as so few random points often miss much of a range."""
    from scipy.stats import qmc

    return qmc.LatinHypercube(dimensions, optimization="random-cd", seed=_SAMPLER_SEED).random(count)


def _distributions(problem: TuningProblem) -> dict[str, Any]:
    from optuna.distributions import CategoricalDistribution, FloatDistribution

    return {
        key: CategoricalDistribution(range(len(scale.values)))
        if isinstance(scale, Categorical)
        else FloatDistribution(0, 1)
        for key, scale in problem.scales.items()
    }


def _setting(problem: TuningProblem, point: Mapping[str, float]) -> dict[str, Any]:
    return {key: scale.value(point[key]) for key, scale in problem.scales.items()}
