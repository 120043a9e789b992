"""Keeps a wild reward, such as a price in the wrong unit, from setting the scale of everything else."""

import math
from typing import NamedTuple

from nsbench.policies.records import Records, one_record

MARGIN = 3.0  # In widths of the range.


class RewardRange(NamedTuple):
    """An outlier widens the range too, so a lasting change of scale is accepted after a few rewards."""

    state: Records

    def accepts(self, reward: float) -> bool:
        state = self.state[0]
        if state.low < state.high:
            margin = MARGIN * (state.high - state.low)
            nearest = min(max(reward, state.low - margin), state.high + margin)
            state.low, state.high = min(state.low, nearest), max(state.high, nearest)
            return nearest == reward
        # With no width to go by, a reward is a click or none, or else it needs a second of its own size.
        is_click = (reward == 0 or reward == 1) and (
            state.low == 0 or state.low == 1 or state.low == math.inf
        )
        if not (is_click or reward == state.low):
            doubted, state.doubted = state.doubted, reward
            if not abs(reward - doubted) <= MARGIN * min(abs(reward), abs(doubted)):
                return False
            state.low, state.high = min(state.low, doubted), max(state.high, doubted)
        state.low, state.high = min(state.low, reward), max(state.high, reward)
        return True


def new_reward_range() -> RewardRange:
    return RewardRange(one_record(low=math.inf, high=-math.inf, doubted=math.nan))
