"""Each arm's rewards in a fixed number of bins of clock time."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Ints
from nsbench.policies.records import Records, new_records

BINS = 1024


class History(NamedTuple):
    """The rounds from `start` on, in bins of `width` rounds. An arm keeps only the bins that it is in."""

    bins: Records  # [arm, place]: the pulls, their mean round and mean reward, and the squares about that.
    lengths: Ints
    start: Ints
    width: Ints

    def bin_of(self, t: float) -> int:
        return (int(t) - self.start[0]) // self.width[0]

    def add(self, arm: int, pulls: float, t: float, mean: float, squares: float) -> None:
        length = self.lengths[arm]
        if length > 0 and self.bin_of(self.bins[arm, length - 1].t) >= self.bin_of(t):
            last = self.bins[arm, length - 1]
            share, apart = pulls / (last.pulls + pulls), mean - last.mean_reward
            last.squares += squares + last.pulls * share * apart * apart
            last.pulls += pulls
            last.t += share * (t - last.t)
            last.mean_reward += share * apart
        else:
            new = self.bins[arm, length]
            new.pulls, new.t, new.mean_reward, new.squares = pulls, t, mean, squares
            self.lengths[arm] += 1

    def make_room(self, may_widen: bool) -> None:
        """Doubles the bins' width, or else forgets the oldest quarter."""
        if may_widen:
            self.width[0] *= 2
        else:
            self.start[0] += BINS // 4 * self.width[0]
        for arm in range(len(self.lengths)):
            length, self.lengths[arm] = self.lengths[arm], 0
            for place in range(length):
                old = self.bins[arm, place]
                if old.t >= self.start[0]:
                    self.add(arm, old.pulls, old.t, old.mean_reward, old.squares)


def new_history(n_arms: int) -> History:
    bins = new_records((n_arms, BINS), "pulls", "t", "mean_reward", "squares")
    return History(bins, np.zeros(n_arms, np.int64), np.zeros(1, np.int64), np.ones(1, np.int64))
