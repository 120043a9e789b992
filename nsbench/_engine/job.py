"""What the engine is asked for, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsbench._common.types import Ints
from nsbench._usercode.global_generators import GlobalGenerators
from nsbench._usercode.recipe import Recipe
from nsbench.envs.base import Environment
from nsbench.envs.custom import CustomRestless
from nsbench.envs.custom_rested import CustomRested

Arrays = dict[str, NDArray[Any]]  # Each has a row per seed.


@dataclass(frozen=True)
class Job:
    """One policy on one environment."""

    env: Recipe
    policy: Recipe
    curve_points: int = 1000
    trace: bool = False
    compiled: bool = True
    batch: int = 1
    delay: int = 0

    @property
    def built_in(self) -> bool:
        return self.env.built_in and self.policy.built_in


class Failure(NamedTuple):
    seed: int
    round: int | None
    message: str


@dataclass
class Outcome:
    """The runs that finished (`seed`, `totals`, curves, `detection`, `trace_*`), and those that did not."""

    arrays: Arrays = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    timings: Arrays = field(default_factory=dict)


def build_env(recipe: Recipe) -> Environment:
    build = recipe.builder()
    if recipe.built_in:
        return build(data=recipe.data)
    with GlobalGenerators():
        built = build(data=recipe.data)
        if isinstance(built, Environment):
            return built
        kind = CustomRested if hasattr(built, "rested_means") else CustomRestless
        return kind(built, recipe.params["horizon"])


def curve_rounds(horizon: int, points: int) -> Ints:
    """Evenly spaced rounds, counted from 1 and ending at the horizon."""
    points = min(points, horizon)
    return np.arange(1, points + 1) * horizon // points
