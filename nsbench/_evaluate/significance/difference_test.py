"""Whether the arms differ at all, by a test that needs no model of their rates.

As in the Mantel–Haenszel test, each arm's rewards are set against what it would have had at its stratum's
mean. Those excesses are summed over the whole log, over parts of it, by time of day and by weekday, so that
a difference shows even if it reverses.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, gammaincc

from nsbench._common.clock import DAY, HOUR, MONDAY
from nsbench._common.types import Floats, Ints
from nsbench._evaluate.grouping import numbered, ratio
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.weighting import Sample
from nsbench._evaluate.significance.excesses import Excesses, excesses_of, reward_sample
from nsbench._evaluate.significance.overdispersion import KNOWN_FREEDOM, scatter_of

LEVEL = 0.05
_PARTS = (3, 8)
_HOURS_IN_A_PART_OF_THE_DAY = 4


class DifferenceTest(NamedTuple):
    p_value: float
    scatter: float
    error: float  # The standard error of a typical arm's lead over the others.

    @property
    def is_shown(self) -> bool:
        return self.p_value < LEVEL


def difference_of(history: LogHistory) -> DifferenceTest:
    sample = reward_sample(history)
    (by_step, scatter, freedom), (skew, kurtosis) = _widened(history, sample), _tails(history, sample)
    shares, p_values = [], []
    for share, span in _groupings(history):
        sums = by_step.summed(span)
        shares.append(share)
        p_values.append(2 * min(_all_arms(sums, kurtosis, freedom), _one_arm(sums, skew, freedom)) / share)
    whole = by_step.whole()
    compared = whole.information > 0
    errors = np.sqrt(whole.variance[compared]) / whole.information[compared]
    error = float(np.median(errors)) if len(errors) else np.inf
    return DifferenceTest(min(1.0, min(p_values) * sum(shares)), scatter, error)


def p_of_lead(history: LogHistory, arm: int, least_scatter: float, weight: Floats) -> float:
    """One-sided, for that arm's lead over the others in the whole of a history. Each row has a `weight`."""
    if not len(weight) or np.ptp(history.rows.reward / history.rows.trials) == 0:
        return 1.0
    sample = reward_sample(history).weighted(weight / weight.mean())
    by_step, _, freedom = _widened(history, sample, least_scatter)
    own = Excesses._make(part[[arm]] for part in by_step.whole())
    return _one_arm(own, _tails(history, sample)[0], freedom) / 2 if own.excess[0] > 0 else 1.0


def _widened(history: LogHistory, sample: Sample, least: float = 1.0) -> tuple[Excesses, float, float]:
    """The excesses, with their variances times the scatter; that factor; and their degrees of freedom."""
    by_step = excesses_of(history, sample)
    scatter = scatter_of(history, sample, by_step)
    factor = max(scatter.factor, least)
    # Only the part of the factor that is above 1 was estimated.
    freedom = min(KNOWN_FREEDOM, scatter.freedom / max(1 - 1 / scatter.factor, 1e-9) ** 2)
    if history.rows.unit is not None:  # A few stores measure their own spread poorly.
        units = numbered(history.rows.unit, sample.arm).max() + 1
        freedom = min(freedom, max(units - len(np.unique(sample.arm)), 1))
    return (
        by_step._replace(variance=by_step.variance * factor, shared=by_step.shared * factor),
        factor,
        freedom,
    )


def _groupings(history: LogHistory) -> Iterator[tuple[float, Ints]]:
    """The ways to group the steps, each with its share of the chance of a false alarm."""
    traffic, start = history.timeline.traffic, history.timeline.start
    yield 5, np.zeros(len(traffic), np.int64)
    spans = [(traffic.cumsum() - traffic / 2) * parts // traffic.sum() for parts in _PARTS]
    if history.timeline.hour is not None:
        spans += [start % DAY // (_HOURS_IN_A_PART_OF_THE_DAY * HOUR), (start - MONDAY) // DAY % 7]
    yield from ((1, span) for span in map(numbered, spans) if span.any())


def _tails(history: LogHistory, sample: Sample) -> tuple[float, float]:
    """One trial's third and fourth moments over its second. Rare rewards make a thin arm's sum skewed."""
    mean, trials = sample.total.sum() / sample.trials.sum(), history.rows.trials
    weight = sample.trials / trials
    if history.rows.are_totals:
        ones = history.rows.reward
        moments = [weight**n @ (ones * (1 - mean) ** n + (trials - ones) * (-mean) ** n) for n in (2, 3, 4)]
    else:
        moments = [((sample.total - weight * mean) ** n).sum() for n in (2, 3, 4)]
    usual = moments[0] / trials.sum()
    return float(ratio(moments[1], moments[0])), max(0.0, float(ratio(moments[2], moments[0]) - 3 * usual))


def _all_arms(sums: Excesses, kurtosis: float, freedom: float) -> float:
    """Pearson's chi-squared, with its mean and variance worked out for thin arms, which count for less."""
    rest = 1 - ratio(sums.shared, sums.variance)
    weight = ratio(rest, sums.variance + 2 * kurtosis)
    mean = (weight * sums.variance).sum()
    if mean < 1e-9:
        return 1.0
    variance = (weight**2 * sums.variance * (2 * ratio(sums.variance, rest) + kurtosis)).sum()
    return float(fdtrc(2 * mean**2 / variance, freedom, (weight * sums.excess**2).sum() / mean))


def _one_arm(sums: Excesses, skew: float, freedom: float) -> float:
    """The most extreme arm, by a gamma tail with its skewness, and with Bonferroni's correction."""
    varies = sums.variance > 1e-9 * sums.variance.max()
    excess, variance, shared = sums.excess[varies], sums.variance[varies], sums.shared[varies]
    if not len(excess):
        return 1.0
    z = np.abs(excess) / np.sqrt(variance)
    skewness = np.sign(excess) * skew * (1 - 2 * shared / variance) / np.sqrt(variance)
    shape = 4 / np.maximum(skewness, 0.01) ** 2
    tail = np.maximum(2 * gammaincc(shape, shape + z * np.sqrt(shape)), fdtrc(1, freedom, z**2))
    return float(tail.min() * len(tail))
