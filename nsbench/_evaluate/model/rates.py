"""Worlds that could have given the log: in each, every arm has a true mean at every step.

    mean[step, arm] = drift[period, arm] × cycle[hour, arm] × short_lived[step, arm]

A reward is split into the chance that it is not 0, and its amount if so, and each part has such a mean. A
count of purchases is far less noisy than their sum, so one large order cannot make a winner.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from nsbench._common.clock import WEEK
from nsbench._common.types import Floats, Ints, Mask, Rng
from nsbench._evaluate.grouping import numbered, ratio
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.strata import FEWEST_TRIALS, strata_of
from nsbench._evaluate.log.weighting import Sample, sample_of
from nsbench._evaluate.model.likelihoods import Binomial, Likelihood, QuasiGamma
from nsbench._evaluate.model.pooling import pooled
from nsbench._evaluate.model.posterior import Posterior
from nsbench._evaluate.model.priors import cycle_priors, drift_priors
from nsbench._evaluate.model.short_lived import short_lived_factors
from nsbench._evaluate.significance.difference_test import difference_of
from nsbench._usercode.recipe import digest_of

_FEWEST_WORLDS, _MOST_WORLDS, _CELLS_IN_ALL_WORLDS = 200, 1000, 1_000_000
_NO_DIFFERENCE = 0.25  # The prior chance that all arms are the same, and the least until the test says not.
_CLEAR_CYCLE = 2  # The log of a Bayes factor.
_WORLDS_FOR_A_MEAN_CYCLE = 50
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


class Factor(NamedTuple):
    column: Ints  # Of each step.
    draw: Ints  # Of each world.
    values: NDArray[np.float32]  # [draw, column, arm], with the trend as one more arm.


class RateModel:
    """A fixed set of worlds, which no seed changes. It holds no rows, so it is quick to send to a worker."""

    def __init__(self, history: LogHistory) -> None:
        self.arms, self.timeline, self.has_clicks = history.arms, history.timeline, history.rows.are_clicks
        self.difference = difference_of(history)
        reward, rng = history.rows.reward, np.random.default_rng(0)
        self.reward_range = (0.0, 1.0) if self.has_clicks else (float(reward.min()), float(reward.max()))
        self.shape, self._unit = AmountShape(0.0, np.ones(1), np.ones(1)), 1.0

        rewarded = history.rows.rewarded
        # Factors multiply, which suits the rarer outcome.
        self._counts_misses = bool(rewarded.sum() > history.rows.trials.sum() / 2)
        rarer = history.rows.trials - rewarded if self._counts_misses else rewarded
        counts = sample_of(history, rarer)
        chances = _RewardPart(history, Binomial, counts, self.difference.scatter, rng)
        amounts = None
        if not self.has_clicks:
            sample, self._unit, self.shape = _amounts_of(history)
            amounts = _RewardPart(history, QuasiGamma, sample, self.difference.scatter, rng)

        parts = [part for part in (chances, amounts) if part]
        self.has_cycles = any(part.cycle_evidence > _CLEAR_CYCLE for part in parts)
        cells = len(self.arms) * sum(part.n_columns for part in parts)
        self.n_worlds = int(np.clip(_CELLS_IN_ALL_WORLDS // cells, _FEWEST_WORLDS, _MOST_WORLDS))
        all_the_same = expit(logit(_NO_DIFFERENCE) - sum(part.log_evidence for part in parts))
        all_the_same = 0 if self.difference.is_shown else max(all_the_same, _NO_DIFFERENCE)
        arms_differ = rng.random(self.n_worlds) >= all_the_same
        self._chances = chances.draw(arms_differ, rng)
        self._chances += _short_lived(counts, self._chances, arms_differ, rng)
        self._amounts = amounts.draw(arms_differ, rng) if amounts else []
        self._retired = rng.random((self.n_worlds, len(self.arms))) < rng.beta(*_RETIRED, (self.n_worlds, 1))

    @property
    def volume(self) -> int:
        return int(self.timeline.traffic.sum())

    @functools.cached_property
    def digest(self) -> str:
        import joblib

        worlds = [self.timeline, self._chances, self._amounts, self._retired, self.shape, self._unit]
        return digest_of([self.arms, self.reward_range, self._counts_misses, joblib.hash(worlds, "sha1")])

    def pick(self, rng: Rng) -> int:
        return int(rng.integers(self.n_worlds))

    def worlds(self, most: int = _MOST_WORLDS) -> Iterator[World]:
        return map(self.world, range(min(most, self.n_worlds)))

    def world(self, number: int) -> World:
        shape = len(self.timeline.traffic), len(self.arms) + 1
        chances, amounts = np.ones(shape) * bool(self._chances), np.full(shape, self._unit)
        for means, factors in ((chances, self._chances), (amounts, self._amounts)):
            for column, draw, values in factors:
                means *= values[draw[number]][column]
        chances = np.maximum(1 - chances, 0) if self._counts_misses else np.minimum(chances, 1)
        means = chances * (self.shape.floor + amounts)
        live = self.timeline.live & ~(self.timeline.starved & self._retired[number])
        return World(chances[:, :-1], amounts[:, :-1], means[:, :-1], live, means[:, -1])


class _RewardPart:
    """The posterior of the chances, or of the amounts. The cycle is fitted first, and the drift given it."""

    def __init__(
        self, history: LogHistory, kind: type[Likelihood], sample: Sample, scatter: float, rng: Rng
    ) -> None:
        self._timeline, n_arms = history.timeline, len(history.arms)
        self._stages: list[tuple[Ints, Posterior]] = []
        known: Floats | float = 1.0
        if not sample.total.any():
            return
        if self._timeline.hour is not None:
            hours, slot = np.unique(self._timeline.hour, return_inverse=True)
            counts = pooled(sample, slot, n_arms, nuisance=numbered(self._timeline.start // WEEK))
            cycle = Posterior(_likelihood(kind, *counts), cycle_priors(hours), trend_is_known=True)
            self._stages.append((slot, cycle))
            draws = cycle.draw(np.ones(_WORLDS_FOR_A_MEAN_CYCLE, bool), rng)
            usual = self._around_1(slot, draws).mean(axis=0)
            known = usual[sample.arm, slot[sample.step]]
        total, trials = pooled(sample, self._timeline.period, n_arms, known)
        likelihood = _likelihood(kind, total / scatter, trials / scatter)
        drift = Posterior(likelihood, drift_priors(history.n_periods))
        self._stages.insert(0, (self._timeline.period, drift))

    @property
    def n_columns(self) -> int:
        return sum(int(column.max()) + 1 for column, _ in self._stages)

    @property
    def log_evidence(self) -> float:
        return sum(posterior.log_evidence_of_a_difference for _, posterior in self._stages)

    @property
    def cycle_evidence(self) -> float:
        return sum(posterior.log_evidence_of_a_difference for _, posterior in self._stages[1:])

    def draw(self, arms_differ: Mask, rng: Rng) -> list[Factor]:
        factors = []
        for stage, (column, posterior) in enumerate(self._stages):
            means = posterior.draw(arms_differ, rng)
            means = self._around_1(column, means) if stage else means
            factors.append(_factor(column, np.arange(len(means)), means))
        return factors

    def _around_1(self, slot: Ints, means: Floats) -> Floats:
        return means / np.average(means, axis=2, weights=np.bincount(slot, self._timeline.traffic))[..., None]


def _short_lived(sample: Sample, factors: list[Factor], arms_differ: Mask, rng: Rng) -> list[Factor]:
    if not factors or len(steps := np.arange(len(factors[0].column))) == 1:
        return []
    fitted = np.prod([values.mean(axis=0, dtype=float)[column, :-1] for column, _, values in factors], axis=0)
    counts = pooled(sample, steps, fitted.shape[1], fitted[sample.step, sample.arm])
    rate = sample.total.sum() / sample.trials.sum()
    if (ratios := short_lived_factors(*counts, rate, _SHORT_LIVED_DRAWS, rng)) is None:
        return []
    is_real = arms_differ & (rng.random(len(arms_differ)) < _SHORT_LIVED_ARE_REAL)
    # The first draw is all 1s, and so is the trend.
    ratios = np.pad(ratios, ((1, 0), (0, 1), (0, 0)), constant_values=1)
    return [_factor(steps, is_real * rng.integers(1, len(ratios), len(is_real)), ratios)]


def _factor(column: Ints, draw: Ints, means: Floats) -> Factor:
    return Factor(column, draw, np.ascontiguousarray(means.mT, np.float32))


def _likelihood(kind: type[Likelihood], total: Floats, trials: Floats) -> Likelihood:
    return Binomial(total, np.maximum(trials, total)) if kind is Binomial else QuasiGamma(total, trials)


def _amounts_of(history: LogHistory) -> tuple[Sample, float, AmountShape]:
    """The rewards that are not 0, in units of their mean; that mean; and their distribution."""
    rows = history.rows
    rewarded, low = rows.reward != 0, float(rows.reward.min())
    # Amounts must be above 0, also those of an arm whose every reward is the lowest.
    floor = 0.0 if low >= 0 else low - _BELOW_THE_LOWEST * (float(rows.reward[rewarded].mean()) - low)
    unit = float((rows.reward[rewarded] - floor).mean())
    sample = sample_of(history, (rows.reward[rewarded] - floor) / unit, rewarded)
    if rows.time is not None and not history.compares_across_time:
        strata = strata_of(rows.time[rewarded], rows.trials[rewarded], history.dated, FEWEST_TRIALS)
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
