"""The spread of the arms' means, which is where a jump lands (empirical Bayes)."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench.policies.auto.rewards import Shape, rarity

CENTRE, SPREAD, ROUNDS = range(3)


class Population(NamedTuple):
    fitted: Floats  # The mean and variance, averaged over rounds with weights that rise linearly.
    prior_spread: float

    def follow(self, means: Floats, shape: Shape) -> None:
        centre = squares = 0.0
        for arm in range(len(means)):
            centre += means[arm]
        centre /= len(means)
        for arm in range(len(means)):
            squares += (means[arm] - centre) * (means[arm] - centre)
        # A few arms say little about a spread, so two imagined ones join them.
        scale = rarity(centre, shape) * rarity(centre, shape) if shape.clicks else shape.scatter
        spread = (squares + 2 * self.prior_spread * scale) / (len(means) + 1)

        fitted = self.fitted
        fitted[ROUNDS] += 1
        rate = 2 / (fitted[ROUNDS] + 1)
        fitted[CENTRE] += rate * (centre - fitted[CENTRE])
        fitted[SPREAD] += rate * (spread - fitted[SPREAD])

    def begin_at(self, centre: float, spread: float) -> None:
        self.fitted[CENTRE], self.fitted[SPREAD], self.fitted[ROUNDS] = centre, spread, 1


def new_population(prior_spread: float) -> Population:
    return Population(np.zeros(3), prior_spread)
