"""From runs to a verdict. A claim is a set of inequalities, each judged by a confidence interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from nsbench._common.student import ALPHA, t_margin

SUPPORTED, NOT_SUPPORTED, UNDECIDED = "supported", "not supported", "undecided"

# Regret is often skewed, and an interval from fewer runs than this cannot be trusted.
MIN_RUNS = 5
RESAMPLES = 4000
VERDICT_RULE = (
    "Each claim is a set of inequalities. It is supported if the confidence interval of every one lies on "
    "the claimed side, not supported if any lies wholly on the other, and otherwise undecided. A claim's "
    f"intervals hold together at {1 - ALPHA:.0%} (Bonferroni). Fewer than {MIN_RUNS} runs decide nothing."
)


@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    low: float  # NaN, like `high`, if there are too few runs.
    high: float


@dataclass(frozen=True)
class Inequality:
    estimate: Estimate
    side: Literal[">", "<"] = ">"
    threshold: float = 0.0

    @property
    def verdict(self) -> str:
        above, below = self.estimate.low > self.threshold, self.estimate.high < self.threshold
        if not (above or below):
            return UNDECIDED
        return SUPPORTED if above == (self.side == ">") else NOT_SUPPORTED

    def __str__(self) -> str:
        found = self.estimate
        interval = "" if np.isnan(found.low) else f" [{_short(found.low)}, {_short(found.high)}]"
        return f"{found.name}: {_short(found.value)}{interval}, claimed {self.side} {_short(self.threshold)}"


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    test: str
    runs: int
    inequalities: Sequence[Inequality]
    context: str = ""  # Figures that help to read the verdict, and play no part in it.

    @property
    def verdict(self) -> str:
        verdicts = {inequality.verdict for inequality in self.inequalities}
        return next(v for v in (NOT_SUPPORTED, UNDECIDED, SUPPORTED) if v in verdicts)

    @property
    def evidence(self) -> str:
        return "; ".join(filter(None, [*map(str, self.inequalities), self.context]))


def by_seed(runs: pd.DataFrame, column: str = "regret") -> pd.DataFrame:
    """A row per seed and a column per (env, policy), so that a difference of columns is paired."""
    labels = runs.astype({"env": str, "policy": str})
    return labels.pivot_table(column, index="seed", columns=["env", "policy"], sort=False)


def t_intervals(values: pd.DataFrame) -> list[Estimate]:
    """The mean of each column, from a row per seed."""
    margins = t_margin(values.std(), len(values), ALPHA / values.shape[1])
    margins *= 1 if len(values) >= MIN_RUNS else np.nan
    return [
        Estimate(str(name), mean, mean - margins[name], mean + margins[name])
        for name, mean in values.mean().items()
    ]


def bootstrap_intervals(
    values: pd.DataFrame, statistics: Callable[[pd.DataFrame], pd.DataFrame]
) -> list[Estimate]:
    """Percentile intervals over resampled seeds. `statistics` maps each row of column means to a row."""
    runs = len(values)
    # A fixed seed, so that the same runs always get the same verdict.
    counts = np.random.default_rng(0).multinomial(runs, np.full(runs, 1 / runs), RESAMPLES)
    means = np.vstack([np.ones(runs), counts]) @ values.to_numpy() / runs
    found = statistics(pd.DataFrame(means, columns=values.columns))
    tail = ALPHA / 2 / found.shape[1]
    ends = found.iloc[1:].quantile([tail, 1 - tail]) * (1 if runs >= MIN_RUNS else np.nan)
    return [Estimate(str(name), found[name].iloc[0], *ends[name]) for name in found]


def ranks_by_env(means: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """In each row of means, each policy's rank in each environment."""
    return {env: means[env].rank(axis=1, method="min") for env in means.columns.unique("env")}


def averaged_ranks(means: pd.DataFrame) -> pd.DataFrame:
    ranks = ranks_by_env(means)
    return sum(ranks.values()) / len(ranks)


def _short(number: float) -> str:
    return f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}"


def beats_everywhere(
    runs: pd.DataFrame, winner: str, loser: str, key: str, statement: str, test: str
) -> Claim:
    """That `winner` has the lower regret in every environment, by paired t tests."""
    regrets = by_seed(runs).swaplevel(axis=1)
    leads = t_intervals(regrets[loser] - regrets[winner])
    return Claim(key, statement, test, len(regrets), [Inequality(lead) for lead in leads])
