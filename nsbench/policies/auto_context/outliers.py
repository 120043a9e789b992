"""Keeps a wild reward, such as a price in the wrong unit, from setting the scale of everything else."""

import math
from typing import NamedTuple

from nsbench.policies.records import Records, one_record

MARGIN = 3.0  # In widths of the range.


class RewardRange(NamedTuple):
    """An outlier widens the range too, so a lasting change of scale is accepted after a few rewards."""

    ends: Records

    def accepts(self, reward: float) -> bool:
        ends = self.ends[0]
        if math.isnan(ends.low):  # Unless it is a click or none, the first has nothing to vouch for it.
            is_binary = reward == 0 or reward == 1
            ends.low, ends.high = (0.0, 1.0) if is_binary else (reward, reward)
            return is_binary
        margin = MARGIN * (ends.high - ends.low if ends.high > ends.low else abs(ends.high))
        nearest = min(max(reward, ends.low - margin), ends.high + margin)
        ends.low, ends.high = min(ends.low, nearest), max(ends.high, nearest)
        return nearest == reward


def new_reward_range() -> RewardRange:
    return RewardRange(one_record(low=math.nan, high=math.nan))
