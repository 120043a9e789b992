"""What an evaluation found in one setting of the environment, such as one batch size."""

import math
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd

from nsbench._commands.evaluate.plan import is_ab_test, is_oracle
from nsbench._commands.evaluate.replay import Replayed
from nsbench._commands.evaluate.uplift import Choice, Estimate, Uplifts, estimate, uplifts_of
from nsbench._commands.evaluate.worlds import Worlds
from nsbench._config.grid import Cell
from nsbench._engine.seeds import ENVIRONMENT, generator

_UNKNOWN = Estimate(math.nan, math.nan, math.nan)


@dataclass
class Findings:
    cells: list[Cell]
    uplifts: Uplifts
    is_cut_short: bool  # Whether it played fewer rounds than the log has, without being asked to.
    replays: dict[str, Replayed] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.cells[0].env_label

    @property
    def env(self) -> Worlds:
        return cast(Worlds, self.cells[0].env)

    @property
    def policies(self) -> list[str]:
        """Best first."""
        return sorted(self.uplifts.of, key=lambda policy: -self.uplifts.of[policy].median())

    @property
    def ab_test(self) -> str:
        return self.uplifts.ranked([cell.policy_label for cell in self.cells if is_ab_test(cell)])[0]

    @property
    def choice(self) -> Choice | None:
        return self.uplifts.choose([cell.policy_label for cell in self.cells if not is_oracle(cell)])

    @property
    def ceiling(self) -> Estimate:
        return estimate(self.uplifts.ceiling)

    def uplift(self, policy: str) -> Estimate:
        """With more traffic than was played, a policy could gain anything up to the ceiling."""
        played = self.uplifts.over_even_split(policy)
        return played._replace(high=max(played.high, self.ceiling.high)) if self.is_cut_short else played

    def over_ab_test(self, policy: str) -> Estimate:
        return estimate(self.uplifts.lead(policy, self.ab_test))

    def table(self) -> pd.DataFrame:
        """The rows of evaluation.csv."""
        choice, told = self.choice, {cell.policy_label: cell.told for cell in self.cells}
        rows = [
            self._row(policy, "simulation", self.uplift(policy), self.over_ab_test(policy))
            | {"rounds": self.env.horizon, "runs": len(self.uplifts.of), "told": told[policy]}
            | {"mean_uplift": self.uplifts.of[policy].mean()}
            | {"recommended": choice is not None and choice.policy == policy}
            for policy in self.policies
        ]
        rows += [
            self._row(policy, "replay", replayed.uplift or _UNKNOWN, _UNKNOWN)
            | {"rounds": replayed.kept, "runs": replayed.passes, "told": told[policy], "recommended": False}
            for policy in self.policies
            if (replayed := self.replays.get(policy))
        ]
        return pd.DataFrame(rows)

    def _row(self, policy: str, method: str, uplift: Estimate, over_ab_test: Estimate) -> dict[str, Any]:
        names = (f"{name}{end}" for name in ("uplift", "over_ab_test") for end in ("", "_low", "_high"))
        figures = dict(zip(names, (*uplift, *over_ab_test), strict=True))
        return {"policy": policy, "method": method, **figures, "env": self.label}


def findings_of(cells: list[Cell], runs: pd.DataFrame, is_cut_short: bool) -> Findings:
    """`cells` share an environment, and `runs` has theirs."""
    env = cast(Worlds, cells[0].env)
    regrets = runs[runs["env"] == cells[0].env_label].pivot(
        index="seed", columns="policy", values="pseudo_regret"
    )
    worlds = (env.model.draw(generator(seed, ENVIRONMENT)) for seed in regrets.index)
    even_reward, even_regret = np.array([env.yardsticks(world) for world in worlds]).T
    return Findings(cells, uplifts_of(regrets, even_reward, even_regret), is_cut_short)
