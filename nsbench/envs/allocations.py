"""The most that rested arms can earn. The order of the pulls does not matter, only each arm's number."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask
from nsbench._compiler.kernels import always_compiled

_MOST_SUMS = 3e9  # A few seconds.


class Optimum(NamedTuple):
    totals: Floats  # The most that 0, 1, 2, ... pulls can earn.
    pulls: Ints  # Of each arm, over the whole horizon.


class _Group(NamedTuple):
    """Arms among which the best allocation is known."""

    arms: Ints
    totals: Floats
    turns: Ints | None  # Of arms that only fall: which gets each pull. Otherwise, one gets them all.

    def pulls(self, means: Floats, count: int) -> Ints:
        if self.turns is None:
            return count * (np.arange(len(self.arms)) == means[:count, self.arms].sum(axis=0).argmax())
        return np.bincount(self.turns[:count], minlength=len(self.arms))


def best_allocation(means: Floats, lot: int = 1) -> Optimum:
    """`means` is [earlier pulls, arm]. Between groups of arms, pulls are shared out in multiples of `lot`.

    Among arms that only fall it is best to be greedy, and among those that only rise to stay with one
    (Heidari, Kearns and Roth 2016). Dynamic programming joins those two groups and the other arms.
    """
    horizon, groups = len(means), _groups(means)
    lots = np.arange(0, horizon + 1, lot)
    earned = [groups[0].totals[lots]]  # By the first group, the first two, and so on.
    for group in groups[1:]:
        earned.append(np.full(len(lots), -np.inf))
        _best_splits(earned[-2], group.totals[lots], earned[-1])
    counts, left = np.zeros(len(groups), np.int64), len(lots) - 1
    for place in range(len(groups) - 1, 0, -1):
        taken = int((groups[place].totals[lots[: left + 1]] + earned[place - 1][left::-1]).argmax())
        counts[place], left = lots[taken], left - taken
    counts[0], spare = lots[left], horizon - lots[-1]
    gains = [group.totals[n + spare] - group.totals[n] for group, n in zip(groups, counts, strict=True)]
    counts[np.argmax(gains)] += spare
    pulls = np.zeros(means.shape[1], np.int64)
    for group, count in zip(groups, counts.tolist(), strict=True):
        pulls[group.arms] = group.pulls(means, count)
    totals = np.interp(np.arange(horizon + 1), [*lots, horizon], [*earned[-1], earned[-1][-1] + max(gains)])
    return Optimum(totals, pulls)


def smallest_lot(means: Floats, any_shapes: bool = False) -> int:
    """1, unless the exact optimum would take too long to find, for these arms or for as many of any shape."""
    falls, rises = _trends(means)
    joins = int(falls.any()) + int(rises.any()) + int((~falls & ~rises).sum()) - 1
    joins = len(falls) - 1 if any_shapes else joins
    return max(1, math.ceil(len(means) * math.sqrt(joins / 2 / _MOST_SUMS)))


def _trends(means: Floats) -> tuple[Mask, Mask]:
    """A steady arm joins whichever kind there is."""
    steps = np.diff(means, axis=0)
    falls, rises = steps.max(axis=0, initial=0) == 0, steps.min(axis=0, initial=0) == 0
    return (falls & ~rises, rises) if (rises & ~falls).any() else (falls, rises & ~falls)


def _groups(means: Floats) -> list[_Group]:
    falls, rises = _trends(means)
    groups = []
    if falls.any():
        queue = means[:, falls].T.ravel()
        best = np.argsort(-queue, kind="stable")[: len(means)]
        groups.append(_Group(np.flatnonzero(falls), np.append(0, queue[best].cumsum()), best // len(means)))
    for arms in [np.flatnonzero(rises)] * int(rises.any()) + list(np.argwhere(~falls & ~rises)):
        groups.append(_Group(arms, np.append(0, means[:, arms].cumsum(axis=0).max(axis=1)), None))
    return groups


@always_compiled
def _best_splits(first: Floats, second: Floats, best: Floats) -> None:
    """Raises best[n] to the highest first[i] + second[n − i]."""
    for i in range(len(best)):
        earned, later = first[i], best[i:]
        for j in range(len(later)):
            later[j] = max(later[j], earned + second[j])
