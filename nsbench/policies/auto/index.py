"""An optimistic estimate of an arm's mean, which prices what a pull would teach."""

import math
from typing import NamedTuple

from nsbench.policies.auto.bank import Forecast
from nsbench.policies.auto.rewards import RewardProfile


class OptimisticIndex(NamedTuple):
    """The shape of a finite-horizon Gittins index, over the rounds in which new knowledge stays useful."""

    optimism: float
    patience: float  # Already divided by √K: with more arms, each is less likely to be the one that pays.
    skew: float

    def optimistic_mean(self, forecast: Forecast, profile: RewardProfile) -> float:
        gain = forecast.uncertainty / (forecast.uncertainty + forecast.noise)
        z_squared = self.optimism * math.log(1 + self.patience * forecast.useful_rounds * gain)
        bound = forecast.centre + math.sqrt(z_squared * forecast.uncertainty)
        if profile.clicks:  # The Cornish-Fisher term: a Beta posterior near 0 has a long upper tail.
            bound += self.skew * z_squared * gain * (profile.ceiling - 2 * forecast.centre)
        return bound
