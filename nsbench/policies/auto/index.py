"""An optimistic estimate of an arm's mean, which prices what a pull would teach."""

import math
from typing import NamedTuple

from nsbench._common.types import Floats
from nsbench.policies.auto.bank import Forecast
from nsbench.policies.auto.hypotheses import TINY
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


class Outlooks(NamedTuple):
    """What each arm's score rests on, so that it can be lowered for each pull that is still on its way."""

    means: Floats
    noises: Floats
    uncertainties: Floats
    useful_rounds: Floats
    jump_moves: Floats
    look_bonuses: Floats
    look_shares: Floats  # Of a look, that one pull is.

    def note(self, arm: int, forecast: Forecast, jump_move: float, look: tuple[float, float]) -> None:
        self.means[arm], self.uncertainties[arm], self.noises[arm], self.useful_rounds[arm] = forecast
        self.jump_moves[arm] = jump_move
        self.look_bonuses[arm], self.look_shares[arm] = look

    def score(self, arm: int, waiting: float, rule: OptimisticIndex, profile: RewardProfile) -> float:
        """A pull on its way will teach what it teaches, so its share of the optimism is already spent."""
        uncertainty, look = self.uncertainties[arm], self.look_bonuses[arm]
        if waiting > 0:
            uncertainty /= 1 + waiting * uncertainty / (self.noises[arm] + TINY)
            look /= 1 + waiting * self.look_shares[arm]
        forecast = Forecast(self.means[arm], uncertainty, self.noises[arm], self.useful_rounds[arm])
        return rule.optimistic_mean(forecast, profile) + self.jump_moves[arm] + look
