"""Whether the arms differ at all, by a test that needs no model of their rates.

As in the Mantel–Haenszel test, each arm's rewards are set against what it would have had at its stratum's
mean. Those excesses are summed over the whole log, over parts of it, by time of day and by weekday, so that
a difference shows even if it reverses.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, gammaincc

from nsbench._commands.evaluate.log.events import DAY, HOUR, MONDAY, numbered, ratio, table
from nsbench._commands.evaluate.log.history import History
from nsbench._commands.evaluate.log.weighting import Sample, sample_of
from nsbench._common.types import Floats, Ints

LEVEL = 0.05
_PARTS = (3, 8)
_HOURS_IN_A_PART_OF_THE_DAY = 4
_ENOUGH_SPANS = 6  # With fewer, scatter is measured so poorly that it must be clear to count.
_SUSPECT, _CLEAR = 0.2, 0.01  # p-values.
_KNOWN = 1e7  # Degrees of freedom.


class Excesses(NamedTuple):
    """Each is [span of time, arm]."""

    excess: Floats
    variance: Floats  # If the arms are the same.
    shared: Floats  # The variance, times the arm's share of the stratum.
    information: Floats  # The excess that a lead of 1 over the other arms would give.

    def summed(self, span: Ints) -> "Excesses":
        """`span` numbers the present spans anew."""
        n_arms = self.excess.shape[1]
        rows, arms = np.repeat(span, n_arms), np.tile(np.arange(n_arms), len(span))
        return Excesses._make(table(rows, arms, part.ravel(), (span.max() + 1, n_arms)) for part in self)

    def whole(self) -> "Excesses":
        return Excesses._make(part.sum(axis=0) for part in self)


class Scatter(NamedTuple):
    """How many times the variance of independent trials there is between neighbouring days."""

    factor: float = 1.0
    freedom: float = _KNOWN

    @property
    def p_value(self) -> float:
        return float(chdtrc(self.freedom, self.factor * self.freedom))


class Difference(NamedTuple):
    p_value: float
    scatter: float
    error: float  # The standard error of a typical arm's lead over the others.

    @property
    def is_shown(self) -> bool:
        return self.p_value < LEVEL


def difference_of(history: History) -> Difference:
    sample = reward_sample(history)
    by_step, (skew, kurtosis) = excesses_of(history, sample), _tails(history, sample)
    scatter = _scatter(history, sample, by_step)
    by_step = by_step._replace(
        variance=by_step.variance * scatter.factor, shared=by_step.shared * scatter.factor
    )
    # Only the part of the factor that is above 1 was estimated.
    freedom = min(_KNOWN, scatter.freedom / max(1 - 1 / scatter.factor, 1e-9) ** 2)
    if history.events.unit is not None:  # A few stores measure their own spread poorly.
        freedom = min(
            freedom, max(numbered(history.events.unit, sample.arm).max() + 1 - len(history.arms), 1)
        )
    shares, p_values = [], []
    for share, span in _groupings(history):
        sums = by_step.summed(span)
        shares.append(share)
        p_values.append(2 * min(_all_arms(sums, kurtosis, freedom), _one_arm(sums, skew, freedom)) / share)
    whole = by_step.whole()
    compared = whole.information > 0
    errors = np.sqrt(whole.variance[compared]) / whole.information[compared]
    error = float(np.median(errors)) if len(errors) else np.inf
    return Difference(min(1.0, min(p_values) * sum(shares)), scatter.factor, error)


def reward_sample(history: History) -> Sample:
    """The largest few orders are cut down to the next, as they would hide any difference among the rest."""
    reward = history.events.reward
    if not history.events.are_clicks:
        orders = np.sort(reward[reward != 0])
        few = int(len(orders) ** 0.5 / 4)
        reward = reward.clip(min(0, orders[few]), max(0, orders[-1 - few]))
    return sample_of(history, reward)


def excesses_of(history: History, sample: Sample) -> Excesses:
    """By step. Without weights, the variance is that of shuffling the rewards within each stratum."""
    cell = numbered(sample.stratum, sample.arm)
    first = np.unique(cell, return_index=True)[1]
    stratum = sample.stratum[first]
    total, trials, noise = (np.bincount(cell, part) for part in (sample.total, sample.trials, sample.noise))
    all_total, all_trials, all_noise = (
        np.bincount(stratum, part)[stratum] for part in (total, trials, noise)
    )
    mean, share = all_total / all_trials, trials / all_trials
    spread = np.maximum(np.bincount(sample.stratum, sample.squares)[stratum] / all_trials - mean**2, 0)
    alone = np.bincount(sample.stratum, sample.trials**2 / history.events.trials)[stratum] / all_trials**2
    variance = ratio(spread, 1 - alone) * ((1 - share) ** 2 * noise + share**2 * (all_noise - noise))
    # A stratum that spans several steps belongs to its first.
    step = sample.step[np.unique(sample.stratum, return_index=True)[1]][stratum]
    parts = total - trials * mean, variance, variance * share, trials * (1 - share)
    return Excesses._make(table(step, sample.arm[first], part, history.timeline.live.shape) for part in parts)


def _groupings(history: History) -> Iterator[tuple[float, Ints]]:
    """The ways to group the steps, each with its share of the chance of a false alarm."""
    traffic, start = history.timeline.traffic, history.timeline.start
    yield 5, np.zeros(len(traffic), np.int64)
    spans = [(traffic.cumsum() - traffic / 2) * parts // traffic.sum() for parts in _PARTS]
    if history.timeline.hour is not None:
        spans += [start % DAY // (_HOURS_IN_A_PART_OF_THE_DAY * HOUR), (start - MONDAY) // DAY % 7]
    yield from ((1, span) for span in map(numbered, spans) if span.any())


def _tails(history: History, sample: Sample) -> tuple[float, float]:
    """One trial's third and fourth moments over its second. Rare rewards make a thin arm's sum skewed."""
    mean, trials = sample.total.sum() / sample.trials.sum(), history.events.trials
    weight = sample.trials / trials
    if history.events.are_totals:
        ones = history.events.reward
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
    excess, variance, shared, _ = (part[sums.variance > 1e-9 * sums.variance.max()] for part in sums)
    if not len(excess):
        return 1.0
    z = np.abs(excess) / np.sqrt(variance)
    shape = (
        4 / np.maximum(np.sign(excess) * skew * (1 - 2 * shared / variance) / np.sqrt(variance), 0.01) ** 2
    )
    tail = np.maximum(2 * gammaincc(shape, shape + z * np.sqrt(shape)), fdtrc(1, freedom, z**2))
    return float(tail.min() * len(tail))


def _scatter(history: History, sample: Sample, by_step: Excesses) -> Scatter:
    """Bots and returning visitors make totals scatter. It counts as noise unless it lasts or repeats."""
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
    # Nearly empty cells have wild squares.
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


def _scatter_of_rows(history: History, sample: Sample) -> Scatter:
    """Among the totals of one arm and stratum, where there are too few days to go by."""
    if not history.events.are_totals or history.events.unit is not None:
        return Scatter()
    cell, (_, clicks, trials, *_) = numbered(sample.stratum, sample.arm), history.events
    rate = (np.bincount(cell, clicks) / np.bincount(cell, trials))[cell]
    varies = (rate > 0) & (rate < 1)
    freedom = varies.sum() - len(np.unique(cell[varies]))
    # Weighted by their trials, as a sum is: large rows may scatter the most.
    weight = varies * (1 - trials / np.bincount(cell, trials)[cell])
    observed, expected = ((clicks - trials * rate) ** 2).sum(), weight @ (trials * rate * (1 - rate))
    return Scatter(observed / expected, freedom) if freedom else Scatter()
