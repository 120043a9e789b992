"""What a pull of an arm is worth: its mean, and what the pull could reveal."""

import math
from typing import NamedTuple

from nsbench._policies.auto.bank import Forecast, Situation
from nsbench._policies.auto.rewards import Shape


class Index(NamedTuple):
    optimism: float
    patience: float  # Already divided by √K: with more arms, each is less likely to be the one that pays.
    staleness: float
    skew: float
    recheck: float

    def optimistic_mean(
        self, forecast: Forecast, pulls: float, rounds_left: float, hazard: float, shape: Shape
    ) -> float:
        """The shape of a finite-horizon Gittins index, for the rounds in which new knowledge stays useful."""
        useful_rounds = 1 / (1 / rounds_left + self.staleness * (hazard + forecast.staling))
        gain = forecast.uncertainty / (forecast.uncertainty + forecast.noise)
        # A pull tells of the present mean, and of the long-run average, which never goes stale.
        z_squared = self.optimism * math.log(1 + self.patience * (useful_rounds * gain + rounds_left / pulls))
        bound = forecast.centre + math.sqrt(z_squared * forecast.uncertainty)
        if shape.clicks:  # The Cornish-Fisher term: a Beta posterior near 0 has a long upper tail.
            bound += self.skew * z_squared * gain * (shape.ceiling - 2 * forecast.centre)
        return bound

    def jump_bonus(
        self, now: Situation, centre: float, lead: float, jump: float, rounds_left: float
    ) -> float:
        """A jump pulls the mean to the population's, and costs in every round that it goes unseen."""
        shortfall = lead - now.centre
        # Scarf's bound on E[max(0, fresh mean − lead)], which needs only a mean and a variance.
        upside = (math.sqrt(shortfall * shortfall + now.spread) - shortfall) / 2
        return jump * (now.centre - centre + self.recheck * upside * min(now.gap, rounds_left))
