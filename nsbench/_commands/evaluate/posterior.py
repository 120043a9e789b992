"""A hierarchical posterior over the arms' levels, on the scale of a likelihood's link.

    level[arm, period] = trend[period] + offset[arm] + drift[arm, period]

Offsets are normal, and each arm's drift is a Gaussian process or a single jump. A *prior* is one choice of
their spreads, and of the drift's memory or the jump's time. Ordinary arms share one prior. An exceptional arm
has a wide one of its own, so that a lone winner is not shrunk into the crowd.

Given the trend, arms are independent. Laplace's method gives each arm's evidence for each prior on a grid,
and the rest is sums: there is no chain to converge.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from nsbench._commands.evaluate.evidence import Likelihood
from nsbench._common.types import Floats, Rng

# Each value with its prior weight. A spread of 0.1 is about ±10% of a rare click's rate, or of an amount.
_OFFSET_SPREADS = {0: 1, 0.01: 1, 0.03: 1, 0.06: 1.5, 0.12: 2, 0.2: 2, 0.35: 2, 0.6: 1, 1: 0.15, 1.8: 0.005}
_DRIFT_SPREADS = {0: 12, 0.01: 1, 0.04: 1, 0.1: 1, 0.2: 1, 0.4: 0.7, 0.7: 0.2, 1.3: 0.01}
_MEMORIES = (0.001, 0.15, 0.7)  # The share of the log over which a drift's correlation falls to 1/e.
_JUMP_SPREADS = {0.15: 0.45, 0.4: 0.45, 0.9: 0.1}  # Of the levels before and after, which are unrelated.
_JUMP_CHANCE = 0.25
_EXCEPTIONAL_SHARES = {0: 3, 0.02: 1, 0.08: 0.7, 0.25: 0.3}
_EXCEPTIONAL_SPREAD = 0.2  # The least that such an arm has, of offset or of drift.
_NO_DIFFERENCE = 0.25  # The prior chance that all arms are the same throughout.

_CANDIDATES = 16
_TREND_SPREAD = 3.0  # Only keeps the trend finite in a period with no clicks.
_BACKFITS, _NEWTON_STEPS, _LONGEST_STEP, _TOLERANCE = 60, 60, 1.5, 1e-3


class Prior(NamedTuple):
    offset: float
    drift: float = 0.0
    memory: float = 1.0
    jump: int = 0  # The period at which the offset is drawn afresh.


class Posterior:
    def __init__(self, likelihood: Likelihood) -> None:
        self._likelihood = likelihood
        self._trend, self._smoothed_trend = _trend(likelihood)
        self._priors, weights = _grid(len(self._trend))
        evidence = self._evidence()  # [prior, arm]

        is_wide = np.array([max(prior[:2]) >= _EXCEPTIONAL_SPREAD for prior in self._priors])
        wide = evidence + _log(weights * is_wide / (weights * is_wide).sum())[:, None]
        self._own_priors = softmax(wide, axis=0).cumsum(axis=0)
        self._ordinary, self._exceptional = evidence, logsumexp(wide, axis=0)

        shares, share_weights = np.array(list(_EXCEPTIONAL_SHARES.items())).T
        joint = np.outer(share_weights / share_weights.sum(), weights) * (1 - _NO_DIFFERENCE)
        joint[0, 0] += _NO_DIFFERENCE
        fits = [np.logaddexp(*self._either(share, evidence)).sum(axis=1) for share in shares]
        self._chances = softmax(np.log(joint) + fits)  # [share of exceptional arms, prior]

    @property
    def chance_of_no_difference(self) -> float:
        return float(self._chances[0, 0])

    def draw(self, rng: Rng) -> Floats:
        """Plausible means, [arm, period]."""
        likelihood, (n_arms, n_periods) = self._likelihood, self._likelihood.trials.shape
        share, shared = np.unravel_index(
            rng.choice(self._chances.size, p=self._chances.ravel()), self._chances.shape
        )
        ordinary, exceptional = self._either(list(_EXCEPTIONAL_SHARES)[share], self._ordinary[shared])
        own = (self._own_priors[:-1] < rng.random(n_arms)).sum(axis=0)
        chosen = np.where(rng.logistic(size=n_arms) < exceptional - ordinary, own, shared)

        distinct, place = np.unique(chosen, return_inverse=True)
        root = np.stack([_root(self._priors[number], n_periods) for number in distinct])[place]
        level = self._draw_levels(root, rng) + self._smoothed_trend - self._trend
        # The level of all arms together is known far better than their separate draws suggest.
        for _ in range(3):
            slope, information = (part.sum() for part in likelihood.slope_and_information(level))
            level += np.clip(slope / information, -1, 1)
        return likelihood.mean(level + rng.standard_normal() / np.sqrt(max(information, 1)))

    def _draw_levels(self, root: Floats, rng: Rng) -> Floats:
        """Laplace's upper tail is too long for an arm with few clicks, so draws are resampled by weight."""
        centre = self._centre(root)
        mode, precision, _ = self._mode(root, centre)
        noise = rng.standard_normal((*mode.shape[:2], _CANDIDATES))
        u = mode + np.linalg.solve(np.linalg.cholesky(precision).mT, noise)
        levels = centre + np.moveaxis(root @ u, 2, 0)  # [candidate, arm, period]
        weights = self._likelihood.log_likelihood(levels).sum(axis=2) + (noise**2 - u**2).sum(axis=1).T / 2
        return levels[(weights + rng.gumbel(size=weights.shape)).argmax(axis=0), np.arange(len(root))]

    def _either(self, share: float, ordinary: Floats) -> tuple[Floats, Floats]:
        """The log weights of an arm's being ordinary, and exceptional."""
        return ordinary + np.log1p(-share), self._exceptional + _log(np.array(share))

    def _evidence(self) -> Floats:
        likelihood = self._likelihood
        _, information = likelihood.slope_and_information(self._trend)
        # The trend was fitted to these arms. As in REML, each pays only for the freedom that this left it.
        leverage = information**2 / (information.sum(axis=0) + 1e-12)
        freedom = 1 - leverage.sum(axis=1) / (information.sum(axis=1) + 1e-12)
        rows, level = [], None
        for prior in self._priors:
            root = _root(prior, len(self._trend))
            mode, precision, level = self._mode(root, self._centre(root), level)
            penalty = (mode**2).sum(axis=(1, 2)) + freedom * np.linalg.slogdet(precision)[1]
            rows.append(likelihood.log_likelihood(level).sum(axis=1) - penalty / 2)
        return np.array(rows)

    def _centre(self, root: Floats) -> Floats:
        """The prior's mean level, which keeps its mean reward on the trend."""
        return self._trend - self._likelihood.convexity(self._trend.mean()) * (root**2).sum(axis=-1) / 2

    def _mode(
        self, root: Floats, centre: Floats, start: Floats | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """Each arm's likeliest u, with its precision and level. level = centre + root·u, and u ~ N(0, I)."""
        level = np.broadcast_to(self._trend, self._likelihood.trials.shape) if start is None else start
        for _ in range(_NEWTON_STEPS):
            slope, information = self._likelihood.slope_and_information(level)
            precision = np.eye(root.shape[-1]) + root.mT @ (information[..., None] * root)
            mode = np.linalg.solve(precision, root.mT @ (information * (level - centre) + slope)[..., None])
            step = centre + (root @ mode)[..., 0] - level
            longest = np.abs(step).max(axis=1, keepdims=True)
            level = level + step * _LONGEST_STEP / np.maximum(longest, _LONGEST_STEP)
            if longest.max() < _TOLERANCE:
                break
        return np.asarray(mode, float), precision, level


def _grid(n_periods: int) -> tuple[list[Prior], Floats]:
    """The priors and their weights. In the first, all arms are the same."""
    drifts = [(0.0, 1.0)]
    if n_periods > 1:
        drifts += [(drift, memory) for memory in _MEMORIES for drift in _DRIFT_SPREADS if drift]
    priors = [Prior(offset, *drift) for drift, offset in itertools.product(drifts, _OFFSET_SPREADS)]
    weights = np.array([_OFFSET_SPREADS[prior.offset] * _DRIFT_SPREADS[prior.drift] for prior in priors])
    jumps = [Prior(spread, jump=period) for spread in _JUMP_SPREADS for period in range(1, n_periods)]
    jump_weights = [_JUMP_CHANCE * _JUMP_SPREADS[jump.offset] / (n_periods - 1) for jump in jumps]
    weights = np.append(weights / weights.sum() * (1 - _JUMP_CHANCE), jump_weights)
    return priors + jumps, weights / weights.sum()


def _root(prior: Prior, n_periods: int) -> Floats:
    """R such that R·Rᵀ is the covariance of an arm's levels."""
    periods = np.arange(n_periods)
    drift = np.linalg.cholesky(np.exp(-np.abs(periods[:, None] - periods) / (n_periods * prior.memory)))
    offsets = [prior.offset * (periods < prior.jump), prior.offset * (periods >= prior.jump)]
    return np.column_stack([*offsets, prior.drift * drift])


def _trend(likelihood: Likelihood) -> tuple[Floats, Floats]:
    """The average arm's level in each period, as fitted and with its noise shrunk away.

    It is fitted beside an offset for each arm, so that the launch of a good arm is not taken for a good week.
    """
    n_arms, n_periods = likelihood.trials.shape
    overall = likelihood.link(likelihood.total.sum() / likelihood.trials.sum())
    trend, offsets, variance = np.full(n_periods, overall), np.zeros((n_arms, 1)), 0.0

    def along(axis: int) -> tuple[Floats, Floats]:
        slope, information = likelihood.slope_and_information(trend + offsets)
        return slope.sum(axis=axis), information.sum(axis=axis)

    for sweep in range(_BACKFITS):
        slope, information = along(0)
        pull = (overall - trend) / _TREND_SPREAD**2
        trend = trend + np.clip((slope + pull) / (information + _TREND_SPREAD**-2), -1, 1)
        if (
            sweep == _BACKFITS // 6
        ):  # The trend has settled with no offsets, and what is left shows their size.
            variance = _excess_variance(*along(1))
        slope, information = (part[:, None] for part in along(1))
        offsets = offsets + np.clip((variance * slope - offsets) / (variance * information + 1), -1, 1)
        trend, offsets = trend + offsets.mean(), offsets - offsets.mean()

    _, information = along(0)
    middle = np.average(trend, weights=information)
    signal = information * _excess_variance(information * (trend - middle), information)
    shift = likelihood.link(likelihood.mean(middle + offsets).mean()) - middle
    return trend + shift, middle + shift + (trend - middle) * signal / (signal + 1)


def _excess_variance(slope: Floats, information: Floats) -> float:
    """DerSimonian and Laird's estimate of the true variance among the effects slope / information."""
    slope, information = slope[information > 1e-9], information[information > 1e-9]
    if len(slope) < 2:
        return 0.0
    total = information.sum()
    excess = (slope**2 / information).sum() - slope.sum() ** 2 / total - (len(slope) - 1)
    return max(0.0, float(excess / (total - (information**2).sum() / total)))


def _log(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)
