"""How much each row counts, given its propensity and the other rows of its visitor."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask
from nsbench._evaluate.grouping import group_sums, numbered, ratio
from nsbench._evaluate.log.history import LogHistory

_FIRST_CORRELATION, _REFITS = 0.1, 5


class Sample(NamedTuple):
    """Weighted rows. Without weights, `trials` and `noise` are both a row's number of trials."""

    arm: Ints
    step: Ints
    stratum: Ints
    total: Floats
    squares: Floats
    trials: Floats
    noise: Floats  # What the row adds to the variance of a sum, in plain trials.
    segment: Ints | None = None

    def weighted(self, weight: Floats) -> "Sample":
        total, squares, trials = weight * self.total, weight * self.squares, weight * self.trials
        return self._replace(total=total, squares=squares, trials=trials, noise=weight**2 * self.noise)


class Correlation(NamedTuple):
    """Between two trials of one visitor on one arm."""

    estimate: float
    error: float


def sample_of(history: LogHistory, total: Floats, kept: Mask | slice = slice(None)) -> Sample:
    """`total` has a value for each of the `kept` rows: one trial's, or a count of 1s among its trials."""
    rows = history.rows
    arm, trials = rows.arm[kept], rows.trials[kept].astype(float)
    segment = None if rows.segment is None else rows.segment[kept]
    squares = total if rows.are_totals else total**2
    plain = Sample(arm, history.step[kept], history.stratum[kept], total, squares, trials, trials, segment)
    weight, noise = np.ones(len(arm)), trials
    if rows.propensity is not None:
        # The share changes no comparison within a stratum, and keeps the weights near 1.
        weight = (history.share / rows.propensity)[kept]
        noise = trials * weight**2 * _excess_of_heavy_rows(plain, weight)
    if rows.unit is not None:
        discount, excess = _discount_for_visitors(plain, numbered(rows.unit[kept], arm))
        weight, noise = weight * discount, noise * discount * excess
    return plain.weighted(weight)._replace(noise=noise)


def correlation_within(sample: Sample, visitor: Ints) -> Correlation:
    """By the method of moments, with each visitor weighted by the precision that the last fit implies."""
    size, correlation = np.bincount(visitor, sample.trials), _FIRST_CORRELATION
    for _ in range(_REFITS):
        discount = 1 / (1 + (size - 1) * correlation)
        residual, squares = _residuals(sample, discount[visitor])
        products = np.bincount(visitor, residual) ** 2 - np.bincount(visitor, squares)
        pairs, variance = discount**2 @ (size * (size - 1)), squares.sum() / size.sum()
        if not pairs * variance:
            return Correlation(0.0, 0.0)
        found = Correlation(discount**2 @ products / (pairs * variance), float(np.sqrt(2 / pairs)))
        correlation = min(max(found), 1)
    return found


def _discount_for_visitors(sample: Sample, visitor: Ints) -> tuple[Floats, float]:
    """Each row's weight under generalised least squares, and how far visitors' sums vary beyond that."""
    # Even a correlation too small to see would matter for a visitor with thousands of rows.
    correlation = min(max(correlation_within(sample, visitor)), 1)
    discount = 1 / (1 + (group_sums(visitor, sample.trials) - 1) * correlation)
    residual, squares = _residuals(sample, discount)
    sums = np.bincount(visitor, discount * residual)
    unfitted = max(len(sums) - len(np.unique(sample.arm)), 1) / len(sums)
    return discount, max(1.0, float(ratio(sums @ sums, discount @ squares * unfitted)))


def _excess_of_heavy_rows(sample: Sample, weight: Floats) -> Floats:
    """Kish's effective size assumes that heavy rows vary no more than their arm's others."""
    _, squares = _residuals(sample, weight)
    heavy, usual = (
        ratio(group_sums(sample.arm, power * squares), group_sums(sample.arm, power * sample.trials))
        for power in (weight**2, weight)
    )
    return np.maximum(ratio(heavy, usual), 1)


def _residuals(sample: Sample, weight: Floats) -> tuple[Floats, Floats]:
    """Each row's sum of deviations from its arm's weighted mean, and their sum of squares."""
    mean = group_sums(sample.arm, weight * sample.total) / group_sums(sample.arm, weight * sample.trials)
    expected = sample.trials * mean
    return sample.total - expected, sample.squares - mean * (2 * sample.total - expected)
