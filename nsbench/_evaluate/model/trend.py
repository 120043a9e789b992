"""The level that all arms share in each column."""

import numpy as np

from nsbench._common.types import Floats
from nsbench._evaluate.grouping import ratio
from nsbench._evaluate.model.likelihoods import Likelihood

TREND_SPREAD = 3.0  # Only keeps the trend finite in a column with no clicks.
_BACKFITS = 60


def trend_of(likelihood: Likelihood) -> Floats:
    """The average arm's level in each column.

    It is fitted beside an offset for each arm, so that the launch of a good arm is not taken for a good week.
    """
    n_arms, n_columns = likelihood.trials.shape
    overall = likelihood.link(likelihood.total.sum() / likelihood.trials.sum())
    trend, offsets, variance = np.full(n_columns, overall), np.zeros((n_arms, 1)), 0.0

    def along(axis: int) -> tuple[Floats, Floats]:
        slope, information = likelihood.slope_and_information(trend + offsets)
        return slope.sum(axis=axis), information.sum(axis=axis)

    for sweep in range(_BACKFITS):
        slope, information = along(0)
        pull = (overall - trend) / TREND_SPREAD**2
        trend = trend + np.clip((slope + pull) / (information + TREND_SPREAD**-2), -1, 1)
        # By then the trend has settled with no offsets, and what is left shows their size.
        if sweep == _BACKFITS // 6:
            variance = _excess_variance(*along(1))
        slope, information = (part[:, None] for part in along(1))
        offsets = offsets + np.clip((variance * slope - offsets) / (variance * information + 1), -1, 1)
        trend, offsets = trend + offsets.mean(), offsets - offsets.mean()

    middle = np.average(trend, weights=along(0)[1])
    return trend + likelihood.link(likelihood.mean(middle + offsets).mean()) - middle


def smoothed(levels: Floats, likelihood: Likelihood) -> Floats:
    """Shrinks the noise out of the arms' common level, and changes no difference between them.

    `levels` is [world, arm, column], with the trend as one more arm.
    """
    total, trials = likelihood.total.sum(axis=0), likelihood.trials.sum(axis=0)
    pooled = type(likelihood)(total, trials)
    overall = likelihood.link(total.sum() / trials.sum())
    slope, information = pooled.slope_and_information(np.full(len(total), overall))
    signal = information * _excess_variance(slope, information)
    kept, logged = signal / (signal + 1), ratio(total, trials)
    target = likelihood.link(likelihood.mean(overall) * (1 - kept) + logged * kept)

    weights = ratio(likelihood.trials + 1e-9, trials + 1e-9 * len(likelihood.trials))
    common = likelihood.link((likelihood.mean(levels[:, :-1]) * weights).sum(axis=1))
    error = np.sqrt(kept) * (common - common.mean(axis=0))
    return levels + (target + error - common)[:, None]


def _excess_variance(slope: Floats, information: Floats) -> float:
    """DerSimonian and Laird's estimate of the true variance among the effects slope / information."""
    slope, information = slope[information > 1e-9], information[information > 1e-9]
    if len(slope) < 2:
        return 0.0
    total = information.sum()
    excess = (slope**2 / information).sum() - slope.sum() ** 2 / total - (len(slope) - 1)
    return max(0.0, float(excess / (total - (information**2).sum() / total)))
