"""Whether different segments need different arms, by a test that needs no model.

Segments may differ in their base rates, and in how far the best arm leads, with nothing to gain from either.
So the hypothesis tested is that one arm is best in them all (Gail and Simon 1985). The arm that looks best
must be beaten in some segment, and the arm that beat it in another, until the chain comes back on itself.
"""

from collections.abc import Iterator

import numpy as np

from nsbench._common.types import Mask
from nsbench._evaluate.grouping import ratio
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.significance.difference_test import LEVEL, p_of_lead
from nsbench._evaluate.significance.excesses import excesses_of, reward_sample


def crossover_p_value(history: LogHistory, scatter: float) -> float:
    """`scatter` is that of the whole log. Above LEVEL, the value is only a lower bound."""
    groups = [(rows, _best_first(history.among(rows))) for rows in _groups(history)]
    comparisons = len(groups) * (len(history.arms) - 1)
    arm, p_values = _best_first(history)[0], dict[int, float]()
    while arm not in p_values and max(p_values.values(), default=0) < LEVEL:
        challenges = [(1.0, arm)]
        for rows, order in groups:
            if order[0] != arm:
                pair = rows & np.isin(history.rows.arm, (arm, order[0]))
                challenges.append((p_of_lead(history.among(pair), order[0], scatter) * comparisons, order[0]))
        p_values[arm], arm = min(challenges)
    return max(p_values.values())


def _groups(history: LogHistory) -> Iterator[Mask]:
    """The rows of each, unless all have the same reward."""
    assert history.segments
    rates = history.rows.reward / history.rows.trials
    for grouping in history.segments.groupings:
        for group in range(grouping.max() + 1):
            if np.ptp(rates[rows := grouping[history.rows.segment] == group]) > 0:
                yield rows


def _best_first(history: LogHistory) -> list[int]:
    """By their leads, in standard errors."""
    sums = excesses_of(history, reward_sample(history)).whole()
    return np.argsort(-ratio(sums.excess, np.sqrt(sums.variance)), kind="stable").tolist()
