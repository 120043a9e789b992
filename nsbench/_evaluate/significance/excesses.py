"""Each arm's rewards, set against what it would have had at its stratum's mean."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench._evaluate.grouping import numbered, ratio, sum_table
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.weighting import Sample, sample_of


class Excesses(NamedTuple):
    """Each is [span of time, arm]."""

    excess: Floats
    variance: Floats  # If the arms are the same.
    shared: Floats  # The variance, times the arm's share of the stratum.
    information: Floats  # The excess that a lead of 1 over the other arms would give.

    def summed(self, span: Ints) -> "Excesses":
        """`span` numbers the present spans anew."""
        n_arms = self.excess.shape[1]
        rows, arms = np.repeat(span, n_arms), np.tile(np.arange(n_arms), len(span))
        return Excesses._make(sum_table(rows, arms, part.ravel(), (span.max() + 1, n_arms)) for part in self)

    def whole(self) -> "Excesses":
        return Excesses._make(part.sum(axis=0) for part in self)


def reward_sample(history: LogHistory) -> Sample:
    """The largest few orders are cut down to the next, as they would hide any difference among the rest."""
    reward = history.rows.reward
    if not history.rows.are_clicks:
        orders = np.sort(reward[reward != 0])
        few = int(len(orders) ** 0.5 / 4)
        reward = reward.clip(min(0, orders[few]), max(0, orders[-1 - few]))
    return sample_of(history, reward)


def excesses_of(history: LogHistory, sample: Sample) -> Excesses:
    """By step. Without weights, the variance is that of shuffling the rewards within each stratum."""
    cell = numbered(sample.stratum, sample.arm)
    first = np.unique(cell, return_index=True)[1]
    stratum = sample.stratum[first]
    total, trials, noise = (np.bincount(cell, part) for part in (sample.total, sample.trials, sample.noise))
    all_total, all_trials, all_noise = (
        np.bincount(stratum, part)[stratum] for part in (total, trials, noise)
    )
    mean, share = all_total / all_trials, trials / all_trials
    spread = np.maximum(np.bincount(sample.stratum, sample.squares)[stratum] / all_trials - mean**2, 0)
    alone = np.bincount(sample.stratum, sample.trials**2 / history.rows.trials)[stratum] / all_trials**2
    variance = ratio(spread, 1 - alone) * ((1 - share) ** 2 * noise + share**2 * (all_noise - noise))
    # A stratum that spans several steps belongs to its first.
    step = sample.step[np.unique(sample.stratum, return_index=True)[1]][stratum]
    parts = total - trials * mean, variance, variance * share, trials * (1 - share)
    return Excesses._make(
        sum_table(step, sample.arm[first], part, history.timeline.live.shape) for part in parts
    )
