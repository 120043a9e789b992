"""Whether the arms' leads change when something else about the rows is allowed for."""

import functools

import numpy as np
from scipy.special import ndtri

from nsbench._common.types import Floats, Ints
from nsbench._evaluate.grouping import numbered, ratio
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.weighting import Sample
from nsbench._evaluate.significance.excesses import Excesses, excesses_of, reward_sample

LARGE_SHIFT = 1 / 3  # Of the best arm's lead.
_FALSE_ALARM, _INFORMATION_LEFT = 0.001, 0.1
_REWARDS_EXPECTED, _MUCH = 10, 0.2


class Leads:
    """Each arm's lead over the others at the same time."""

    def __init__(self, history: LogHistory) -> None:
        self._history = history

    @functools.cached_property
    def _sample(self) -> Sample:
        return reward_sample(self._history)

    @functools.cached_property
    def _plain(self) -> Excesses:
        return excesses_of(self._history, self._sample).whole()

    def change_within(self, segment: Ints, large: float = LARGE_SHIFT) -> bool:
        """If arms are compared only within each segment."""
        history = self._history
        cell = numbered(history.stratum, history.rows.arm)
        if numbered(cell, segment).max() == cell.max() or self._follows_from_rewards(segment):
            return False
        finer = self._sample._replace(stratum=numbered(history.stratum, segment))
        return self._differ_from(excesses_of(history, finer).whole(), large)

    def change_with(self, propensity: Floats) -> bool:
        weighted = self._history.with_rows(propensity=propensity)
        return self._differ_from(excesses_of(weighted, reward_sample(weighted)).whole(), LARGE_SHIFT)

    def _follows_from_rewards(self, segment: Ints) -> bool:
        """As with a step of a funnel: much of the log is in segments with no rewards, or nothing else."""
        rows = self._history.rows
        rewarded, trials = np.bincount(segment, rows.rewarded), np.bincount(segment, rows.trials)
        for count in (rewarded, trials - rewarded):
            is_pure = (count == trials) & (trials * (1 - count.sum() / trials.sum()) >= _REWARDS_EXPECTED)
            if count[is_pure].sum() > _MUCH * count.sum():
                return True
        return False

    def _differ_from(self, adjusted: Excesses, large: float) -> bool:
        """Hausman's test, for a shift that is also large beside the leads themselves."""
        (lead, error), (new_lead, new_error) = (
            (ratio(each.excess, each.information), ratio(np.sqrt(each.variance), each.information))
            for each in (self._plain, adjusted)
        )
        shift = np.abs(new_lead - lead)
        shift_error = np.sqrt(np.maximum(new_error**2 - error**2, error**2 / 4))
        is_clear = shift > -ndtri(_FALSE_ALARM / len(lead)) * shift_error
        is_large = shift > large * np.abs(lead[ratio(lead, error).argmax()])
        # A thin arm's lead is far from normal.
        rows = self._history.rows
        needed = _REWARDS_EXPECTED * rows.trials.sum() / rows.rewarded.sum()
        is_measured = adjusted.information > np.maximum(_INFORMATION_LEFT * self._plain.information, needed)
        return bool((is_clear & is_large & is_measured).any())
