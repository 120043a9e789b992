"""Which arm is best, by how much, and how surely."""

import numpy as np
import pandas as pd

from nsbench._common.types import Floats, Ints, Mask
from nsbench._evaluate.grouping import ratio
from nsbench._evaluate.intervals import MedianInterval, median_interval
from nsbench._evaluate.model.rates import RateModel, World

ARMS_COLUMNS = ("arm", "rate", "rate_low", "rate_high", "chance_best")
_RECENT = 0.1  # Of the traffic.
_FEW_WORLDS = 200  # Enough for a mean.
_TIED = 1e-6


class Ranking:
    """An arm's rate is what it would have had on all the traffic, had it done as it did while it was live."""

    def __init__(self, model: RateModel, segment: int | None = None) -> None:
        self.arms, traffic, live = model.arms, model.timeline.traffic, model.timeline.live
        # [world, arm]
        worlds = model.worlds(segment=segment)
        self.rates = np.array([_on_the_same_traffic(world, traffic, live) for world in worlds])
        self.best_first: Ints = np.argsort(-self.rates.mean(axis=0), kind="stable")
        self.best, self.second = map(int, self.best_first[:2])
        is_top = self.rates >= self.rates.max(axis=1, keepdims=True) * (1 - _TIED)
        self.chance_best: Floats = (is_top / is_top.sum(axis=1, keepdims=True)).mean(axis=0)
        # Nobody can plan on a stand-in that itself comes and goes.
        stand_ins = [int(arm) for arm in self.best_first if live[:, arm].all()]
        self.shipped = [self.best, *stand_ins[:1]]

        self.best_was_withdrawn = not live[_last_part(traffic) > 0, self.best].any()
        recent = _last_part(traffic * live[:, self.best])
        worlds = model.worlds(_FEW_WORLDS, segment)
        rates = np.mean([_on_the_same_traffic(world, recent, live) for world in worlds], axis=0)
        rivals = rates[recent @ live > 0]
        # It keeps its lead while it has half of the most that an arm gains over an even split.
        self.best_keeps_its_lead = bool(rates[self.best] >= (rivals.mean() + rivals.max()) / 2 * (1 - _TIED))

    @property
    def lead(self) -> MedianInterval:
        """Of the best arm over the second, as a share of the second's rate."""
        best, second = self.rates[:, self.best], self.rates[:, self.second]
        return median_interval(ratio(best - second, np.abs(second)))

    def table(self) -> pd.DataFrame:
        """The rows of arms.csv, best first."""
        low, high = np.quantile(self.rates, [0.025, 0.975], axis=0)
        columns = self.arms, self.rates.mean(axis=0), low, high, self.chance_best
        return pd.DataFrame(dict(zip(ARMS_COLUMNS, columns, strict=True))).iloc[self.best_first]


def _on_the_same_traffic(world: World, traffic: Ints, live: Mask) -> Floats:
    usual = np.average(world.trend, weights=traffic)
    return ratio(traffic @ (world.means * live), (traffic * world.trend) @ live) * usual


def _last_part(traffic: Ints) -> Ints:
    return traffic * (traffic.cumsum() > (1 - _RECENT) * traffic.sum())
