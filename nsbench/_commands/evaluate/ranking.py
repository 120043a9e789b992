"""Which arm is best, by how much, and how surely."""

import numpy as np
import pandas as pd

from nsbench._commands.evaluate.events import ratio
from nsbench._commands.evaluate.intervals import Estimate, estimate
from nsbench._commands.evaluate.model import Model
from nsbench._common.types import Floats, Ints, Mask

COLUMNS = ("arm", "rate", "rate_low", "rate_high", "chance_best")
_RECENT = 0.1  # Of the traffic.
_TIED = 1e-6


class Ranking:
    """An arm's rate is what it would have had on all the traffic, had it done as it did while it was live."""

    def __init__(self, model: Model) -> None:
        self.arms, (traffic, _, live, *_) = model.arms, model.timeline
        is_recent = traffic.cumsum() > (1 - _RECENT) * traffic.sum()
        whole, recent = [], np.zeros(len(self.arms))
        for world in map(model.world, range(model.n_worlds)):
            whole.append(_on_the_same_traffic(world.means, world.trend, traffic, live))
            recent += _on_the_same_traffic(world.means, world.trend, traffic * is_recent, live)
        self.rates = np.array(whole)  # [world, arm]
        self.best_first: Ints = np.argsort(-self.rates.mean(axis=0), kind="stable")
        self.best, self.second = map(int, self.best_first[:2])
        # Nobody can plan on a stand-in that itself comes and goes.
        stand_ins = [int(arm) for arm in self.best_first if live[:, arm].all()]
        self.shipped = [self.best, *stand_ins[:1]]
        is_top = self.rates >= self.rates.max(axis=1, keepdims=True) * (1 - _TIED)
        self.chance_best: Floats = (is_top / is_top.sum(axis=1, keepdims=True)).mean(axis=0)

        at_the_end = live[is_recent].any(axis=0)
        gain = np.where(at_the_end, recent - recent[at_the_end].mean(), -np.inf)
        self.best_is_live = bool(at_the_end[self.best])
        # The best arm keeps the lead while it has half of the most that an arm now gains over an even split.
        self.best_at_the_end = self.best if gain[self.best] >= gain.max() / 2 else int(gain.argmax())

    @property
    def lead(self) -> Estimate:
        """Of the best arm over the second, as a share of the second's rate."""
        best, second = self.rates[:, self.best], self.rates[:, self.second]
        return estimate(ratio(best - second, np.abs(second)))

    def table(self) -> pd.DataFrame:
        """The rows of arms.csv, best first."""
        low, high = np.quantile(self.rates, [0.025, 0.975], axis=0)
        columns = self.arms, self.rates.mean(axis=0), low, high, self.chance_best
        return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))).iloc[self.best_first]


def _on_the_same_traffic(means: Floats, trend: Floats, traffic: Ints, live: Mask) -> Floats:
    return ratio(traffic @ (means * live), (traffic * trend) @ live) * np.average(trend, weights=traffic)
