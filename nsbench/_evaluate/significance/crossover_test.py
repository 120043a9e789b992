"""Whether different segments need different arms, by a test that needs no model.

Segments may differ in their base rates, and in how far the best arm leads, with nothing to gain from either.
So the hypothesis tested is that one arm is best in them all (Gail and Simon 1985). The arm that looks best
must be beaten in some segment, and the arm that beat it in another, until the chain comes back on itself.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Mask
from nsbench._evaluate.grouping import group_sums, ratio
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.strata import FEWEST_TRIALS, strata_of
from nsbench._evaluate.significance.difference_test import LEVEL, p_of_lead
from nsbench._evaluate.significance.excesses import Excesses, excesses_of, reward_sample


class _Defeat(NamedTuple):
    p_value: float
    winner: int
    group: Mask


def crossover_p_value(history: LogHistory, scatter: float) -> float:
    """`scatter` is that of the whole log. Above LEVEL, the value is only a lower bound."""
    groups = [(rows, _surest_leader(history.among(rows))) for rows in _groups(history)]
    comparisons = len(groups) * (len(history.arms) - 1)

    def p_of_defeat(arm: int, rival: int, weight: Floats) -> float:
        pair = (weight > 0) & np.isin(history.rows.arm, (arm, rival))
        return p_of_lead(history.among(pair), rival, scatter, weight[pair]) * comparisons

    arm, defeats = _likely_best(history), dict[int, _Defeat]()
    while arm not in defeats:
        tried = [
            _Defeat(p_of_defeat(arm, best, rows.astype(float)), best, rows)
            for rows, best in groups
            if best != arm
        ]
        defeats[arm] = min(tried, key=lambda one: one.p_value, default=_Defeat(1.0, arm, np.zeros(0, bool)))
        if defeats[arm].p_value >= LEVEL:
            return min(defeats[arm].p_value, 1.0)
        arm = defeats[arm].winner
    p_values = [one.p_value for one in defeats.values()]
    if history.rows.time is not None:
        # Segments that came at different times would seem to disagree if the arms changed places over time.
        weights = _at_the_same_times(history, [one.group for one in defeats.values()])
        p_values += map(p_of_defeat, defeats, [one.winner for one in defeats.values()], weights)
    return min(max(p_values), 1.0)


def _groups(history: LogHistory) -> Iterator[Mask]:
    """The rows of each, unless all have the same reward."""
    assert history.segments
    rates = history.rows.reward / history.rows.trials
    for grouping in history.segments.groupings:
        for group in range(grouping.max() + 1):
            if np.ptp(rates[rows := grouping[history.rows.segment] == group]) > 0:
                yield rows


def _sums(history: LogHistory) -> Excesses:
    return excesses_of(history, reward_sample(history)).whole()


def _surest_leader(history: LogHistory) -> int:
    sums = _sums(history)
    return int(ratio(sums.excess, np.sqrt(sums.variance)).argmax())


def _likely_best(history: LogHistory) -> int:
    """By its lead less one standard error, which allows for the luck of an arm with little traffic."""
    sums = _sums(history)
    leads = ratio(sums.excess - np.sqrt(sums.variance), sums.information)
    return int(np.where(sums.information > 0, leads, -np.inf).argmax())


def _at_the_same_times(history: LogHistory, groups: list[Mask]) -> list[Floats]:
    """Weights for each group's rows, which give all the groups the same traffic in every span of time."""
    time, trials = history.rows.time, history.rows.trials
    assert time is not None
    fewest = FEWEST_TRIALS * trials.sum() // min(trials[rows].sum() for rows in groups)
    span = strata_of(time, trials, history.dated, int(fewest))
    traffic = np.array([group_sums(span, trials * rows) for rows in groups])
    common = traffic.all(axis=0) * ratio(1, ratio(1, traffic).sum(axis=0))
    return [rows * ratio(common, own) for rows, own in zip(groups, traffic, strict=True)]
