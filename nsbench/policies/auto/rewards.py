"""What all the rewards so far say about their kind and scale."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats

COUNT, MEAN, SQUARED_DEVIATIONS, NONZERO, NEGATIVE, NOT_BINARY = range(6)
LEAST_CHANCE = 1e-5  # Keeps a click rate off 0 and 1, where its variance and a likelihood would vanish.


class Shape(NamedTuple):
    """Rewards are `clicks` while all are 0 or 1, or while most are 0 and none is negative."""

    clicks: bool
    scatter: float  # The variance of all rewards, whatever the arm.
    size: float  # Of an average click: E[r | r > 0].
    ceiling: float  # E[r²] / E[r], so that clicks with mean m have variance m·(ceiling − m).


class Rewards(NamedTuple):
    moments: Floats

    def take_in(self, reward: float) -> Shape:
        moments = self.moments
        moments[COUNT] += 1
        deviation = reward - moments[MEAN]
        moments[MEAN] += deviation / moments[COUNT]
        moments[SQUARED_DEVIATIONS] += deviation * (reward - moments[MEAN])
        moments[NONZERO] += reward != 0
        moments[NEGATIVE] += reward < 0
        moments[NOT_BINARY] += reward != 0 and reward != 1

        mean, scatter = moments[MEAN], moments[SQUARED_DEVIATIONS] / moments[COUNT]
        nonzero_share = moments[NONZERO] / moments[COUNT]
        if moments[NOT_BINARY] > 0 and moments[NEGATIVE] == 0 and nonzero_share < 0.5 and mean > 0:
            return Shape(True, scatter, mean / nonzero_share, mean + scatter / mean)
        return Shape(moments[NOT_BINARY] == 0, scatter, 1.0, 1.0)


def click_variance(mean: float, shape: Shape) -> float:
    return max(mean * (shape.ceiling - mean), LEAST_CHANCE * shape.ceiling * shape.ceiling)


def rarity(mean: float, shape: Shape) -> float:
    """How far a click mean is from the nearer end of its range."""
    return max(min(mean, shape.ceiling - mean), LEAST_CHANCE * shape.ceiling)


def new_rewards() -> Rewards:
    return Rewards(np.zeros(6))
