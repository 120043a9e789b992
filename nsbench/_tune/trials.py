"""Tries settings that Optuna proposes.

A search depends only on its own scores, and those only on seeds. So it is the same for any number of workers
and beside any other policies, and a repeat walks through the cached runs to where it was interrupted.
"""

import functools
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench._tune.problem import Measure, Seeds, SettingRuns, TuningProblem, run_settings
from nsbench._tune.scales import Categorical, Scale

Point = dict[str, float]  # Each parameter's position on its scale.
_SAMPLER_SEED = 1000
_AT_ONCE = 4  # Settings proposed together, whatever the number of workers.
_MOST_STARTUP_TRIALS = 12
_SPARES = 2000  # Enough random points to reach every setting, where there are few.


class Trial(NamedTuple):
    point: Point
    runs: SettingRuns


def run_trials(
    problems: Sequence[TuningProblem], budget: int, seeds: Seeds, measure: Measure, start: Point | None = None
) -> list[list[Trial]]:
    """Each problem's `budget` trials, the first of them at `start` if that is given.

    No two have the same setting, so a problem with fewer settings than that has fewer trials.
    """
    proposers = {problem: Proposer(problem, budget, start) for problem in problems}
    trials: dict[TuningProblem, list[Trial]] = {problem: [] for problem in problems}
    for done in range(0, budget, _AT_ONCE):
        count = min(_AT_ONCE, budget - done)
        asked = [(problem, proposal) for problem in problems for proposal in proposers[problem].ask(count)]
        entries = [(problem, setting_at(problem, proposal.params)) for problem, proposal in asked]
        results = run_settings(entries, seeds, measure, f"trials to {done + count} of {budget}")
        for (problem, proposal), runs in zip(asked, results, strict=True):
            proposers[problem].study.tell(proposal, runs.score)
            trials[problem].append(Trial(proposal.params, runs))
    return list(trials.values())


def best_trials(trials: Sequence[Trial], count: int) -> list[Trial]:
    finished = (trial for trial in trials if not trial.runs.failure)
    return sorted(finished, key=lambda trial: trial.runs.score)[:count]


class Proposer:
    """Optuna's proposals. Where one repeats a setting, the nearest new setting takes its place."""

    def __init__(self, problem: TuningProblem, budget: int, start: Point | None) -> None:
        self.study = _new_study(budget)
        self._problem, self._distributions = problem, _distributions(problem)
        dimensions = len(problem.scales)
        spread = _latin_hypercube(_startup_trials(budget) - bool(start), dimensions)
        self._first = [start] * bool(start) + [self._point(row) for row in spread]
        spares = np.random.default_rng(_SAMPLER_SEED).random((max(_SPARES, 4 * budget), dimensions))
        self._spares = [self._point(row) for row in spares]
        self._tried: set[str] = set()

    def ask(self, count: int) -> list[Any]:
        proposals = (self._next() for _ in range(count) if self._spares)
        return [proposal for proposal in proposals if proposal]

    def _next(self) -> Any:
        from optuna.trial import TrialState

        proposal = self._ask_for(self._first.pop(0) if self._first else None)
        if self._is_new(proposal.params):
            return proposal
        self.study.tell(proposal, state=TrialState.FAIL)  # The sampler ignores a failed trial.
        target = list(map(proposal.params.get, self._problem.scales))
        self._spares.sort(key=lambda spare: -math.dist(spare.values(), target))
        while self._spares:
            if self._is_new(spare := self._spares.pop()):
                return self._ask_for(spare)
        return None

    def _ask_for(self, point: Point | None) -> Any:
        if point:
            self.study.enqueue_trial(point)
        return self.study.ask(self._distributions)

    def _is_new(self, point: Point) -> bool:
        """Only the first time that it is asked about a setting."""
        count = len(self._tried)
        self._tried.add(repr(setting_at(self._problem, point)))
        return len(self._tried) > count

    def _point(self, shares: Floats) -> Point:
        places = zip(self._problem.scales.items(), shares.tolist(), strict=True)
        return {key: _position(scale, share) for (key, scale), share in places}


def _startup_trials(budget: int) -> int:
    return max(1, min(_MOST_STARTUP_TRIALS, budget // 2))


def _new_study(budget: int) -> Any:
    import optuna  # Slow to import, and a grid does without it.

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
        sampler = optuna.samplers.TPESampler(
            seed=_SAMPLER_SEED,
            n_startup_trials=_startup_trials(budget),
            multivariate=True,
            constant_liar=True,  # Or the settings that are proposed together would be much the same.
        )
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # Or it announces each study.
    try:
        return optuna.create_study(sampler=sampler)
    finally:
        optuna.logging.set_verbosity(verbosity)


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


def setting_at(problem: TuningProblem, point: Mapping[str, float]) -> dict[str, Any]:
    return {key: scale.value(point[key]) for key, scale in problem.scales.items()}
