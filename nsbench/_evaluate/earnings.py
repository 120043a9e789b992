"""What the bandit that wrote a journal has earned over an even split, by its own exploration alone."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv

from nsbench._common.student import ALPHA
from nsbench._common.types import Floats, Ints
from nsbench._evaluate.intervals import MedianInterval

FEWEST_REWARDS = 5


class Earnings(NamedTuple):
    choices: int
    total: float
    uplift: MedianInterval | None = None  # None if the journal cannot say.
    even_total: float = np.nan

    @property
    def are_clear(self) -> bool:
        return self.uplift is not None and self.uplift.low > 0


def even_split_shares(propensity: Floats, n_live: Ints) -> Floats:
    """The weights, which sum to 1, under which the rows stand for an even split of the live arms."""
    weights = 1 / (propensity * n_live)
    return weights / weights.sum()


def earnings_of(reward: Floats, propensity: Floats | None, n_live: Ints) -> Earnings:
    """The interval is for the even split's share of the bandit's mean reward, with the delta method's error.

    A few explored rows weigh much, so that share is skewed. As in Fay and Feuer's (1997) interval, it is
    taken to have a gamma distribution, and each end allows for one more of the heaviest rows.
    """
    untold, mean = Earnings(len(reward), float(reward.sum())), reward.mean()
    if propensity is None or mean <= 0:
        return untold
    shares = even_split_shares(propensity, n_live)
    even, rewarded = float(shares @ reward), reward[reward != 0]
    if even <= 0 or len(rewarded) / len(reward) / (shares @ shares) < FEWEST_REWARDS:
        return untold
    share = even / mean
    variance = ((shares * (reward - even) - share * (reward - mean) / len(reward)) ** 2).sum() / mean**2
    # The explored rows may lack the large orders, so their sizes vary at least as all the orders' do.
    variance = max(variance, rewarded.var() * ((shares - 1 / len(reward))[reward != 0] ** 2).sum() / mean**2)
    size = (rewarded**2).sum() / np.abs(rewarded).sum()
    least, most = (
        _gamma_quantile(share + move, variance + move**2, level)
        for extreme, level in ((min(reward.min(), 0), ALPHA / 2), (size, 1 - ALPHA / 2))
        for move in [shares.max() * (extreme - even) / mean]
    )
    if not least > 0:
        return untold
    uplift = MedianInterval(1 / share - 1, 1 / most - 1, 1 / least - 1)
    return untold._replace(uplift=uplift, even_total=even * len(reward))


def _gamma_quantile(mean: float, variance: float, level: float) -> float:
    if mean <= 0 or variance == 0:
        return mean
    return float(gammaincinv(mean**2 / variance, level) * variance / mean)
