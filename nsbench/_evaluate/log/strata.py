"""Cuts a log into strata: spans of time so short that the arms in one met the same visitors."""

import numpy as np
from scipy.special import chdtrc

from nsbench._common.clock import DAY, HOUR, MONDAY, WEEK
from nsbench._common.types import Floats, Ints
from nsbench._evaluate.grouping import group_sums, numbered, sum_table
from nsbench._evaluate.log.rows import LogRows

# A stratum of n trials spends 1/n of its information on its own base rate.
FEWEST_TRIALS = 20
# Splits and base rates both follow the clock, so an hour stands alone even at a high price.
FEWEST_IN_AN_HOUR = 4
_CLOCK = (4 * WEEK, WEEK, DAY, 12 * HOUR, 6 * HOUR, 3 * HOUR, HOUR, 1800, 900, 300, 60, 15, 5, 1)
_HALVINGS = 24
_MOST_AUDIENCES_AT_ONCE = 10  # A longer span would let in the drift.
_SPLIT_CHANGES = 0.001  # A p-value.


def strata_of(time: Floats, trials: Ints, dated: bool, fewest: int | None = None) -> Ints:
    """Each row joins the shortest span around it that holds enough trials. `time` is in rising order."""
    moments, moment = np.unique(time, return_inverse=True)
    rows, trials_at = np.bincount(moment), np.bincount(moment, trials)
    if dated:
        since, widths = moments - MONDAY, _CLOCK
    else:
        since, widths = moments - moments[0], tuple((np.ptp(moments) + 1e-9) / 2.0 ** np.arange(_HALVINGS))
    stratum = np.zeros(len(moments), np.int64)
    for level, width in enumerate((*widths, 0), 1):
        span = np.append(0, np.diff(np.floor(since / width) if width else since) > 0).cumsum()
        least = fewest or (FEWEST_IN_AN_HOUR if dated and width >= HOUR else FEWEST_TRIALS)
        stands_alone = group_sums(span, trials_at) >= least
        if dated and width < HOUR:  # Totals that were written out moments apart belong together.
            stands_alone &= group_sums(span, rows) > 1
        if not stands_alone.any():
            break
        stratum[stands_alone] = level * len(moments) + span[stands_alone]
    return numbered(stratum)[moment]


def strata_of_rows(rows: LogRows, dated: bool, fewest: int | None = None) -> Ints:
    """Each segment has strata of its own, as it has its own base rate. So may each audience of a journal."""
    time = np.zeros(len(rows.arm)) if rows.time is None else rows.time
    if rows.live is not None and (audiences := len(np.unique(rows.live))) > 1:
        fewest = (fewest or FEWEST_TRIALS) * min(audiences, _MOST_AUDIENCES_AT_ONCE)
        return numbered(strata_of_rows(rows._replace(live=None), dated, fewest), rows.live)
    if rows.segment is None:
        return strata_of(time, rows.trials, dated, fewest)
    stratum = np.zeros(len(time), np.int64)
    for own in (rows.segment == one for one in np.unique(rows.segment)):
        stratum[own] = strata_of(time[own], rows.trials[own], dated, fewest)
    return numbered(rows.segment, stratum)


def cut_where_the_split_changes(stratum: Ints, rows: LogRows) -> Ints:
    """Thin traffic needs strata of many hours or days. They must not mix those whose splits differ."""
    assert rows.time is not None
    for part in map(numbered, (rows.time % DAY // HOUR, (rows.time - MONDAY) // DAY % 7)):
        counts = sum_table(part, rows.arm, rows.trials, (part.max() + 1, rows.arm.max() + 1))
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        if freedom and chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()) < _SPLIT_CHANGES:
            stratum = numbered(stratum, part)
    return stratum


def shares_of_strata(stratum: Ints, arm: Ints, trials: Floats | Ints) -> Floats:
    """For each row, its arm's share of its stratum."""
    return group_sums(numbered(stratum, arm), trials) / group_sums(stratum, trials)
