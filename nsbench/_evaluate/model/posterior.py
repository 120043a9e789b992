"""A hierarchical posterior over the arms' levels, on the scale of a likelihood's link.

    level[arm, column] = trend[column] + effect[arm, column]

Ordinary arms draw their effects from one prior. An exceptional arm has a wide one of its own, so that a
lone winner is not shrunk into the crowd.

Given the trend, arms are independent. Laplace's method gives each arm's evidence for each prior, and the
rest is sums: there is no chain to converge.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from nsbench._common.types import Floats, Ints, Mask, Rng
from nsbench._evaluate.model.likelihoods import Likelihood
from nsbench._evaluate.model.priors import Prior
from nsbench._evaluate.model.trend import TREND_SPREAD, smoothed, trend_of

_EXCEPTIONAL_SHARES = {0: 3, 0.002: 0.3, 0.02: 1, 0.08: 0.7, 0.25: 0.3}
_EXCEPTIONAL_SPREAD = 0.2  # The least that such an arm's prior has. The wider ones count for more.
_CANDIDATES = 12
_NEWTON_STEPS, _LONGEST_STEP, _TOLERANCE = 60, 1.5, 1e-3
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


class LaplaceFit(NamedTuple):
    """Some arms under one prior, in which level = centre + root·u and u ~ N(0, I)."""

    likelihood: Likelihood
    root: Floats
    centre: Floats
    mode: Floats  # Of u, [arm, term, 1].
    scale: Floats  # S, such that S·Sᵀ is the posterior covariance of u.
    level: Floats

    @property
    def covariance(self) -> Floats:
        """Of the levels, [arm, column, column]."""
        root = self.root @ self.scale
        return root @ root.mT


class Posterior:
    """The first of the `priors` has no spread. With `trend_is_known`, draws leave out the trend's error.

    With `shrinks_trend`, the columns' levels are drawn towards each other, as far as they look alike.
    """

    def __init__(
        self,
        likelihood: Likelihood,
        priors: list[Prior],
        trend_is_known: bool = False,
        shrinks_trend: bool = True,
    ) -> None:
        self._likelihood, self._priors, self._trend_is_known = likelihood, priors, trend_is_known
        self._shrinks_trend = shrinks_trend
        self._trend = trend_of(likelihood)
        self._ordinary = self._evidence()  # [prior, arm]

        spreads, weights = np.array([(prior.spread, prior.weight) for prior in priors]).T
        weights, wide_weights = (
            each / each.sum() for each in (weights, weights * spreads**2 * (spreads >= _EXCEPTIONAL_SPREAD))
        )
        wide = self._ordinary + _log(wide_weights)[:, None]
        self._own_priors, self._exceptional = softmax(wide, axis=0).cumsum(axis=0), logsumexp(wide, axis=0)

        shares, share_weights = np.array(list(_EXCEPTIONAL_SHARES.items())).T
        fits = np.array([np.logaddexp(*self._either(share, self._ordinary)).sum(axis=1) for share in shares])
        joint = fits + np.log(np.outer(share_weights / share_weights.sum(), weights))
        self._chances = softmax(joint)  # [share of exceptional arms, prior]
        self.log_evidence_of_a_difference = float(logsumexp(joint) - fits[0, 0])

    def draw(self, arms_differ: Mask, rng: Rng) -> Floats:
        """Plausible means, [world, arm, column], with the trend as one more arm."""
        chosen = self._choose_priors(len(arms_differ), rng) * arms_differ[:, None]
        levels = np.tile(self._trend, (len(chosen), chosen.shape[1] + 1, 1))
        fits = []
        for number in np.unique(chosen):
            arms = np.flatnonzero((chosen == number).any(axis=0))
            fit, uses = self._fit(self._priors[number], arms), chosen[:, arms] == number
            world, place = np.nonzero(uses)
            turn = uses.cumsum(axis=0)[world, place] - 1
            levels[world, arms[place]] = _draw_levels(fit, turn.max() + 1, rng)[turn, place]
            fits.append((fit, arms, uses))
        if not self._trend_is_known:
            _draw_trend(levels, fits, rng)
        levels = smoothed(levels, self._likelihood) if self._shrinks_trend else levels
        return self._likelihood.mean(self._at_the_logs_mean(levels, rng))

    def _choose_priors(self, n_worlds: int, rng: Rng) -> Ints:
        """[world, arm]"""
        picks = rng.choice(self._chances.size, n_worlds, p=self._chances.ravel())
        share, shared = np.unravel_index(picks, self._chances.shape)
        shares = np.array(list(_EXCEPTIONAL_SHARES))[share, None]
        ordinary, exceptional = self._either(shares, self._ordinary[shared])
        world, arm = np.nonzero(rng.logistic(size=ordinary.shape) < exceptional - ordinary)
        chosen = np.repeat(shared[:, None], ordinary.shape[1], axis=1)
        chosen[world, arm] = (self._own_priors[:-1, arm] < rng.random(len(arm))).sum(axis=0)
        return chosen

    def _at_the_logs_mean(self, levels: Floats, rng: Rng) -> Floats:
        """The level of all arms together is known far better than their separate draws suggest."""
        for _ in range(3):
            parts = self._likelihood.slope_and_information(levels[:, :-1])
            slope, information = (part.sum(axis=(1, 2), keepdims=True) for part in parts)
            levels = levels + np.clip(slope / information, -1, 1)
        return levels + rng.standard_normal(slope.shape) / np.sqrt(np.maximum(information, 1))

    def _either(self, share: Floats, ordinary: Floats) -> tuple[Floats, Floats]:
        """The log weights of an arm's being ordinary, and exceptional."""
        return ordinary + np.log1p(-share), self._exceptional + _log(share)

    def _evidence(self) -> Floats:
        _, information = self._likelihood.slope_and_information(self._trend)
        # The trend was fitted to these arms. As in REML, each pays only for the freedom that this left it.
        leverage = information**2 / (information.sum(axis=0) + 1e-12)
        freedom = 1 - leverage.sum(axis=1) / (information.sum(axis=1) + 1e-12)
        rows, level = [], None
        for prior in self._priors:
            fit = self._fit(prior, slice(None), level)
            volume = np.log(np.diagonal(fit.scale, axis1=1, axis2=2)).sum(axis=1)
            level, at_the_mode = fit.level, fit.likelihood.log_likelihood(fit.level).sum(axis=1)
            rows.append(
                at_the_mode - (fit.mode**2).sum(axis=(1, 2)) / 2 + freedom * volume + _laplace_error(fit)
            )
        return np.array(rows)

    def _fit(self, prior: Prior, arms: Ints | slice, start: Floats | None = None) -> LaplaceFit:
        """By Newton's method."""
        likelihood, root = type(self._likelihood)(*(part[arms] for part in self._likelihood)), prior.root
        # This keeps the prior's mean reward on the trend, unless that would put a great winner out of reach.
        variance = np.minimum((root**2).sum(axis=1), 1)
        centre = self._trend - likelihood.convexity(self._trend.mean()) * variance / 2
        level = np.broadcast_to(self._trend, likelihood.trials.shape) if start is None else start
        for _ in range(_NEWTON_STEPS):
            slope, information = likelihood.slope_and_information(level)
            precision = np.eye(root.shape[1]) + root.T @ (information[..., None] * root)
            mode = np.linalg.solve(precision, root.T @ (information * (level - centre) + slope)[..., None])
            step = centre + (root @ mode)[..., 0] - level
            longest = np.abs(step).max(axis=1, keepdims=True)
            level = level + step * _LONGEST_STEP / np.maximum(longest, _LONGEST_STEP)
            if longest.max() < _TOLERANCE:
                break
        return LaplaceFit(
            likelihood, root, centre, mode, np.linalg.inv(np.linalg.cholesky(precision)).mT, level
        )


def _laplace_error(fit: LaplaceFit) -> Floats:
    """The next terms of the log evidence. Over hundreds of thin arms, they outweigh the data."""
    likelihood, covariance = fit.likelihood, fit.covariance
    variance = np.diagonal(covariance, axis1=1, axis2=2)
    _, information = likelihood.slope_and_information(fit.level)
    around = likelihood.log_likelihood(fit.level + _NODES[:, None, None] * np.sqrt(variance))
    even = np.average(around, axis=0, weights=_NODE_WEIGHTS) - likelihood.log_likelihood(fit.level)
    third = information * likelihood.convexity(fit.level)
    kernel = covariance * (variance[:, :, None] * variance[:, None] / 8 + covariance**2 / 12)
    return (even + information * variance / 2).sum(axis=1) + np.einsum("ap,apq,aq->a", third, kernel, third)


def _draw_levels(fit: LaplaceFit, count: int, rng: Rng) -> Floats:
    """[draw, arm, column]. Laplace's tail is too long for few clicks, so each is resampled by weight."""
    best, best_weight = np.zeros((count, *fit.level.shape)), np.full((count, len(fit.level)), -np.inf)
    for _ in range(_CANDIDATES):
        noise = rng.standard_normal((*fit.mode.shape[:2], count))
        u = fit.mode + fit.scale @ noise
        levels = fit.centre + np.moveaxis(fit.root @ u, 2, 0)
        weight = fit.likelihood.log_likelihood(levels).sum(axis=2) + (noise**2 - u**2).sum(axis=1).T / 2
        weight += rng.gumbel(size=weight.shape)
        wins = weight > best_weight
        best[wins], best_weight[wins] = levels[wins], weight[wins]
    return best


def _draw_trend(levels: Floats, fits: list[tuple[LaplaceFit, Ints, Mask]], rng: Rng) -> None:
    """Moves each world's trend within its error. An arm follows it as far as its own data allow.

    Without this, arms that were never shown together would seem to be compared exactly.
    """
    n_worlds, _, n_columns = levels.shape
    precision = np.tile(np.eye(n_columns) / TREND_SPREAD**2, (n_worlds, 1, 1))
    pull, responses = np.zeros((n_worlds, n_columns)), []
    for fit, _, uses in fits:
        slope, information = fit.likelihood.slope_and_information(fit.level)
        responses.append(np.eye(n_columns) - fit.covariance * information[:, None])
        worlds = uses.any(axis=1)
        precision[worlds] += np.tensordot(1.0 * uses[worlds], information[..., None] * responses[-1], 1)
        pull += uses @ slope
    values, vectors = np.linalg.eigh(precision)
    values = np.maximum(values, TREND_SPREAD**-2)[..., None]  # Vast counts leave rounding errors.
    noise = rng.standard_normal(values.shape) / values**0.5
    moved = vectors @ (vectors.mT @ pull[..., None] / values + noise)
    levels[:, -1] += moved[..., 0]
    for (_, arms, uses), response in zip(fits, responses, strict=True):
        worlds = uses.any(axis=1)
        followed = np.moveaxis(response @ moved[worlds, :, 0].T, 2, 0)
        levels[np.ix_(worlds, arms)] += followed * uses[worlds, :, None]


def _log(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)
