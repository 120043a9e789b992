"""Learns how much of each term there is, by raising the likelihood of the history."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench.policies.auto_context.filters import Filters, fade_and_add, multiply
from nsbench.policies.auto_context.history import History
from nsbench.policies.vectors import dot

SQUARES, DRAWS, DRIFT_SQUARES, DRIFT_DRAWS = range(4)
CARRIED = 0.8  # The share of its evidence that outlasts a history.


class VarianceFit(NamedTuple):
    """Sets each term's variance to (squares + n·prior) / (draws + n), which is MacKay's (1992) fixed point.

    A weight is made of random steps. `squares` adds up the squares of their estimates from all the rewards,
    and `draws` counts how many of them the rewards have pinned down. Both come from one pass backwards
    through the history, with the disturbance smoother's r and N (Durbin and Koopman 2012).
    """

    terms: Ints  # Of each feature.
    priors: Floats  # [OWN or SHARED, term]
    strengths: Floats  # n, of each term.
    evidence: Floats  # [OWN or SHARED, term, kind]. The DRIFT kinds leave out fresh starts.
    earlier: Floats  # The same, from histories that were cleared.
    slopes: Floats  # r: of the later rewards' log-likelihood, in each filter's weights.
    curvatures: Floats  # N
    scratch: Floats

    def refit(self, filters: Filters, history: History, scale: float) -> None:
        self.slopes.fill(0.0)
        self.curvatures.fill(0.0)
        copy_scaled(self.evidence, self.earlier, 1.0)
        for place in range(history.size[0] - 1, -1, -1):
            self.step_back(filters, history, place)
        for side in range(len(self.priors)):
            for i, term in enumerate(self.terms):
                evidence, strength = self.evidence[side, term], self.strengths[term]
                squares = evidence[SQUARES] + strength * scale * self.priors[side, term]
                filters.variances[side, i] = squares / (evidence[DRAWS] + strength)

    def carry_over(self) -> None:
        copy_scaled(self.earlier, self.evidence, CARRIED)

    def step_back(self, filters: Filters, history: History, place: int) -> None:
        """Takes in an entry's rewards, and then weighs the steps that its weights took before them."""
        entry, workings = history.entries[place], history.workings(place)
        features, kept, covariances = workings.features, workings.kept, workings.covariances
        slopes, curvatures = self.slopes[entry.which], self.curvatures[entry.which]
        side, bend, faded = filters.side(entry.which), self.scratch, filters.scratch
        multiply(bend, curvatures, covariances)
        surprise = entry.surprise - entry.precision * dot(covariances, slopes)
        precision = entry.precision * (1 + entry.precision * dot(covariances, bend))
        for i, term in enumerate(self.terms):
            slopes[i] += surprise * features[i]
            bend[i] = precision / 2 * features[i] - entry.precision * bend[i]  # N gains x·bendᵀ + bend·xᵀ.
            variance = filters.variances[side, i]
            step = variance * (1 - kept[i] * kept[i])
            evidence, draws = self.evidence[side, term], step * (curvatures[i, i] + 2 * features[i] * bend[i])
            evidence[SQUARES] += step * variance * slopes[i] * slopes[i]
            evidence[DRAWS] += draws
            if kept[i] > 0:
                evidence[DRIFT_SQUARES] += step * slopes[i] * slopes[i]
                evidence[DRIFT_DRAWS] += draws
            slopes[i] *= kept[i]
            bend[i] *= kept[i]
            faded[i] = kept[i] * features[i]
        fade_and_add(curvatures, kept, faded, bend)


def copy_scaled(target: Floats, source: Floats, factor: float) -> None:
    for place in range(source.size):
        target.flat[place] = factor * source.flat[place]


def new_variance_fit(filters: Filters, terms: Ints, priors: Floats) -> VarianceFit:
    evidence, earlier = np.zeros((2, *priors.shape, 4))
    slopes, curvatures = np.zeros(filters.weights.shape), np.zeros(filters.covariances.shape)
    strengths = np.ones(priors.shape[1])
    return VarianceFit(terms, priors, strengths, evidence, earlier, slopes, curvatures, np.zeros(len(terms)))
