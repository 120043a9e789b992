"""What all the rewards so far say: their kind and scale, and the spread of the arms' means."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench.policies.auto.arm_status import ArmStatus

LEAST_CHANCE = 1e-5  # Keeps a click rate off 0 and 1, where its variance and a likelihood would vanish.


class RewardProfile(NamedTuple):
    """Rewards are `clicks` while all are 0 or 1, or while most are 0 and none is negative."""

    clicks: bool
    scatter: float  # The variance of all rewards, whatever the arm.
    size: float  # Of an average click: E[r | r > 0].
    ceiling: float  # E[r²] / E[r], so that clicks with mean m have variance m·(ceiling − m).


class Rewards(NamedTuple):
    """Running totals over all arms, one number each."""

    seen: Floats
    mean: Floats
    squared_deviations: Floats
    nonzero: Floats
    negative: Floats
    not_binary: Floats

    @property
    def learns_scale(self) -> bool:
        return True

    def take_in(self, reward: float) -> RewardProfile:
        self.seen[0] += 1
        deviation = reward - self.mean[0]
        self.mean[0] += deviation / self.seen[0]
        self.squared_deviations[0] += deviation * (reward - self.mean[0])
        self.nonzero[0] += reward != 0
        self.negative[0] += reward < 0
        self.not_binary[0] += reward != 0 and reward != 1
        return self.profile()

    def profile(self) -> RewardProfile:
        mean, scatter = self.mean[0], self.squared_deviations[0] / self.seen[0]
        nonzero_share = self.nonzero[0] / self.seen[0]
        if self.not_binary[0] > 0 and self.negative[0] == 0 and nonzero_share < 0.5 and mean > 0:
            return RewardProfile(True, scatter, mean / nonzero_share, mean + scatter / mean)
        return RewardProfile(self.not_binary[0] == 0, scatter, 1.0, 1.0)


def click_variance(mean: float, profile: RewardProfile) -> float:
    return max(mean * (profile.ceiling - mean), LEAST_CHANCE * profile.ceiling * profile.ceiling)


def rarity(mean: float, profile: RewardProfile) -> float:
    """How far a click mean is from the nearer end of its range."""
    return max(min(mean, profile.ceiling - mean), LEAST_CHANCE * profile.ceiling)


def new_rewards() -> Rewards:
    return Rewards(*np.zeros((6, 1)))


class Population(NamedTuple):
    """The arms' means, among which a jump lands (empirical Bayes).

    Their mean and variance are averaged over `rounds`, with weights that rise linearly. One number each.
    """

    centre: Floats
    spread: Floats
    rounds: Floats
    prior_spread: float

    def follow(self, means: Floats, arm_status: ArmStatus, profile: RewardProfile) -> None:
        centre = squares = 0.0
        for arm in range(len(means)):
            centre += arm_status.started[arm] * means[arm]
        centre /= arm_status.n_started[0]
        for arm in range(len(means)):
            squares += arm_status.started[arm] * (means[arm] - centre) * (means[arm] - centre)
        # A few arms say little about a spread, so two imagined ones join them.
        scale = rarity(centre, profile) * rarity(centre, profile) if profile.clicks else profile.scatter
        spread = (squares + 2 * self.prior_spread * scale) / (arm_status.n_started[0] + 1)

        self.rounds[0] += 1
        rate = 2 / (self.rounds[0] + 1)
        self.centre[0] += rate * (centre - self.centre[0])
        self.spread[0] += rate * (spread - self.spread[0])

    def begin_at(self, centre: float, spread: float) -> None:
        self.centre[0], self.spread[0], self.rounds[0] = centre, spread, 1


def new_population(prior_spread: float) -> Population:
    return Population(np.zeros(1), np.zeros(1), np.zeros(1), prior_spread)
