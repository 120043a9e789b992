"""Pools a log's rows into a table of arms by columns, as if all arms had met the same visitors.

Each stratum has a base rate of its own, which multiplies every arm's. An arm's trials count for more where
the base rate was high, and for less where no other arm was shown beside it.
"""

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench._evaluate.grouping import group_sums, ratio, sum_table
from nsbench._evaluate.log.strata import shares_of_strata
from nsbench._evaluate.log.weighting import Sample

_MOST_SWEEPS, _TOLERANCE = 100, 0.02  # The tolerance is in standard errors.
_PRIOR_REWARDS = 0.05  # Only keeps a factor above 0, and finite.


def pooled(
    sample: Sample, column: Ints, n_arms: int, known: Floats | float = 1.0, nuisance: Ints | None = None
) -> tuple[Floats, Floats]:
    """The totals and the plain trials, [arm, column], that would say as much as the rows do.

    `column` and `nuisance` number the steps. Each row's mean is known to be `known` times its column's, and
    each arm has an unknown factor of its own in each span of `nuisance`. Both are taken out.
    """
    shape, columns = (n_arms, int(column.max()) + 1), column[sample.step]

    def summed(values: Floats) -> Floats:
        return sum_table(sample.arm, columns, values, shape)

    # The first to be fitted takes each arm's overall level, which must not be left in the columns.
    spans = ([] if nuisance is None else [nuisance[sample.step]]) + [columns]
    trials = sample.trials * known
    base, factors = _fit(sample, trials, [span * n_arms + sample.arm for span in spans])
    for span, factor in zip(spans[:-1], factors, strict=False):
        trials = trials * factor * ratio(group_sums(span, trials), group_sums(span, trials * factor))
    nominal, exposure = summed(trials), summed(trials * base)
    level = ratio(exposure.sum(axis=0), nominal.sum(axis=0))
    exposure = np.where(level > 0, ratio(exposure, level), nominal)

    mass = summed(sample.trials)
    share = shares_of_strata(sample.stratum, sample.arm, sample.trials)
    unstratified = mass * (1 - ratio(mass, mass.sum(axis=0)))
    overlap = np.where(unstratified > 0, ratio(summed(sample.trials * (1 - share)), unstratified), 1)
    worth = ratio(mass, summed(sample.noise)) * overlap.clip(1e-6, 1)
    return summed(sample.total) * worth, exposure * worth


def _fit(sample: Sample, trials: Floats, groups: list[Ints]) -> tuple[Floats, list[Floats]]:
    """Each row's base rate and its factor in each grouping, by iterative proportional fitting."""
    all_totals = np.bincount(sample.stratum, sample.total)
    totals = [np.bincount(group, sample.total) for group in groups]
    factors = [np.ones(len(total)) for total in totals]
    expected = trials.copy()
    for _ in range(_MOST_SWEEPS):
        expected *= ratio(all_totals, np.bincount(sample.stratum, expected))[sample.stratum]
        misfit = 0.0
        for group, total, factor in zip(groups, totals, factors, strict=True):
            fitted = np.bincount(group, expected) + _PRIOR_REWARDS * factor
            change = (total + _PRIOR_REWARDS) / fitted
            factor *= change
            expected *= change[group]
            misfit = max(misfit, (np.abs(change - 1) * np.sqrt(fitted)).max())
        if misfit < _TOLERANCE:
            break
    own = [factor[group] for factor, group in zip(factors, groups, strict=True)]
    return ratio(expected, trials * np.prod(own, axis=0)), own
