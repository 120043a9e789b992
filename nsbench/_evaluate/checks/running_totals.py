"""Whether a log's counts are running totals, and not just growing."""

import numpy as np

from nsbench._common.types import Ints
from nsbench._evaluate.grouping import numbered, ratio
from nsbench._evaluate.log.rows import LogRows

_RISING_SHARE = 0.8  # Below 1, as a counter may start again each month.
_FEWEST_ROWS = 3  # For each arm.
# In log-likelihood. Running totals start at about one row's worth, and honest growth seldom does.
_EVIDENCE_FROM_ZERO, _EVIDENCE_OTHERWISE = 0, 2.5


def look_cumulative(rows: LogRows) -> bool:
    """Both rise. But each of a running total's rows holds the last one's luck, so its rate is too smooth."""
    assert rows.row is not None
    moment = numbered(rows.row if rows.time is None else rows.time)
    cell = numbered(rows.arm, moment)
    first = np.unique(cell, return_index=True)[1]
    arm = rows.arm[first]
    trials, clicks = np.bincount(cell, rows.trials), np.bincount(cell, rows.reward)
    follows = np.diff(arm, prepend=-1) == 0
    more_trials, more_clicks = np.diff(trials, prepend=0), np.diff(clicks, prepend=0)
    rises = follows & (more_clicks >= 0) & (more_trials >= more_clicks)
    if follows.mean() < 1 - 1 / _FEWEST_ROWS - 1e-9 or rises.sum() < _RISING_SHARE * follows.sum():
        return False
    if np.count_nonzero(more_trials[rises]) < rises.sum() / 2:
        return False

    moment = numbered(np.arange(len(arm)) - np.searchsorted(arm, arm) if rows.time is None else moment[first])
    new_trials, new_clicks = np.where(rises, more_trials, trials), np.where(rises, more_clicks, clicks)
    used = new_trials > 0
    as_new, as_given = (
        _log_likelihood(arm[used], moment[used], some[used], of[used])
        for some, of in ((new_clicks, new_trials), (clicks, trials))
    )
    first_row, usual_rise = trials[~follows].mean(), more_trials[rises].mean()
    starts_from_zero = 1 / 2 < first_row / usual_rise < 2
    return as_new - as_given > (_EVIDENCE_FROM_ZERO if starts_from_zero else _EVIDENCE_OTHERWISE)


def _log_likelihood(arm: Ints, moment: Ints, clicks: np.ndarray, trials: np.ndarray) -> float:
    """Of independent counts at a rate for each arm times one for each moment, with any extra scatter."""
    expected = trials.copy()
    for group in (arm, moment) * 5:
        expected *= ratio(np.bincount(group, clicks), np.bincount(group, expected))[group]
    rate = (clicks.sum() + 0.5) / (trials.sum() + 1)
    variance = expected * (1 - rate) + 1 / 12  # The twelfth is that of rounding to whole clicks.
    fitted = len(np.unique(arm)) + len(np.unique(moment)) - 1
    freedom, squares = max(len(arm) - fitted, 1), ((clicks - expected) ** 2 / variance).sum()
    scatter = max(squares / freedom, 1)
    return float(-freedom * np.log(variance * scatter).mean() / 2 - squares / scatter / 2)
