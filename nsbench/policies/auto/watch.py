"""When to look again at an arm that may have overtaken the leader unseen.

A confidence bound never returns to an arm that is known to be bad: a jump is too unlikely to widen it.
"""

import math
from typing import NamedTuple

from nsbench._common.types import Floats
from nsbench.policies.auto.bank import Situation
from nsbench.policies.auto.hypotheses import TINY, likelihood
from nsbench.policies.auto.rewards import RewardProfile


class Watch(NamedTuple):
    """Shiryaev's odds, per arm, that its mean is now one deviation of the population above the leader's.

    A good reward raises them, so it is followed up at once; a bad one ends the look.
    """

    odds: Floats  # As of the arm's last pull.
    recheck: float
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
        return self.recheck * odds * upside * unseen_rounds * per_pull, per_pull
