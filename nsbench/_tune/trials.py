"""Tries settings that Optuna proposes.

A search depends only on its own scores, and those only on seeds. So it is the same for any number of workers
and beside any other policies, and a repeat walks through the cached runs to where it was interrupted.
"""

import functools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nsbench._common.types import Floats
from nsbench._tune.problem import Measure, Played, Seeds, TuningProblem, play
from nsbench._tune.scales import Menu

Point = dict[str, float]  # Each parameter's position on its scale.
_SAMPLER_SEED = 1000
_AT_ONCE = 4  # Settings proposed together, whatever the number of workers.
_MOST_SPREAD_OUT = 12


class Trial(NamedTuple):
    point: Point
    played: Played


def search(
    problems: Sequence[TuningProblem], budget: int, seeds: Seeds, measure: Measure, start: Point | None = None
) -> list[list[Trial]]:
    """Each problem's `budget` trials, the first of them at `start` if that is given."""
    studies = {problem: _new_study(problem, budget, start) for problem in problems}
    trials: dict[TuningProblem, list[Trial]] = {problem: [] for problem in problems}
    for done in range(0, budget, _AT_ONCE):
        count = min(_AT_ONCE, budget - done)
        asked = [(c, studies[c].ask(_distributions(c))) for c in problems for _ in range(count)]
        entries = [(problem, _setting(problem, proposal.params)) for problem, proposal in asked]
        results = play(entries, seeds, measure, f"trials to {done + count} of {budget}")
        for (problem, proposal), played in zip(asked, results, strict=True):
            studies[problem].tell(proposal, played.score)
            trials[problem].append(Trial(proposal.params, played))
    return list(trials.values())


def best_trials(trials: Sequence[Trial], count: int) -> list[Trial]:
    """Of different settings, best first."""
    distinct = {repr(trial.played.setting): trial for trial in trials if not trial.played.failure}
    return sorted(distinct.values(), key=lambda trial: trial.played.score)[:count]


def _new_study(problem: TuningProblem, budget: int, start: Point | None) -> Any:
    import optuna  # Slow to import, and a grid does without it.

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    opening = max(1, min(_MOST_SPREAD_OUT, budget // 2))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
        sampler = optuna.samplers.TPESampler(
            seed=_SAMPLER_SEED,
            n_startup_trials=opening,
            multivariate=True,
            constant_liar=True,  # Or the settings that are proposed together would be much the same.
        )
    study = optuna.create_study(sampler=sampler)
    if start:
        study.enqueue_trial(start)
    for row in _spread_out(opening - bool(start), len(problem.scales)).tolist():
        places = zip(problem.scales.items(), row, strict=True)
        study.enqueue_trial(
            {key: int(p * len(s.values)) if isinstance(s, Menu) else p for (key, s), p in places}
        )
    return study


@functools.cache
def _spread_out(count: int, dimensions: int) -> Floats:
    """A Latin hypercube, as so few random points often miss much of a range."""
    from scipy.stats import qmc

    return qmc.LatinHypercube(dimensions, optimization="random-cd", seed=_SAMPLER_SEED).random(count)


def _distributions(problem: TuningProblem) -> dict[str, Any]:
    from optuna.distributions import CategoricalDistribution, FloatDistribution

    return {
        key: CategoricalDistribution(range(len(scale.values)))
        if isinstance(scale, Menu)
        else FloatDistribution(0, 1)
        for key, scale in problem.scales.items()
    }


def _setting(problem: TuningProblem, point: Mapping[str, float]) -> dict[str, Any]:
    return {key: scale.value(point[key]) for key, scale in problem.scales.items()}
