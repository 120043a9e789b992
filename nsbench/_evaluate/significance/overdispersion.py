"""How much more the arms' leads change from day to day than independent trials would make them."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from nsbench._common.clock import DAY, HOUR
from nsbench._common.types import Ints
from nsbench._evaluate.grouping import numbered, ratio
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.weighting import Sample
from nsbench._evaluate.significance.excesses import Excesses

_ENOUGH_SPANS = 6  # With fewer, scatter is measured so poorly that it must be clear to count.
_SUSPECT, _CLEAR = 0.2, 0.01  # p-values.
KNOWN_FREEDOM = 1e7  # The degrees of freedom of a variance that was not estimated.


class Scatter(NamedTuple):
    """How many times the variance of independent trials there is between neighbouring days."""

    factor: float = 1.0
    freedom: float = KNOWN_FREEDOM

    @property
    def p_value(self) -> float:
        return float(chdtrc(self.freedom, self.factor * self.freedom))


def scatter_of(history: LogHistory, sample: Sample, by_step: Excesses) -> Scatter:
    """Bots and returning visitors make totals scatter. It counts as noise unless it lasts or repeats.

    A Bandit chooses afresh for each visit, so in its journal a change in the leads is real.
    """
    if history.rows.live is not None:
        return Scatter()
    start, found = history.timeline.start, [Scatter()]
    # Each clock, with the ticks after which a cycle comes round.
    clocks = [(start // DAY, 7), (start // HOUR, 24)] * history.dated + [(np.arange(len(start)), 0)]
    for clock, repeat in clocks:
        spans, span = np.unique(clock, return_inverse=True)
        sums = by_step.summed(span)
        scatter = _scatter_between(sums, np.arange(len(spans) - 1), np.arange(1, len(spans)))
        if history.timeline.hour is not None and repeat:
            earlier, later = np.intersect1d(spans + repeat, spans, return_indices=True)[1:]
            if len(earlier) >= _ENOUGH_SPANS:
                scatter = min(scatter, _scatter_between(sums, earlier, later))
        found += [scatter] * (scatter.p_value < (_SUSPECT if len(spans) >= _ENOUGH_SPANS else _CLEAR))
        if len(spans) >= _ENOUGH_SPANS:
            return max(found)
    scatter = _scatter_of_rows(history, sample)
    return max(found + [scatter] * (scatter.p_value < _SUSPECT))


def _scatter_between(sums: Excesses, earlier: Ints, later: Ints) -> Scatter:
    """From differences, which a steady lead or a slow drift leaves small. One jump is set aside."""
    (excess_1, variance_1), (excess_2, variance_2) = (
        (sums.excess[span], sums.variance[span]) for span in (earlier, later)
    )
    both = variance_1 + variance_2
    precision = ratio(variance_1 * variance_2, both)
    squares = (ratio(excess_1, variance_1) - ratio(excess_2, variance_2)) ** 2 * precision
    rest = 1 - ratio(sums.shared[earlier] + sums.shared[later], both)
    # Nearly empty cells have erratic squares.
    weight = rest * np.minimum(ratio(precision, ratio((precision**2).sum(), precision.sum())), 1)
    observed, counts = (weight * squares).sum(axis=1), weight.sum(axis=1)
    if np.count_nonzero(counts) < 2:
        return Scatter()
    top = observed.argmax()
    others = float(ratio(observed.sum() - observed[top], counts.sum() - counts[top]))
    jump = ratio(observed[top], counts[top] * max(others, 1))
    if fdtrc(counts[top], counts.sum() - counts[top], jump) * len(counts) < _CLEAR:
        observed[top] = counts[top] = 0
    # Neighbouring differences share a span, which costs a third of their freedom.
    return Scatter(observed.sum() / counts.sum(), counts.sum() * 2 / 3)


def _scatter_of_rows(history: LogHistory, sample: Sample) -> Scatter:
    """Among the totals of one arm and stratum, where there are too few days to go by."""
    if not history.rows.are_totals or history.rows.unit is not None:
        return Scatter()
    cell, clicks, trials = numbered(sample.stratum, sample.arm), history.rows.reward, history.rows.trials
    rate = (np.bincount(cell, clicks) / np.bincount(cell, trials))[cell]
    varies = (rate > 0) & (rate < 1)
    freedom = varies.sum() - len(np.unique(cell[varies]))
    # Weighted by their trials, as a sum is: large rows may scatter the most.
    weight = varies * (1 - trials / np.bincount(cell, trials)[cell])
    observed, expected = ((clicks - trials * rate) ** 2).sum(), weight @ (trials * rate * (1 - rate))
    return Scatter(observed / expected, freedom) if freedom else Scatter()
