"""One policy on the environments that are to share a setting, and how its settings are scored."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats
from nsbench._config.compose.variants import Variant
from nsbench._config.grid import Cell
from nsbench._engine.job import Failure
from nsbench._tune.choices import untuned
from nsbench._tune.scales import Scale
from nsbench._tune.spaces import scales_of

Setting = dict[str, Any]  # Empty for the defaults.
# Gives each cell's regrets by seed, or its failure. The text says what they are for.
Measure = Callable[[list[Cell], str], Sequence[Floats | Failure]]
Seeds = Callable[["TuningProblem", Cell], Sequence[int]]
LEAST_REGRET = 1e-9  # Keeps the logarithm of a perfect result finite.


class TuningProblem:
    def __init__(self, cells: Sequence[Cell]) -> None:
        """`cells` has a cell for each environment and each swept value."""
        self._cells = cells
        self.policy = cells[0].policy_variant
        self.envs = list(dict.fromkeys(cell.env_label for cell in cells))
        self.scales: dict[str, Scale] = scales_of(cells)
        self.has_defaults = untuned(self.policy) is not None
        self.fewest_runs = min(len(cell.seeds) for cell in cells)
        self.most_runs = max(len(cell.seeds) for cell in cells)

    def variant(self, setting: Setting) -> Variant:
        return _at(self._bases(setting)[0].policy_variant, setting)

    def cells(self, setting: Setting, seeds: Seeds) -> list[Cell]:
        """One for each environment. They keep only the final regret, and warn of no setting that is tried."""
        cells = [base.with_policy(_at(base.policy_variant, setting)) for base in self._bases(setting)]
        return [
            dataclasses.replace(
                cell,
                seeds=seeds(self, cell),
                policy_warnings=(),
                job=dataclasses.replace(cell.job, curve_points=1, trace=False),
            )
            for cell in cells
        ]

    def _bases(self, setting: Setting) -> list[Cell]:
        def agrees(policy: Variant) -> bool:
            return all(setting.get(key, value) == value for key, value in policy.swept.items())

        return list({cell.env_label: cell for cell in self._cells if agrees(cell.policy_variant)}.values())


def _at(policy: Variant, setting: Setting) -> Variant:
    if not setting:
        return untuned(policy) or policy
    searched = {key: value for key, value in setting.items() if key in policy.space}
    return dataclasses.replace(policy, settings=policy.settings | searched, swept=policy.swept | searched)


def problems_of(cells: Iterable[Cell], per_env: bool) -> list[TuningProblem]:
    groups: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        if cell.policy_variant.space or cell.policy_variant.swept:
            groups.setdefault((cell.policy_variant.stem, cell.env_label * per_env), []).append(cell)
    return [TuningProblem(group) for group in groups.values()]


class SettingRuns(NamedTuple):
    """A setting's runs: an array of regrets for each environment, or else why there are none."""

    setting: Setting
    cells: list[Cell]
    regrets: list[Floats]
    failure: str = ""

    @property
    def score(self) -> float:
        """The geometric mean of the environments' mean regrets, so that each counts alike."""
        if self.failure:
            return math.inf
        return math.exp(np.mean([math.log(max(runs.mean(), LEAST_REGRET)) for runs in self.regrets]))


def run_settings(
    entries: Sequence[tuple[TuningProblem, Setting]],
    seeds: Seeds,
    measure: Measure,
    purpose: str,
) -> list[SettingRuns]:
    """All in one call of `measure`, so that workers have enough to do."""
    planned = []
    for problem, setting in entries:
        try:
            planned.append(SettingRuns(setting, problem.cells(setting, seeds), []))
        except UsageError as error:  # Values that are each allowed may not go together.
            planned.append(SettingRuns(setting, [], [], str(error)))
    outcomes = iter(measure([cell for plan in planned for cell in plan.cells], purpose))
    played = []
    for plan in planned:
        own = [next(outcomes) for _ in plan.cells]
        failure = next((outcome.message for outcome in own if isinstance(outcome, Failure)), plan.failure)
        regrets = [outcome for outcome in own if not isinstance(outcome, Failure)]
        played.append(plan._replace(regrets=regrets, failure=failure))
    return played
