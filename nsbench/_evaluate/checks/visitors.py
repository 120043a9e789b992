"""Whether a column names visitors who come back, and keep their arm."""

import numpy as np

from nsbench._common.types import Ints
from nsbench._evaluate.grouping import numbered
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.weighting import correlation_within
from nsbench._evaluate.significance.difference_test import difference_of
from nsbench._evaluate.significance.excesses import reward_sample

_MANY_VISITORS, _VISITORS_PER_ARM = 100, 2
_STICKINESS = 0.3  # Cohen's kappa, between the arms of two rows of one visitor.
_DESIGN_EFFECT = 1.2


def column_of_visitors(history: LogHistory, columns: dict[str, Ints]) -> str | None:
    """The one whose values add the most variance, if that is much more than any `--unit` allows for."""
    effects = {name: _design_effect(history, codes) for name, codes in columns.items()}
    unit = history.rows.unit
    allowed_for = 1 if unit is None else _design_effect(history, numbered(unit))
    worst = max(effects, key=effects.__getitem__, default=None)
    if worst is None or effects[worst] <= _DESIGN_EFFECT * allowed_for:
        return None
    if columns[worst].max() >= _MANY_VISITORS:
        return worst
    # A few values may be stores, or just parts of each arm. That matters only if the answer hangs on it.
    grouped = history.with_rows(unit=columns[worst])
    return worst if difference_of(history).is_shown and not difference_of(grouped).is_shown else None


def _design_effect(history: LogHistory, visitor: Ints) -> float:
    """How many times larger the variance of a lead is, if these are visitors who keep their arms."""
    rows = history.rows
    if not _VISITORS_PER_ARM * len(history.arms) <= visitor.max() + 1 < len(visitor):
        return 1.0
    pair = numbered(visitor, rows.arm)
    together, in_all = (np.bincount(group) @ (np.bincount(group) - 1.0) for group in (pair, visitor))
    by_chance = history.share.mean()
    if together < in_all * (by_chance + _STICKINESS * (1 - by_chance)):
        return 1.0
    unweighted = history.with_rows(unit=None, propensity=None)
    estimate, error = correlation_within(reward_sample(unweighted), pair)
    size = np.bincount(pair, rows.trials)
    return 1 + estimate * (size @ size / size.sum() - 1) if estimate > 2 * error else 1.0
