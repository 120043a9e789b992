"""What an evaluation found in one setting of the environment, such as one batch size."""

import functools
import math
from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import pandas as pd

from nsbench._config.grid import Cell
from nsbench._engine.seeds import ENVIRONMENT, generator
from nsbench._evaluate.earnings import Earnings
from nsbench._evaluate.intervals import MedianInterval, median_interval
from nsbench._evaluate.ranking import Ranking
from nsbench._evaluate.segment_ranking import SegmentRanking
from nsbench._evaluate.simulation.plan import RAN, SHIP, SHIP_BY_SEGMENT, is_ab_test, is_oracle
from nsbench._evaluate.simulation.recommendation import choose, is_sure
from nsbench._evaluate.simulation.replay import ReplayResult
from nsbench._evaluate.simulation.worlds import Worlds

_ENDS = ("", "_low", "_high")
COLUMNS = (
    *("policy", "method"),
    *("uplift", "uplift_low", "uplift_high"),
    *("over_ab_test", "over_ab_test_low", "over_ab_test_high"),
    *("env", "rounds", "runs", "told", "mean_uplift", "recommended"),
    *("over_best_arm", "over_best_arm_low", "over_best_arm_high"),
)


class Findings:
    """`cells` share an environment, and `runs` has theirs.

    `is_cut_short` says that it played fewer rounds than the log has, without being asked to.
    """

    def __init__(
        self,
        cells: list[Cell],
        runs: pd.DataFrame,
        ranking: Ranking,
        is_cut_short: bool,
        segments: SegmentRanking | None = None,
        earnings: Earnings | None = None,
    ) -> None:
        self.cells, self.ranking, self.is_cut_short = cells, ranking, is_cut_short
        self.label, self.env = cells[0].env_label, cast(Worlds, cells[0].env)
        self.told = {cell.policy_label: cell.told for cell in cells} | {SHIP: "the log's best arm"}
        # Each way to ship, and whether its arms still led at the end.
        shipments, self._still_leads = {SHIP: [ranking.shipped]}, {SHIP: ranking.best_keeps_its_lead}
        if segments and segments.pays:
            shipments[SHIP_BY_SEGMENT] = [own.shipped for own in segments.chosen]
            self._still_leads[SHIP_BY_SEGMENT] = segments.keeps_its_lead
            self.told[SHIP_BY_SEGMENT] = "each segment's best arm"
        self.segments, self._earnings = segments, earnings
        self.earned = earnings.uplift if earnings else None
        self.replays: dict[str, ReplayResult] = {}

        # Shipping needs no runs, so it is measured in all the worlds.
        model = self.env.model
        baselines = [self.env.baselines(number, *shipments.values()) for number in range(model.n_worlds)]
        even_reward, even_regret, *of_shipments = np.array(baselines).T
        self.ceiling = median_interval(even_regret / even_reward)
        shipped_regrets = pd.DataFrame(dict(zip(shipments, of_shipments, strict=True)))
        self.shipped = shipped_regrets.rsub(even_regret, axis=0).div(even_reward, axis=0)

        # Pseudo-regrets are free of the noise of single rewards.
        own = runs[runs["env"] == self.label]
        regrets = own.pivot(index="seed", columns="policy", values="pseudo_regret")
        played = [model.pick(generator(seed, ENVIRONMENT)) for seed in regrets.index]
        regrets[list(shipments)] = shipped_regrets.to_numpy()[played]
        self.uplifts = regrets.rsub(even_regret[played], axis=0).div(even_reward[played], axis=0)

    @property
    def policies(self) -> list[str]:
        """Best first, with shipping among them."""
        return sorted(self.told, key=lambda policy: -self.in_each_world(policy).median())

    @property
    def ab_test(self) -> str:
        return self.best_of(cell.policy_label for cell in self.cells if is_ab_test(cell))

    @property
    def candidates(self) -> list[str]:
        """The policies that could be deployed: the A/B test, and then the others as they were listed."""
        others = (cell for cell in self.cells if not is_oracle(cell) and not is_ab_test(cell))
        return [self.ab_test, *(cell.policy_label for cell in others)]

    @functools.cached_property
    def choice(self) -> str | None:
        """A journal's own bandit may have used what no world has, such as many numbers in its context."""
        choice = self._simulated_choice()
        to_beat = self.uplift(choice).middle if choice else 0.0
        return RAN if self.earned and self.earned.low > to_beat else choice

    def _simulated_choice(self) -> str | None:
        if not self.env.model.difference.is_shown:
            return None
        options = [name for name, leads in self._still_leads.items() if leads] + self.candidates
        sure = {name: self.uplifts[name] for name in options if is_sure(self.in_each_world(name))}
        return choose(sure, *self.shipped)

    def best_of(self, policies: Iterable[str]) -> str:
        """By the mean, in which a policy pays for its bad luck."""
        return max(policies, key=lambda policy: self.uplifts[policy].mean())

    def in_each_world(self, policy: str) -> pd.Series:
        return self.shipped[policy] if policy in self.shipped else self.uplifts[policy]

    def uplift(self, policy: str) -> MedianInterval:
        """With more traffic than was played, a policy could gain anything up to the ceiling."""
        played = median_interval(self.in_each_world(policy).to_numpy())
        could_learn_more = self.is_cut_short and policy not in self.shipped
        return played._replace(high=max(played.high, self.ceiling.high)) if could_learn_more else played

    def lead(self, policy: str, other: str) -> MedianInterval:
        uplifts = self.shipped if policy != other and {policy, other} <= {*self.shipped} else self.uplifts
        return median_interval(((1 + uplifts[policy]) / (1 + uplifts[other]) - 1).to_numpy())

    def table(self) -> pd.DataFrame:
        """The rows of evaluation.csv."""
        rows = [
            self._row(policy, "simulation", self.env.horizon, len(self.in_each_world(policy)))
            | _named("uplift", self.uplift(policy))
            | _named("over_ab_test", self.lead(policy, self.ab_test))
            | _named("over_best_arm", self.lead(policy, SHIP))
            | {"mean_uplift": self.in_each_world(policy).mean(), "recommended": policy == self.choice}
            for policy in self.policies
        ]
        rows += [
            self._row(policy, "replay", replayed.kept, replayed.passes)
            | _named("uplift", replayed.uplift or [math.nan] * 3)
            for policy in self.policies
            if (replayed := self.replays.get(policy))
        ]
        rows += _observed(self._earnings, self.label, self.choice == RAN)
        return pd.DataFrame(rows, columns=COLUMNS)

    def _row(self, policy: str, method: str, rounds: int, runs: int) -> dict[str, Any]:
        counts = {"rounds": rounds, "runs": runs, "told": self.told[policy], "recommended": False}
        return {"policy": policy, "method": method, "env": self.label, **counts}


def withheld_table(cells: list[Cell], earnings: Earnings | None = None) -> pd.DataFrame:
    """The rows of evaluation.csv, with no simulated figures."""
    same = {"method": "simulation", "rounds": 0, "runs": 0, "recommended": False}
    rows = [{"policy": cell.policy_label, "env": cell.env_label, "told": cell.told, **same} for cell in cells]
    return pd.DataFrame(rows + _observed(earnings, cells[0].env_label, False), columns=COLUMNS)


def _observed(earnings: Earnings | None, env: str, recommended: bool) -> list[dict[str, Any]]:
    if not (earnings and earnings.uplift):
        return []
    row = {"policy": RAN, "method": "observed", "env": env, "rounds": earnings.choices, "runs": 1, "told": ""}
    return [row | _named("uplift", earnings.uplift) | {"recommended": recommended}]


def _named(name: str, figures: Iterable[float]) -> dict[str, float]:
    return {name + end: figure for end, figure in zip(_ENDS, figures, strict=True)}
