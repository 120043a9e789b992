"""R-ed-UCB (Metelli, Trovò, Pirola and Restelli 2022), for rested arms that rise ever more slowly."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, NonNegative, Range, Rng
from nsbench.policies.live_arms import is_live, nth_live
from nsbench.policies.memories import check_window_size

PLAIN, BY_PULL = range(2)


class RisingUcb(NamedTuple):
    """Projects an arm's latest rise to where it would be had it been pulled in all t rounds:

        (1/h)·Σ [R(l) + (t − l)·(R(l) − R(l − h)) / h] + σ·(t − n + h − 1)·sqrt(10 α ln t / h³).

    R(l) is the reward of its lth pull, the sum is over the last h = ⌊ε·n⌋ of n pulls, and t counts from 1.
    The window, the bonus and the defaults of ε and α are those of the authors' code, from which it departs
    in three ways. That code gives an arm with h = 0 an index of 1, so it may never be played again; here it
    comes first. It moves only the pulled arm's projection on to the new t. And it weights the rewards in the
    window differently, which on a straight line comes to projecting one pull further.
    """

    scale: float  # σ·sqrt(10 α)
    window_share: float  # ε
    pulls: Ints
    totals: Floats  # [arm, pulls, PLAIN or BY_PULL]: the sums of R(l) and of l·R(l) so far.

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        level = self.scale * math.sqrt(math.log(t + 1))
        best, best_index, fewest = nth_live(available, 0), -math.inf, math.inf
        for arm in range(len(self.pulls)):
            if is_live(available, arm):
                index = self.index_of(arm, t + 1, level)
                if index > best_index or (index == math.inf and self.pulls[arm] < fewest):
                    best, best_index, fewest = arm, index, self.pulls[arm]
        return best

    def index_of(self, arm: int, t: int, level: float) -> float:
        n, totals = self.pulls[arm], self.totals[arm]
        h = int(self.window_share * n)
        if h == 0:
            return math.inf
        late, early = totals[n, PLAIN] - totals[n - h, PLAIN], totals[n - h, PLAIN] - totals[n - 2 * h, PLAIN]
        bend = totals[n, BY_PULL] - 2 * totals[n - h, BY_PULL] + totals[n - 2 * h, BY_PULL]
        rise = t * (late - early) - bend + h * early
        return late / h + rise / (h * h) + level * (t - n + h - 1) / (h * math.sqrt(h))

    def update(self, t: int, arm: int, reward: float) -> None:
        """Past the horizon, an arm that has filled its table learns no more."""
        n, totals = self.pulls[arm] + 1, self.totals[arm]
        if n < len(totals):
            totals[n, PLAIN] = totals[n - 1, PLAIN] + reward
            totals[n, BY_PULL] = totals[n - 1, BY_PULL] + n * reward
            self.pulls[arm] = n


def r_ed_ucb(
    n_arms: int,
    horizon: int,
    alpha: NonNegative,
    sigma: NonNegative,
    window_share: Annotated[float, Range(0, 0.5, above_low=True)],
) -> RisingUcb:
    """The chance of failure in round t is t^−α."""
    check_window_size(n_arms * horizon, "Lower the horizon, as r_ed_ucb keeps every reward.")
    totals = np.zeros((n_arms, horizon + 1, 2))
    return RisingUcb(sigma * math.sqrt(10 * alpha), window_share, np.zeros(n_arms, np.int64), totals)
