"""The policy: a warm-up, then the arm with the highest index."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, NonNegative, Positive, Rng, Share
from nsbench._compiler.argmax import first_highest
from nsbench.policies.auto.bank import Bank, Situation, new_bank
from nsbench.policies.auto.hazard import Hazard, jump_odds, jump_rate
from nsbench.policies.auto.index import OptimisticIndex
from nsbench.policies.auto.population import Population, new_population
from nsbench.policies.auto.rewards import RewardProfile, Rewards, click_variance, new_rewards, rarity
from nsbench.policies.auto.watch import Watch

# Besides the pulled arm, this many are scored afresh each round, in turn.
RESCORED = 2
# The prior on the jump rate counts as this share of the horizon already seen.
PRIOR_SHARE = 0.2


class Auto(NamedTuple):
    """Tracks each arm's mean under a bank of drift models with jumps, and plays the highest of

        m + z·s + p·(m₀ − m) + recheck·o·U·(o/h)/L,    z² = optimism·ln(1 + patience·H·g/√K).

    m and s are the posterior mean and deviation, g the Kalman gain, and H the rounds in which new knowledge
    stays useful. p is the chance of a jump since the last pull, h the jump rate, and m₀ the mean of all arms.
    o is the odds that the arm has overtaken the leader, U what that would gain, and L the pulls to check it.

    It joins multiple-model Kalman filtering, Bayesian online change-point detection cut to two hypotheses,
    the shape of the finite-horizon Gittins index, and Shiryaev's change statistic.
    docs/auto.md has the maths.
    """

    horizon: int
    rewards: Rewards
    population: Population
    bank: Bank
    rule: OptimisticIndex
    watch: Watch
    prior_jumps: float
    contagion: float
    # Per arm:
    last_pulled: Floats
    pulls: Floats  # With the prior's imagined pulls, like `sums`.
    sums: Floats
    warnings: Floats  # Extra odds of a jump, from what the other arms did since its last pull.
    means: Floats
    noises: Floats
    scores: Floats

    @property
    def extra_cost(self) -> float:
        return 800

    def select(self, t: int, rng: Rng) -> int:
        scores = self.scores
        if self.population.rounds[0] == 0:
            return t % len(scores)
        return 0 if math.isnan(scores[0]) else first_highest(scores)

    def update(self, t: int, arm: int, reward: float) -> None:
        n_arms, profile = len(self.scores), self.rewards.take_in(reward)
        if self.population.rounds[0] > 0:
            lead = self.leading_mean()
            jumps = self.learn_from(self.situation_of(arm, t, lead), t, reward, profile)
            self.count_pull(arm, t, reward)
            first, count = t * RESCORED, RESCORED
        else:
            self.count_pull(arm, t, reward)
            # There is no scale to learn on until every arm has a reward and two rewards differ.
            if profile.scatter == 0 or t < n_arms - 1:
                return
            self.end_warm_up(profile)
            lead, jumps, first, count = self.leading_mean(), 0.0, 0, n_arms
        for turn in range(count + 1):
            other = arm if turn == count else (first + turn) % n_arms
            self.rescore(self.situation_of(other, t + 1, lead), t + 1, jumps, profile)

    def learn_from(self, now: Situation, t: int, reward: float, profile: RewardProfile) -> float:
        """Returns the number of jumps counted so far."""
        hazard = self.hazard_of(now, t)
        odds = jump_odds(hazard, self.bank.counted_jumps())
        self.watch.weigh_reward(now, odds, self.means[now.arm], self.noises[now.arm], reward, profile)
        self.bank.filter_reward(now, reward, hazard, profile)
        self.warn_others(now, t, self.bank.reweigh_models())
        self.population.follow(self.means, profile)
        return self.bank.counted_jumps()

    def count_pull(self, arm: int, t: int, reward: float) -> None:
        self.last_pulled[arm] = t
        self.pulls[arm] += 1
        self.sums[arm] += reward
        self.warnings[arm] = 0.0

    def end_warm_up(self, profile: RewardProfile) -> None:
        centre, spread, imagined = self.rewards.mean[0], profile.scatter, 0.0
        if profile.clicks:  # A Beta prior worth one of the rarer outcome, around Laplace's estimate.
            count = self.rewards.seen[0]
            centre = (count * centre + profile.ceiling) / (count + 2)
            imagined = profile.ceiling / rarity(centre, profile)
            spread = click_variance(centre, profile) / (1 + imagined)
        self.population.begin_at(centre, spread)
        for arm in range(len(self.scores)):
            self.pulls[arm] += imagined
            self.sums[arm] += imagined * centre
            self.means[arm] = self.sums[arm] / self.pulls[arm]
            self.bank.start_arm(arm, self.means[arm], 1 / self.pulls[arm])

    def leading_mean(self) -> float:
        lead = self.means[0]
        for arm in range(1, len(self.means)):
            lead = max(lead, self.means[arm])
        return lead

    def situation_of(self, arm: int, t: int, lead: float) -> Situation:
        gap, pulls, arms = t - self.last_pulled[arm], self.pulls[arm], self.population
        anchor = self.sums[arm] / pulls
        all_pulls = self.rewards.seen[0] - len(self.scores) + 1  # A first pull shows no noise.
        return Situation(arm, gap, pulls, anchor, all_pulls, arms.centre[0], arms.spread[0], lead)

    def hazard_of(self, now: Situation, t: int) -> Hazard:
        arm_rounds = len(self.scores) * (t + PRIOR_SHARE * self.horizon)
        return Hazard(self.prior_jumps, arm_rounds, now.gap, self.warnings[now.arm])

    def warn_others(self, now: Situation, t: int, surprise: float) -> None:
        """Arms often change together. Each is warned for the part of the pulled arm's gap that it shares."""
        if surprise <= 0:
            return
        # Squared, so that a clear jump counts in full and the flutter of noise hardly at all.
        per_round = self.contagion * surprise * surprise / now.gap
        for other in range(len(self.scores)):
            self.warnings[other] += per_round * min(now.gap, t - self.last_pulled[other])

    def rescore(self, now: Situation, t: int, jumps: float, profile: RewardProfile) -> None:
        hazard = self.hazard_of(now, t)
        rate, odds, rounds_left = jump_rate(hazard, jumps), jump_odds(hazard, jumps), max(self.horizon - t, 1)
        forecast = self.bank.forecast_arm(now, rounds_left, rate, profile)
        self.means[now.arm], self.noises[now.arm] = forecast.centre, forecast.noise
        self.scores[now.arm] = (
            self.rule.optimistic_mean(forecast, profile)
            + odds / (1 + odds) * (now.centre - forecast.centre)  # A jump would land near the population.
            + self.watch.look_bonus(now, odds, rate, forecast.centre, forecast.noise, rounds_left)
        )


def auto(
    n_arms: int,
    horizon: int,
    optimism: NonNegative,
    patience: NonNegative,
    staleness: NonNegative,
    skew: NonNegative,
    recheck: NonNegative,
    proof: NonNegative,
    drift_odds: NonNegative,
    prior_jumps: NonNegative,
    contagion: Share,
    prior_spread: Positive,
    noise_pooling: Positive,
    early_noise: NonNegative,
) -> Auto:
    root = math.sqrt(n_arms)
    return Auto(
        horizon,
        new_rewards(),
        new_population(prior_spread),
        new_bank(n_arms, drift_odds, noise_pooling, early_noise, staleness),
        OptimisticIndex(optimism, patience / root, skew),
        Watch(np.zeros(n_arms), recheck, proof),
        prior_jumps * root,
        contagion,
        *np.zeros((7, n_arms)),
    )
