"""From runs to uplifts, their intervals, and a choice."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from nsbench._common.student import ALPHA, t_quantile
from nsbench._common.types import Floats

# With fewer, even the whole range of the worlds is not a 95% interval.
ENOUGH_WORLDS = 39


class Estimate(NamedTuple):
    middle: float
    low: float
    high: float


class Choice(NamedTuple):
    policy: str
    as_good: list[str]  # Those that it is not clearly ahead of.


@dataclass(frozen=True)
class Uplifts:
    """Each policy's uplift in each world, and that of always playing the best live arm."""

    of: pd.DataFrame
    ceiling: Floats

    def over_even_split(self, policy: str) -> Estimate:
        return estimate(self.of[policy].to_numpy())

    def lead(self, policy: str, other: str) -> Floats:
        return ((1 + self.of[policy]) / (1 + self.of[other]) - 1).to_numpy()

    def ranked(self, policies: list[str]) -> list[str]:
        """By the mean, in which a policy pays for its bad luck."""
        return list(self.of[policies].mean().sort_values(ascending=False, kind="stable").index)

    def choose(self, candidates: list[str]) -> Choice | None:
        """The best of those that clearly beat an even split. They share a 5% chance of doing so by luck."""
        tail = ALPHA / max(len(candidates), 2)
        proven = [name for name in self.ranked(candidates) if lower_bound(self.of[name].to_numpy(), tail) > 0]
        if not proven:
            return None
        others = (name for name in self.ranked(candidates) if name != proven[0])
        return Choice(
            proven[0], [name for name in others if lower_bound(self.lead(proven[0], name), tail) <= 0]
        )


def uplifts_of(regrets: pd.DataFrame, even_reward: Floats, even_regret: Floats) -> Uplifts:
    """`regrets` has a row per world. They are pseudo-regrets, free of the noise of single rewards."""
    return Uplifts(regrets.rsub(even_regret, axis=0).div(even_reward, axis=0), even_regret / even_reward)


def estimate(values: Floats) -> Estimate:
    """The median, as a thin log leaves room for a few vast gains, and a mean would show mostly those."""
    return Estimate(
        float(np.median(values)), lower_bound(values, ALPHA / 2), 0.0 - lower_bound(-values, ALPHA / 2)
    )


def lower_bound(values: Floats, tail: float) -> float:
    """What one more world falls below with a chance of `tail`, or the lowest value if that is further out."""
    n = len(values)
    bound = float(np.quantile(values, tail, method="weibull"))
    if n < ENOUGH_WORLDS:
        reach = t_quantile(n - 1, 2 * tail) * values.std(ddof=1) * np.sqrt(1 + 1 / n)
        bound = min(bound, float(values.mean() - reach))
    return bound
