"""Decides whether a search has found anything.

The best of many trials owes part of its lead to luck. So the best few are played again, beside the defaults,
on seeds that no trial saw, and only those runs count.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nsbench._common.errors import RunError
from nsbench._common.params import show
from nsbench._common.student import t_margin
from nsbench._config.grid import Cell
from nsbench._tune.problem import LEAST_REGRET, Measure, Setting, SettingRuns, TuningProblem, run_settings
from nsbench._tune.scales import NumericRange
from nsbench._tune.spaces import allows
from nsbench._tune.trials import Trial, best_trials

FINALISTS = 3
RISK = 0.05  # Of leaving the defaults for a setting that is no better.
_LEAST_FURTHER_SEEDS = 40
_EDGE = 0.1  # The share of a range, at each end, that counts as its edge.


class Confirmation(NamedTuple):
    problem: TuningProblem
    trials: list[Trial]
    best: Trial
    seeds: int
    # The best setting's regret over the defaults', and its upper bound. None where there are no defaults.
    ratio: float | None = None
    bound: float | None = None

    @property
    def setting(self) -> Setting:
        return self.best.runs.setting if self.bound is None or self.bound < 1 else {}

    @property
    def evidence(self) -> str:
        if self.ratio is None or self.bound is None:
            return "there are no defaults to compare it with"
        figures = f"{self.ratio:.2f} times the defaults' regret on {self.seeds} further seeds"
        if self.setting:
            return f"{figures}, and at most {self.bound:.2f}"
        rival = self.problem.variant(self.best.runs.setting).label
        return f"the defaults are kept: the best trial, {rival}, had {figures}, and up to {self.bound:.2f}"


def confirm(
    problems: Sequence[TuningProblem], searches: Sequence[list[Trial]], first_seed: int, measure: Measure
) -> list[Confirmation]:
    def seeds(problem: TuningProblem, cell: Cell) -> range:
        first = first_seed + problem.most_runs
        return range(first, first + _further_seeds(problem))

    finalists = [best_trials(trials, FINALISTS) for trials in searches]
    entries = [
        (problem, setting)
        for problem, best in zip(problems, finalists, strict=True)
        for setting in [*(trial.runs.setting for trial in best), *[{}] * problem.has_defaults]
    ]
    results = iter(run_settings(entries, seeds, measure, "confirming the best"))
    confirmations = []
    for problem, trials, best in zip(problems, searches, finalists, strict=True):
        replayed = [(trial, next(results)) for trial in best]
        defaults = next(results) if problem.has_defaults else None
        trial, played = min(replayed or [(trials[0], trials[0].runs)], key=lambda pair: pair[1].score)
        if played.failure:
            raise RunError(f"no setting of {problem.policy.stem} ran on every seed. First: {played.failure}")
        confirmation = Confirmation(problem, trials, trial, _further_seeds(problem))
        if defaults and not defaults.failure:
            ratio, bound = ratio_and_bound(played, defaults, RISK / len(best))
            confirmation = confirmation._replace(ratio=ratio, bound=bound)
        confirmations.append(confirmation)
    return confirmations


def _further_seeds(problem: TuningProblem) -> int:
    return max(_LEAST_FURTHER_SEEDS, 4 * problem.fewest_runs)


def ratio_and_bound(rival: SettingRuns, defaults: SettingRuns, risk: float) -> tuple[float, float]:
    """The ratio of two scores, and a one-sided t bound on it.

    By the delta method, the log ratio varies as the mean of each seed's relative differences. Those are
    summed within a seed first, as environments that share a seed share their noise.
    """

    def relative(played: SettingRuns) -> np.ndarray:
        return np.mean([runs / max(runs.mean(), LEAST_REGRET) for runs in played.regrets], axis=0)

    by_seed = relative(rival) - relative(defaults)
    margin = t_margin(by_seed.std(ddof=1), len(by_seed), 2 * risk)
    ratio = rival.score / defaults.score
    return ratio, ratio * math.exp(margin)


def warnings_about(confirmation: Confirmation) -> Iterator[str]:
    problem, best = confirmation.problem, confirmation.best
    who = f"{problem.policy.stem} on {', '.join(problem.envs)}"
    if failed := [trial.runs.failure for trial in confirmation.trials if trial.runs.failure]:
        yield f"{who}: {len(failed)} of {len(confirmation.trials)} trials failed. First: {failed[0]}"
    for key, scale in problem.scales.items():
        if not (confirmation.setting and isinstance(scale, NumericRange)):
            continue
        value, position = best.runs.setting[key], best.point[key]
        tried = [trial.runs.setting[key] for trial in confirmation.trials]
        is_lower = position < 0.5
        is_outermost = value == (min(tried) if is_lower else max(tried))
        beyond = scale.exact(-_EDGE if is_lower else 1 + _EDGE)
        if scale.whole:
            beyond = scale.low - 1 if is_lower else scale.high + 1
        if not allows(problem.policy, key, beyond):
            continue
        found = f"{who}: the best {key}, {show(value)}, is"
        if min(position, 1 - position) < _EDGE:
            side = "lower" if is_lower else "upper"
            yield f"{found} at the {side} edge of what was tried in {scale}. A wider range may do better."
        elif is_outermost:
            end = "lowest" if is_lower else "highest"
            yield f"{found} the {end} that was tried in {scale}. More trials or a wider range may do better."
