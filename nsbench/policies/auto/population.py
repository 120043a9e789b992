"""The spread of the arms' means, which is where a jump lands (empirical Bayes)."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench.policies.auto.rewards import RewardProfile, rarity
from nsbench.policies.auto.roster import Roster


class Population(NamedTuple):
    """The mean and variance, averaged over `rounds` with weights that rise linearly. One number each."""

    centre: Floats
    spread: Floats
    rounds: Floats
    prior_spread: float

    def follow(self, means: Floats, roster: Roster, profile: RewardProfile) -> None:
        centre = squares = 0.0
        for arm in range(len(means)):
            centre += roster.started[arm] * means[arm]
        centre /= roster.n_started[0]
        for arm in range(len(means)):
            squares += roster.started[arm] * (means[arm] - centre) * (means[arm] - centre)
        # A few arms say little about a spread, so two imagined ones join them.
        scale = rarity(centre, profile) * rarity(centre, profile) if profile.clicks else profile.scatter
        spread = (squares + 2 * self.prior_spread * scale) / (roster.n_started[0] + 1)

        self.rounds[0] += 1
        rate = 2 / (self.rounds[0] + 1)
        self.centre[0] += rate * (centre - self.centre[0])
        self.spread[0] += rate * (spread - self.spread[0])

    def begin_at(self, centre: float, spread: float) -> None:
        self.centre[0], self.spread[0], self.rounds[0] = centre, spread, 1


def new_population(prior_spread: float) -> Population:
    return Population(np.zeros(1), np.zeros(1), np.zeros(1), prior_spread)
