"""An arm's index: an optimistic estimate of its mean, and a bonus for checking it again."""

import math
from typing import NamedTuple

from nsbench._common.types import Floats
from nsbench.policies.auto.bank import Forecast, Situation
from nsbench.policies.auto.hypotheses import TINY, likelihood
from nsbench.policies.auto.rewards import RewardProfile


class Recheck(NamedTuple):
    """Shiryaev's odds, per arm, that its mean is now one deviation of the population above the leader's.

    A confidence bound never returns to an arm that is known to be bad, as a jump is too unlikely to widen it.
    A good reward raises the odds, so it is followed up at once; a bad one ends the look.
    """

    odds: Floats  # As of the arm's last pull.
    weight: float
    proof: float

    def weigh_reward(
        self,
        now: Situation,
        new_odds: float,
        mean: float,
        noise: float,
        reward: float,
        profile: RewardProfile,
    ) -> None:
        if mean >= now.lead:
            self.odds[now.arm] = 0.0
            return
        overtaken = likelihood(now.lead + math.sqrt(now.spread), 1 / noise, reward, profile)
        unchanged = likelihood(mean, 1 / noise, reward, profile)
        self.odds[now.arm] = min((self.odds[now.arm] + new_odds) * overtaken / unchanged, 1.0)

    def look_bonus(
        self, now: Situation, new_odds: float, rate: float, mean: float, noise: float, rounds_left: float
    ) -> tuple[float, float]:
        """The regret expected from not having looked, shared over a look's pulls; and one pull's share."""
        odds = self.odds[now.arm] + new_odds
        unseen_rounds = min(odds / (rate + TINY), rounds_left)
        shortfall = now.lead - now.centre
        # A bound on E[max(0, fresh mean − lead)] from a mean and a variance, with a heavy tail.
        upside = (math.sqrt(shortfall * shortfall + now.spread) - shortfall) / 2
        climb = now.lead + math.sqrt(now.spread) - mean
        per_pull = climb * climb / (climb * climb + self.proof * noise + TINY)
        return self.weight * odds * upside * unseen_rounds * per_pull, per_pull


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


class ScoreInputs(NamedTuple):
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
