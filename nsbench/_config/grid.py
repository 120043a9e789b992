"""A grid and its cells, as the runner takes them."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from nsbench._config.compose.prior_knowledge import PriorKnowledge
from nsbench._config.compose.variants import Variant
from nsbench._config.parse.options import Options
from nsbench._engine.cache_key import cache_key
from nsbench._engine.job import Job
from nsbench.envs.base import Environment


@dataclass(frozen=True)
class Cell:
    env_variant: Variant
    policy_variant: Variant
    job: Job
    seeds: Sequence[int]
    env: Environment
    knowledge: PriorKnowledge
    policy_warnings: tuple[str, ...]
    compiles: bool  # Whether its policy does.
    observes: bool
    step_cost: float  # Rough nanoseconds a round, by which work is cut up and progress is weighed.
    _remake: Callable[[Variant], "Cell"]

    @property
    def env_label(self) -> str:
        return self.env_variant.label

    @property
    def policy_label(self) -> str:
        return self.policy_variant.label

    @property
    def told(self) -> str:
        return self.knowledge.in_words

    @property
    def env_warnings(self) -> list[str]:
        """The papers' datasets are benchmarks, and nobody's own problem."""
        recipe = self.job.env
        return (
            []
            if recipe.name != "pools" and str(recipe.params.get("path")).startswith("bundled:")
            else _warnings_of(self.env)
        )

    def with_policy(self, variant: Variant) -> "Cell":
        """The same environment and seeds under other settings, with no new composition."""
        return dataclasses.replace(self._remake(variant), seeds=self.seeds)

    @functools.cached_property
    def key(self) -> str:
        return cache_key(self.job)


@dataclass(frozen=True)
class Grid:
    cells: list[Cell]
    options: Options
    experiment: str | None = None
    note: str = ""  # The experiment's word on where its settings come from.
    is_built_in: bool = False  # Whether that experiment is one of nsbench's own.
    request: str | None = None  # A digest of what was asked for, where a search found the cells.

    def with_options(self, **changes: Any) -> "Grid":
        return dataclasses.replace(self, options=dataclasses.replace(self.options, **changes))


@functools.lru_cache(maxsize=64)
def _warnings_of(env: Environment) -> list[str]:
    return env.warnings()
