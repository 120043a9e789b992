"""Which arm is best in each segment, and what choosing by segment would gain."""

import numpy as np
import pandas as pd

from nsbench._evaluate.grouping import ratio
from nsbench._evaluate.model.rates import RateModel
from nsbench._evaluate.ranking import Ranking

_MOSTLY = 0.75  # Of the traffic.
_BOUND = 0.995  # Higher than in other intervals, as it is given just when the log has understated any gain.


class SegmentRanking:
    def __init__(self, model: RateModel, overall: Ranking) -> None:
        assert model.segments
        self.segments = model.segments
        self.rankings = [Ranking(model, segment) for segment in range(len(self.segments.names))]
        shares = self.segments.shares
        self.keeps_its_lead = bool(shares @ [own.best_keeps_its_lead for own in self.rankings] >= _MOSTLY)
        # What knowing every segment's best arm would gain over knowing the best single arm.
        rates = np.array([own.rates for own in self.rankings])  # [segment, world, arm]
        single = np.tensordot(shares, rates, 1).max(axis=1)
        gains = ratio(shares @ rates.max(axis=2) - single, np.abs(single))
        self.most_gain = float(np.quantile(gains, _BOUND, method="weibull"))
        leads = [own.rates[:, own.best] - own.rates[:, overall.best] for own in self.rankings]
        self.pays = model.has_crossover and bool(np.median(shares @ leads) > 0)
        # A segment gets an arm of its own only if that is shown to pay.
        self.chosen = self.rankings if self.pays else [overall] * len(shares)

    def table(self) -> pd.DataFrame:
        """The rows of segments.csv: each segment's arms, best first."""
        tables = []
        for place, (own, chosen) in enumerate(zip(self.rankings, self.chosen, strict=True)):
            table = own.table()
            table.insert(0, "segment", self.segments.names[place])
            table.insert(1, "share", self.segments.shares[place])
            tables.append(table.assign(chosen=table.index == chosen.best))
        return pd.concat(tables)
