"""The posterior of one part of a reward, its chance or its amount, as factors that multiply."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsbench._common.clock import WEEK
from nsbench._common.types import Floats, Ints, Mask, Rng
from nsbench._evaluate.grouping import numbered
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.weighting import Sample
from nsbench._evaluate.model.likelihoods import Binomial, Likelihood, QuasiGamma
from nsbench._evaluate.model.pooling import pooled
from nsbench._evaluate.model.posterior import Posterior
from nsbench._evaluate.model.priors import cycle_priors, drift_priors, segment_priors

_WORLDS_FOR_A_MEAN = 50
_PERIODS_AT_ONE_LEVEL = 8  # An arm's drift from one such span to the next is not put down to the segments.


class Factor(NamedTuple):
    column: Ints  # Of each step.
    draw: Ints  # Of each world.
    values: NDArray[np.float32]  # [draw, column, arm], with the trend as one more arm.


class RewardPart:
    """The segments are fitted first, then the cycle, and the drift given both."""

    def __init__(
        self, history: LogHistory, kind: type[Likelihood], sample: Sample, scatter: float, rng: Rng
    ) -> None:
        self._timeline, n_arms = history.timeline, len(history.arms)
        self._stages: list[tuple[Ints, Posterior]] = []
        known: Floats | float = 1.0
        self._segments, self._by_segment = history.segments, None
        self.of_segments: Floats | float = 1.0  # The usual factor of each row.
        if not sample.total.any():
            return
        if self._segments and sample.segment is not None:
            count, spans = len(self._segments.names), self._timeline.period // _PERIODS_AT_ONE_LEVEL
            finer = sample._replace(step=sample.step * count + sample.segment)
            total, trials = pooled(
                finer, np.tile(np.arange(count), len(spans)), n_arms, 1.0, spans.repeat(count)
            )
            likelihood = _likelihood(kind, total / scatter, trials / scatter)
            self._by_segment = Posterior(
                likelihood, segment_priors(self._segments.groupings), shrinks_trend=False
            )
            usual = self.draw_segments(_WORLDS_FOR_A_MEAN, rng).mean(axis=0)
            known = self.of_segments = usual[sample.segment, sample.arm]
        if self._timeline.hour is not None:
            hours, slot = np.unique(self._timeline.hour, return_inverse=True)
            counts = pooled(sample, slot, n_arms, known, numbered(self._timeline.start // WEEK))
            cycle = Posterior(_likelihood(kind, *counts), cycle_priors(hours), trend_is_known=True)
            self._stages.append((slot, cycle))
            draws = cycle.draw(np.ones(_WORLDS_FOR_A_MEAN, bool), rng)
            usual = self._around_1(slot, draws).mean(axis=0)
            known = known * usual[sample.arm, slot[sample.step]]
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
            factors.append(factor_of(column, np.arange(len(means)), means))
        return factors

    def draw_segments(self, n_worlds: int, rng: Rng) -> Floats:
        """Each segment's factor, [world, segment, arm], with the trend as one more arm."""
        assert self._segments
        if self._by_segment is None:
            return np.ones((n_worlds, len(self._segments.names), 1))
        means = self._by_segment.draw(np.ones(n_worlds, bool), rng)
        return (means / (means @ self._segments.shares)[..., None]).mT

    def _around_1(self, slot: Ints, means: Floats) -> Floats:
        return means / np.average(means, axis=2, weights=np.bincount(slot, self._timeline.traffic))[..., None]


def factor_of(column: Ints, draw: Ints, means: Floats) -> Factor:
    return Factor(column, draw, np.ascontiguousarray(means.mT, np.float32))


def _likelihood(kind: type[Likelihood], total: Floats, trials: Floats) -> Likelihood:
    return Binomial(total, np.maximum(trials, total)) if kind is Binomial else QuasiGamma(total, trials)
