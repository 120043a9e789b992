"""Worlds that could have given the log: in each, every arm has a true mean at every step.

    mean[step, arm] = drift[period, arm] × cycle[hour, arm] × short_lived[step, arm]

With segments, each has one more factor for each arm. Those average 1 over the traffic.
A reward is split into the chance that it is not 0, and its amount if so, and each part has such a mean. A
count of purchases is far less noisy than their sum, so one large order cannot make a winner.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from nsbench._common.types import Floats, Mask, Rng
from nsbench._evaluate.grouping import ratio
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.strata import FEWEST_TRIALS, strata_of_rows
from nsbench._evaluate.log.weighting import Sample, sample_of
from nsbench._evaluate.model.likelihoods import Binomial, QuasiGamma
from nsbench._evaluate.model.pooling import pooled
from nsbench._evaluate.model.reward_part import Factor, RewardPart, factor_of
from nsbench._evaluate.model.short_lived import short_lived_factors
from nsbench._evaluate.significance.crossover_test import crossover_p_value
from nsbench._evaluate.significance.difference_test import LEVEL, difference_of
from nsbench._usercode.recipe import digest_of

_FEWEST_WORLDS, _MOST_WORLDS, _CELLS_IN_ALL_WORLDS = 200, 1000, 1_000_000
_NO_DIFFERENCE = 0.25  # The prior chance that all arms are the same, and the least until the test says not.
_CLEAR_CYCLE = 2  # The log of a Bayes factor.
# Short-lived differences may be real, or the noise of bots and visitors. The log cannot say which.
_SHORT_LIVED_ARE_REAL, _SHORT_LIVED_DRAWS = 2 / 3, 12
_RETIRED = (0.5, 2.5)  # The beta distribution of the share of starved arms that were withdrawn as well.
_BELOW_THE_LOWEST = 0.1  # Of the way from the lowest reward to the mean.
_AMOUNT_BINS = 48  # Amounts are drawn from bins of their distribution, which get finer towards its top.


class World(NamedTuple):
    """Each is [step, arm], but for `trend`: the mean of an average arm, at each step."""

    chances: Floats
    amounts: Floats
    means: Floats
    live: Mask
    trend: Floats


class AmountShape(NamedTuple):
    """A reward that is not 0 is `floor` plus its arm's amount times one of `multiples`."""

    floor: float
    multiples: Floats
    shares: Floats


class RateModel:
    """A fixed set of worlds, which no seed changes. It holds no rows, so it is quick to send to a worker.

    `has_earned` says that the log's own bandit clearly beat an even split, which shows that the arms differ.
    """

    def __init__(self, history: LogHistory, has_earned: bool = False) -> None:
        self.arms, self.timeline, self.has_clicks = history.arms, history.timeline, history.rows.are_clicks
        self.difference, self.segments = difference_of(history), history.segments
        crossover = crossover_p_value(history, self.difference.scatter) if self.segments else 1.0
        self.has_crossover = crossover < LEVEL  # Whether segments are shown to need different arms.
        p_value = min(self.difference.p_value, crossover, LEVEL / 2 if has_earned else 1.0)
        self.difference = self.difference._replace(p_value=p_value)
        reward, rng = history.rows.reward, np.random.default_rng(0)
        self.reward_range = (0.0, 1.0) if self.has_clicks else (float(reward.min()), float(reward.max()))
        self.shape, self._unit = AmountShape(0.0, np.ones(1), np.ones(1)), 1.0

        rewarded = history.rows.rewarded
        # Factors multiply, which suits the rarer outcome.
        self._counts_misses = bool(rewarded.sum() > history.rows.trials.sum() / 2)
        rarer = history.rows.trials - rewarded if self._counts_misses else rewarded
        counts = sample_of(history, rarer)
        chances = RewardPart(history, Binomial, counts, self.difference.scatter, rng)
        amounts = None
        if not self.has_clicks:
            sample, self._unit, self.shape = _amounts_of(history)
            amounts = RewardPart(history, QuasiGamma, sample, self.difference.scatter, rng)

        parts = [part for part in (chances, amounts) if part]
        self.has_cycles = any(part.cycle_evidence > _CLEAR_CYCLE for part in parts)
        cells = len(self.arms) * sum(part.n_columns for part in parts)
        cells *= len(self.segments.names) if self.segments else 1
        self.n_worlds = int(np.clip(_CELLS_IN_ALL_WORLDS // cells, _FEWEST_WORLDS, _MOST_WORLDS))
        all_the_same = expit(logit(_NO_DIFFERENCE) - sum(part.log_evidence for part in parts))
        all_the_same = 0 if self.difference.is_shown else max(all_the_same, _NO_DIFFERENCE)
        arms_differ = rng.random(self.n_worlds) >= all_the_same
        self._chances = chances.draw(arms_differ, rng)
        self._chances += _short_lived(counts, self._chances, chances.of_segments, arms_differ, rng)
        self._amounts = amounts.draw(arms_differ, rng) if amounts else []
        self._retired = rng.random((self.n_worlds, len(self.arms))) < rng.beta(*_RETIRED, (self.n_worlds, 1))
        self._by_segment = [part.draw_segments(self.n_worlds, rng) for part in parts if self.segments]

    @property
    def volume(self) -> int:
        return int(self.timeline.traffic.sum())

    @functools.cached_property
    def digest(self) -> str:
        import joblib

        worlds = [self.timeline, self._chances, self._amounts, self._retired, self.shape, self._unit]
        worlds += [self.segments, self._by_segment] if self.segments else []
        return digest_of([self.arms, self.reward_range, self._counts_misses, joblib.hash(worlds, "sha1")])

    def pick(self, rng: Rng) -> int:
        return int(rng.integers(self.n_worlds))

    def worlds(self, most: int = _MOST_WORLDS, segment: int | None = None) -> Iterator[World]:
        return (self.world(number, segment) for number in range(min(most, self.n_worlds)))

    def world(self, number: int, segment: int | None = None) -> World:
        """For the visitors of one segment, or for all."""
        shape = len(self.timeline.traffic), len(self.arms) + 1
        chances, amounts = np.ones(shape) * bool(self._chances), np.full(shape, self._unit)
        for means, factors in ((chances, self._chances), (amounts, self._amounts)):
            for column, draw, values in factors:
                means *= values[draw[number]][column]
        for means, draws in zip(
            (chances, amounts), [] if segment is None else self._by_segment, strict=False
        ):
            means *= draws[number, segment]
        chances = np.maximum(1 - chances, 0) if self._counts_misses else np.minimum(chances, 1)
        means = chances * (self.shape.floor + amounts)
        live = self.timeline.live & ~(self.timeline.starved & self._retired[number])
        return World(chances[:, :-1], amounts[:, :-1], means[:, :-1], live, means[:, -1])


def _short_lived(
    sample: Sample, factors: list[Factor], known: Floats | float, arms_differ: Mask, rng: Rng
) -> list[Factor]:
    if not factors or len(steps := np.arange(len(factors[0].column))) == 1:
        return []
    fitted = np.prod([values.mean(axis=0, dtype=float)[column, :-1] for column, _, values in factors], axis=0)
    counts = pooled(sample, steps, fitted.shape[1], known * fitted[sample.step, sample.arm])
    rate = sample.total.sum() / sample.trials.sum()
    if (ratios := short_lived_factors(*counts, rate, _SHORT_LIVED_DRAWS, rng)) is None:
        return []
    is_real = arms_differ & (rng.random(len(arms_differ)) < _SHORT_LIVED_ARE_REAL)
    # The first draw is all 1s, and so is the trend.
    ratios = np.pad(ratios, ((1, 0), (0, 1), (0, 0)), constant_values=1)
    return [factor_of(steps, is_real * rng.integers(1, len(ratios), len(is_real)), ratios)]


def _amounts_of(history: LogHistory) -> tuple[Sample, float, AmountShape]:
    """The rewards that are not 0, in units of their mean; that mean; and their distribution."""
    rows = history.rows
    rewarded, low = rows.reward != 0, float(rows.reward.min())
    # Amounts must be above 0, also those of an arm whose every reward is the lowest.
    floor = 0.0 if low >= 0 else low - _BELOW_THE_LOWEST * (float(rows.reward[rewarded].mean()) - low)
    unit = float((rows.reward[rewarded] - floor).mean())
    sample = sample_of(history, (rows.reward[rewarded] - floor) / unit, rewarded)
    if rows.time is not None and not history.compares_across_time:
        strata = strata_of_rows(rows.take(rewarded), history.dated, FEWEST_TRIALS)
        sample = sample._replace(stratum=strata)
    arm = sample.arm
    arm_mean = ratio(np.bincount(arm, sample.total), np.bincount(arm, sample.trials))[arm]
    multiples = np.where(arm_mean > 0, ratio(sample.total / sample.trials, arm_mean), 1.0)
    squares, freedom = np.bincount(arm, (multiples - 1) ** 2), np.maximum(np.bincount(arm) - 1, 0)
    # An arm with no large order yet is no steadier than the rest. The 1s are a prior, for very few orders.
    spread = np.maximum(ratio(squares, freedom), (squares.sum() + 1) / (freedom.sum() + 1))
    shape = AmountShape(floor, *_binned(multiples, sample.trials))
    return sample._replace(noise=sample.noise * spread[arm]), unit, shape


def _binned(multiples: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The means of some bins, which average 1, and their shares."""
    order = np.argsort(multiples)
    above = np.ceil(len(order) * np.linspace(1, 0, _AMOUNT_BINS, endpoint=False) ** 3).astype(int)
    starts = np.unique(len(order) - above)
    mass = np.add.reduceat(weights[order], starts)
    return np.add.reduceat((weights * multiples)[order], starts) / mass, mass / mass.sum()
