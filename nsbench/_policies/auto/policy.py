"""The policy: a warm-up, then the arm with the highest index."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._policies.auto.bank import Bank, Hazard, Situation, jump_chance, new_bank
from nsbench._policies.auto.index import Index
from nsbench._policies.auto.population import CENTRE, ROUNDS, SPREAD, Population, new_population
from nsbench._policies.auto.rewards import COUNT, MEAN, Rewards, Shape, click_variance, new_rewards, rarity
from nsbench._types import Floats, NonNegative, Positive, Rng, Share

# Besides the pulled arm, this many are scored afresh each round, in turn.
RESCORED = 2
# The prior on the jump rate counts as this share of the horizon already seen.
PRIOR_SHARE = 0.2


class Auto(NamedTuple):
    """Tracks each arm's mean under a bank of drift models with jumps, and plays the highest of

        m + z·s + p·(m₀ − m + recheck·U·gap),    z² = optimism·ln(1 + patience·(H·g + R/n)/√K).

    m and s are the posterior mean and deviation, g the Kalman gain, n the pulls, R the rounds left and H
    those in which new knowledge stays useful. p is the chance of a jump in the `gap` rounds since the last
    pull, m₀ the mean of all arms, and U what a jump is expected to gain over the leader.

    It joins multiple-model Kalman filtering (Magill 1965), online change-point detection (Adams and MacKay
    2007) cut to two hypotheses, and the shape of the finite-horizon Gittins index (Lattimore 2016).
    docs/auto.md has the full maths.
    """

    horizon: int
    rewards: Rewards
    population: Population
    bank: Bank
    rule: Index
    prior_jumps: float
    contagion: float
    # Per arm:
    last_pulled: Floats
    pulls: Floats  # With the prior's imagined pulls, like `sums`.
    sums: Floats
    warnings: Floats  # Extra odds of a jump, from what the other arms did since its last pull.
    means: Floats
    scores: Floats

    def select(self, t: int, rng: Rng) -> int:
        scores = self.scores
        if self.population.fitted[ROUNDS] == 0:
            return t % len(scores)
        best, highest = 0, scores[0]
        for arm in range(1, len(scores)):
            if scores[arm] > highest:
                best, highest = arm, scores[arm]
        return best

    def update(self, t: int, arm: int, reward: float) -> None:
        n_arms, shape = len(self.scores), self.rewards.take_in(reward)
        if self.population.fitted[ROUNDS] > 0:
            self.bank.filter_reward(self.situation_of(arm, t), reward, self.hazard_of(arm, t), shape)
            jumps, surprise = self.bank.reweigh_models()
            self.warn_others(arm, t, surprise)
            self.count_pull(arm, t, reward)
            self.population.follow(self.means, shape)
            first, count = t * RESCORED, RESCORED
        else:
            self.count_pull(arm, t, reward)
            # There is no scale to learn on until every arm has a reward and two rewards differ.
            if shape.scatter == 0 or t < n_arms - 1:
                return
            self.end_warm_up(shape)
            jumps, first, count = 0.0, 0, n_arms
        lead = -math.inf
        for other in range(n_arms):
            lead = max(lead, self.means[other])
        for turn in range(count + 1):
            self.rescore(arm if turn == count else (first + turn) % n_arms, t + 1, jumps, lead, shape)

    def count_pull(self, arm: int, t: int, reward: float) -> None:
        self.last_pulled[arm] = t
        self.pulls[arm] += 1
        self.sums[arm] += reward
        self.warnings[arm] = 0.0

    def end_warm_up(self, shape: Shape) -> None:
        centre, spread, imagined = self.rewards.moments[MEAN], shape.scatter, 0.0
        if shape.clicks:  # A Beta prior worth one of the rarer outcome, around Laplace's estimate.
            count = self.rewards.moments[COUNT]
            centre = (count * centre + shape.ceiling) / (count + 2)
            imagined = shape.ceiling / rarity(centre, shape)
            spread = click_variance(centre, shape) / (1 + imagined)
        self.population.begin_at(centre, spread)
        for arm in range(len(self.scores)):
            self.pulls[arm] += imagined
            self.sums[arm] += imagined * centre
            self.means[arm] = self.sums[arm] / self.pulls[arm]
            self.bank.start_arm(arm, self.means[arm], 1 / self.pulls[arm])

    def situation_of(self, arm: int, t: int) -> Situation:
        gap, pulls, fitted = t - self.last_pulled[arm], self.pulls[arm], self.population.fitted
        all_pulls = self.rewards.moments[COUNT] - len(self.scores) + 1  # A first pull shows no noise.
        return Situation(arm, gap, pulls, self.sums[arm] / pulls, all_pulls, fitted[CENTRE], fitted[SPREAD])

    def hazard_of(self, arm: int, t: int) -> Hazard:
        arm_rounds = len(self.scores) * (t + PRIOR_SHARE * self.horizon)
        return Hazard(self.prior_jumps, (t - self.last_pulled[arm]) / arm_rounds, self.warnings[arm])

    def warn_others(self, arm: int, t: int, surprise: float) -> None:
        """Arms often change together. Each is warned for the part of the pulled arm's gap that it shares."""
        gap = t - self.last_pulled[arm]
        per_round = self.contagion * surprise / gap
        for other in range(len(self.scores)):
            self.warnings[other] += per_round * min(gap, t - self.last_pulled[other])

    def rescore(self, arm: int, t: int, jumps: float, lead: float, shape: Shape) -> None:
        now, rounds_left = self.situation_of(arm, t), max(self.horizon - t, 1)
        forecast = self.bank.forecast_arm(now, shape)
        jump = jump_chance(self.hazard_of(arm, t), jumps)
        self.means[arm] = forecast.centre
        bound = self.rule.optimistic_mean(forecast, now.pulls, rounds_left, jump / now.gap, shape)
        self.scores[arm] = bound + self.rule.jump_bonus(now, forecast.centre, lead, jump, rounds_left)


def auto(
    n_arms: int,
    horizon: int,
    optimism: NonNegative,
    patience: NonNegative,
    staleness: NonNegative,
    skew: NonNegative,
    recheck: NonNegative,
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
        new_bank(n_arms, drift_odds, noise_pooling, early_noise),
        Index(optimism, patience / root, staleness, skew, recheck),
        prior_jumps * root,
        contagion,
        *np.zeros((6, n_arms)),
    )
