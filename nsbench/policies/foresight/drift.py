"""Which of auto's drift models, and how much noise, best explain what an arm's cycles leave over."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench.policies.auto.bank import PRIOR, RATE, SWING
from nsbench.policies.foresight.cycles import CycleTable
from nsbench.policies.foresight.history import BINS, History

POOLED_PULLS = 9  # An arm's noise counts this many imagined pulls at the noise of all arms.
POOLED_EVIDENCE = 4.0  # The most, in log odds, that the other arms can say against a model.
LOG_EVERY = 32  # Variances are multiplied up between logarithms, but not so far as to overflow.

# The rows of `Drifts.lanes`: a filter for each model, and the log posterior over all arms, now and before.
CENTRE, VARIANCE, SQUARES, PRODUCT, LOG_PRODUCT, GATHERED, POOLED = range(7)


class Drift(NamedTuple):
    rate: float
    swing: float  # In units of the noise, as in auto.
    noise: float


def kept_share(rate: float, gap: float) -> float:
    """Of a drifting mean's distance from its level, after `gap` rounds."""
    return 1 / (1 + rate * gap)


class Drifts(NamedTuple):
    """Models are the last axis, so that the compiler can update several at once."""

    models: Floats  # auto's.
    lanes: Floats
    residuals: Floats  # Of the last arm, by place in its history.
    noise: Floats  # Of all arms, as of the last fit.
    squares: Floats  # Toward the next.
    pulls: Floats

    def begin(self, scatter: float) -> None:
        if self.noise[0] == 0:
            self.noise[0] = scatter

    def choose(self, history: History, cycles: CycleTable, arm: int, count: int, pooling: bool) -> Drift:
        """For the residuals from the arm's first `count` cycles and its mean.

        With `pooling`, the arm leans on what all arms showed in the last fit, and counts in the next.
        """
        lanes, residuals, pulls, total, within = self.lanes, self.residuals, 0.0, 0.0, 0.0
        for place in range(history.lengths[arm]):
            now = history.bins[arm, place]
            residuals[place] = now.mean_reward - cycles.wave(arm, count, now.t)
            pulls, total, within = (
                pulls + now.pulls,
                total + now.pulls * residuals[place],
                within + now.squares,
            )
        for place in range(history.lengths[arm]):
            residuals[place] -= total / pulls
        self.filter_residuals(history, arm)
        # The cycles were fitted to these same rewards, so their residuals are too small.
        inflation = pulls / max(pulls - 1 - 2 * count, 0.3 * pulls, 0.3)
        best, highest = 0, -math.inf
        for model in range(lanes.shape[1]):
            lanes[SQUARES, model] = (lanes[SQUARES, model] + within) * inflation
            score = self.log_likelihood(pulls, lanes[SQUARES, model], lanes[LOG_PRODUCT, model])
            if pooling:
                lanes[GATHERED, model] += score
                score += lanes[POOLED, model]
            if score > highest:
                best, highest = model, score
        if pooling:
            self.squares[0] += lanes[SQUARES, best]
            self.pulls[0] += pulls
        noise = self.noise_of(pulls, lanes[SQUARES, best])
        return Drift(self.models[RATE, best], self.models[SWING, best], noise)

    def filter_residuals(self, history: History, arm: int) -> None:
        models, lanes, before, length = self.models, self.lanes, 0.0, history.lengths[arm]
        for model in range(lanes.shape[1]):
            lanes[CENTRE, model] = lanes[SQUARES, model] = lanes[LOG_PRODUCT, model] = 0.0
            lanes[VARIANCE, model], lanes[PRODUCT, model] = models[SWING, model], 1.0
        for place in range(length):
            now, residual = history.bins[arm, place], self.residuals[place]
            gap, pulls, before = now.t - before, now.pulls, now.t
            for model in range(lanes.shape[1]):
                kept = kept_share(models[RATE, model], gap)
                variance = kept * kept * lanes[VARIANCE, model] + (1 - kept * kept) * models[SWING, model]
                error, noise_share = residual - kept * lanes[CENTRE, model], 1 / (1 + pulls * variance)
                lanes[SQUARES, model] += pulls * error * error * noise_share
                lanes[PRODUCT, model] *= 1 + pulls * variance
                lanes[CENTRE, model] = residual - error * noise_share
                lanes[VARIANCE, model] = variance * noise_share
            if place % LOG_EVERY == LOG_EVERY - 1 or place == length - 1:
                for model in range(lanes.shape[1]):
                    lanes[LOG_PRODUCT, model] += math.log(lanes[PRODUCT, model])
                    lanes[PRODUCT, model] = 1.0

    def noise_of(self, pulls: float, squares: float) -> float:
        return (squares + POOLED_PULLS * self.noise[0]) / (pulls + POOLED_PULLS)

    def log_likelihood(self, pulls: float, squares: float, log_variances: float) -> float:
        """Of a filter's errors, at the likeliest noise. `squares` and the variances are in its units."""
        return -0.5 * (log_variances + (pulls + POOLED_PULLS) * math.log(self.noise_of(pulls, squares)))

    def pool(self, scatter: float) -> None:
        """Ends a fit. Rewards without any noise still leave a little, as it is divided by."""
        lanes, highest = self.lanes, -math.inf
        for model in range(lanes.shape[1]):
            lanes[GATHERED, model] += math.log(self.models[PRIOR, model] + 1e-300)
            highest = max(highest, lanes[GATHERED, model])
        for model in range(lanes.shape[1]):
            lanes[POOLED, model] = max(lanes[GATHERED, model] - highest, -POOLED_EVIDENCE)
            lanes[GATHERED, model] = 0.0
        self.noise[0] = (self.squares[0] + 0.01 * scatter) / self.pulls[0]
        self.squares[0] = self.pulls[0] = 0.0


def new_drifts(models: Floats) -> Drifts:
    return Drifts(models, np.zeros((7, models.shape[1])), np.zeros(BINS), *np.zeros((3, 1)))
