"""What a log says of each arm in each period, as likelihoods. Arrays are [arm, period].

A reward is split into the chance that it is not 0, and its amount if so. A count of purchases is far less
noisy than their sum, so one large order cannot make a winner.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from nsbench._commands.evaluate.history import History
from nsbench._common.types import Floats, Ints

# Amounts are drawn from this many bins of their distribution, which get finer towards its top.
_AMOUNT_BINS = 48


class Chances(NamedTuple):
    """Binomial counts, on the logit scale."""

    total: Floats
    trials: Floats

    def link(self, mean: Floats) -> Floats:
        return logit(mean)

    def mean(self, level: Floats) -> Floats:
        return expit(level)

    def log_likelihood(self, level: Floats) -> Floats:
        return self.total * level - self.trials * np.logaddexp(0, level)

    def slope_and_information(self, level: Floats) -> tuple[Floats, Floats]:
        mean = expit(level)
        return self.total - self.trials * mean, self.trials * mean * (1 - mean)

    def convexity(self, level: float) -> float:
        """mean″ / mean′. Noise of variance v in the level acts on the mean as a shift of v/2 times this."""
        return float(1 - 2 * expit(level))


class Amounts(NamedTuple):
    """A gamma quasi-likelihood, on the log scale. It is right about the mean whatever the distribution."""

    total: Floats
    trials: Floats

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, level: Floats) -> Floats:
        return np.exp(level)

    def log_likelihood(self, level: Floats) -> Floats:
        return -self.total * np.exp(-level) - self.trials * level

    def slope_and_information(self, level: Floats) -> tuple[Floats, Floats]:
        information = self.total * np.exp(-level)
        return information - self.trials, information

    def convexity(self, level: float) -> float:
        return 1.0


Likelihood = Chances | Amounts


class Shape(NamedTuple):
    """A reward that is not 0 is `floor` plus its arm's amount times one of `multiples`."""

    floor: float
    multiples: Floats
    shares: Floats


class Evidence(NamedTuple):
    chances: Chances | None  # None if no reward is 0.
    amounts: Amounts | None  # None for clicks.
    shape: Shape
    reward_range: tuple[float, float]


def evidence_of(history: History) -> Evidence:
    arm, reward, trials, *_ = history.events
    if trials.max() > 1 or np.isin(reward, (0, 1)).all():
        return Evidence(_chances(history, reward), None, Shape(0.0, np.ones(1), np.ones(1)), (0.0, 1.0))
    paid, low, high = reward != 0, float(reward.min()), float(reward.max())
    floor, weights = min(0.0, low), history.weights[paid]
    summed = functools.partial(history.summed, rows=paid)
    amounts, multiples = _amounts(summed, arm[paid], reward[paid] - floor, weights)
    chances = None if paid.all() else _chances(history, 1.0 * paid)
    return Evidence(chances, amounts, Shape(floor, *_binned(multiples, weights)), (low, high))


def _chances(history: History, clicks: Floats) -> Chances:
    """Weighted rates, each with the number of plain trials that would be as precise."""
    summed, cell, trials, weights = history.summed, history.cell, history.events.trials, history.weights
    mass, squares = summed(weights * trials), summed(weights**2 * trials)
    rate = _ratio(summed(weights * clicks), mass).clip(0, 1)
    count = _ratio(mass**2, squares)  # Kish's effective size, which assumes that heavy rows click no more.
    assumed = (squares * rate * (1 - rate)).sum(axis=1)
    seen = (summed(weights**2 * clicks) * (1 - 2 * rate) + squares * rate**2).sum(axis=1)
    count /= np.maximum(_ratio(seen, assumed), 1)[:, None]
    if trials.max() > 1:
        count /= _dispersion(clicks, trials, rate.ravel()[cell], cell)
    return Chances(rate * count, count)


def _dispersion(clicks: Floats, trials: Ints, rate: Floats, cell: Ints) -> float:
    """How many times the binomial variance there is among the totals of one cell, if clearly over 1."""
    varies = (rate > 0) & (rate < 1)
    freedom = varies.sum() - len(np.unique(cell[varies]))
    pearson = _ratio((clicks - trials * rate) ** 2, trials * rate * (1 - rate)).sum()
    return float(pearson / freedom) if freedom and pearson > freedom + 3 * np.sqrt(2 * freedom) else 1.0


def _amounts(
    summed: Callable[[Floats], Floats], arm: Ints, amount: Floats, weights: Floats
) -> tuple[Amounts, Floats]:
    """Also gives each amount as a multiple of its arm's mean."""
    mass, total, rows = summed(weights), summed(weights * amount), summed(np.ones(len(arm))).sum(axis=1)
    arm_mean = _ratio(total.sum(axis=1), mass.sum(axis=1))[arm]
    multiples = np.where(arm_mean > 0, _ratio(amount, arm_mean), 1.0)
    squares, freedom = summed((multiples - 1) ** 2).sum(axis=1), np.maximum(rows - 1, 0)
    # An arm with no large order yet is no steadier than the rest. The 1s are a prior, for very few orders.
    spread = np.maximum(_ratio(squares, freedom), (squares.sum() + 1) / (freedom.sum() + 1))
    count = _ratio(mass**2, summed(weights**2)) / spread[:, None]
    return Amounts(_ratio(total, mass) * count, count), multiples


def _binned(multiples: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The means of some bins, which average 1, and their shares."""
    order = np.argsort(multiples)
    starts = np.unique(
        len(order) - np.ceil(len(order) * np.linspace(1, 0, _AMOUNT_BINS, False) ** 3).astype(int)
    )
    mass = np.add.reduceat(weights[order], starts)
    return np.add.reduceat((weights * multiples)[order], starts) / mass, mass / mass.sum()


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)
