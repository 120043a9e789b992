"""The policy: a warm-up, then the arm with the highest index."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Mask, NonNegative, Positive, Rng, Share
from nsbench._compiler.argmax import first_highest
from nsbench.policies.auto.arm_status import NO_ARM, ArmStatus, new_arm_status
from nsbench.policies.auto.bank import Bank, Forecast, Hazard, Situation, jump_odds, jump_rate, new_bank
from nsbench.policies.auto.index import OptimisticIndex, Recheck, ScoreInputs
from nsbench.policies.auto.rewards import (
    Population,
    RewardProfile,
    Rewards,
    click_variance,
    new_population,
    new_rewards,
    rarity,
)
from nsbench.policies.live_arms import live_in_turn, nth_live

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
    A pull whose reward is still on its way narrows s, and counts toward L, as if it had arrived.

    It joins multiple-model Kalman filtering, Bayesian online change-point detection cut to two hypotheses,
    the shape of the finite-horizon Gittins index, and Shiryaev's change statistic.
    docs/explanation/auto.md has the maths.
    """

    horizon: int
    rewards: Rewards
    population: Population
    bank: Bank
    rule: OptimisticIndex
    recheck: Recheck
    arm_status: ArmStatus
    score_inputs: ScoreInputs
    prior_jumps: float
    contagion: float
    # Per arm:
    last_pulled: Floats
    pulls: Floats  # With the prior's imagined pulls, like `sums`.
    sums: Floats
    warnings: Floats  # Extra odds of a jump, from what the other arms did since its last pull.
    scores: Floats
    live_scores: Floats  # Scratch.

    @property
    def extra_cost(self) -> float:
        return 800

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        arm_status = self.arm_status
        arm_status.call(available)
        if self.population.rounds[0] == 0:
            arm = live_in_turn(available, len(self.scores), t)
        else:
            if arm_status.last_choice[0] != NO_ARM:
                self.set_score(arm_status.last_choice[0], self.rewards.profile())
            arm = self.best_arm(available)
        arm_status.send(t, arm)
        return arm

    def best_arm(self, available: Mask | None) -> int:
        if available is None:
            return 0 if math.isnan(self.scores[0]) else first_highest(self.scores)
        for arm in range(len(available)):
            self.live_scores[arm] = self.scores[arm] if available[arm] else -math.inf
        best = first_highest(self.live_scores)
        return best if available[best] else nth_live(available, 0)

    def update(self, t: int, arm: int, reward: float) -> None:
        n_arms, profile = len(self.scores), self.rewards.take_in(reward)
        self.arm_status.receive(t)
        first, count, lead = t * RESCORED, RESCORED, self.leading_mean()
        if self.population.rounds[0] > 0 and self.arm_status.started[arm]:
            self.learn_from(self.situation_of(arm, t, lead), t, reward, profile)
            self.count_pull(arm, t, reward)
        else:
            self.count_pull(arm, t, reward)
            self.arm_status.start(arm)
            # There is no scale to learn on until every arm has had its turn and two rewards differ.
            if self.population.rounds[0] == 0 and (profile.scatter == 0 or t < n_arms - 1):
                return
            self.start_filters(arm, profile)
            first, count, lead = 0, n_arms, self.leading_mean()
        jumps = self.bank.counted_jumps()
        for turn in range(count + 1):
            other = arm if turn == count else (first + turn) % n_arms
            if self.arm_status.started[other]:
                self.rescore(self.situation_of(other, t + 1, lead), t + 1, jumps, profile)
            else:
                self.take_for_average(other, t + 1, profile)
            self.set_score(other, profile)

    def learn_from(self, now: Situation, t: int, reward: float, profile: RewardProfile) -> None:
        hazard = self.hazard_of(now, t)
        odds = jump_odds(hazard, self.bank.counted_jumps())
        mean, noise = self.score_inputs.means[now.arm], self.score_inputs.noises[now.arm]
        self.recheck.weigh_reward(now, odds, mean, noise, reward, profile)
        self.bank.filter_reward(now, reward, hazard, profile)
        self.warn_others(now, t, self.bank.reweigh_models())
        self.population.follow(self.score_inputs.means, self.arm_status, profile)

    def count_pull(self, arm: int, t: int, reward: float) -> None:
        self.last_pulled[arm] = t
        self.pulls[arm] += 1
        self.sums[arm] += reward
        self.warnings[arm] = 0.0

    def start_filters(self, newcomer: int, profile: RewardProfile) -> None:
        """Of every arm that has a reward, at the end of the warm-up. After that, of the newcomer alone."""
        centre, spread, imagined = self.rewards.mean[0], profile.scatter, 0.0
        if profile.clicks:  # A Beta prior worth one of the rarer outcome, around Laplace's estimate.
            count = self.rewards.seen[0]
            centre = (count * centre + profile.ceiling) / (count + 2)
            imagined = profile.ceiling / rarity(centre, profile)
            spread = click_variance(centre, profile) / (1 + imagined)
        everyone = self.population.rounds[0] == 0
        if everyone:
            self.population.begin_at(centre, spread)
        for arm in range(len(self.scores)):
            if self.arm_status.started[arm] and (everyone or arm == newcomer):
                self.pulls[arm] += imagined
                self.sums[arm] += imagined * centre
                self.score_inputs.means[arm] = self.sums[arm] / self.pulls[arm]
                self.bank.start_arm(arm, self.score_inputs.means[arm], 1 / self.pulls[arm])

    def rounds_left(self, t: int) -> float:
        """A service that outlives its horizon is taken to be halfway through."""
        return float(max(self.horizon - t, 1) if t <= self.horizon else t)

    def leading_mean(self) -> float:
        return self.arm_status.highest_live(self.score_inputs.means, self.population.centre[0])

    def situation_of(self, arm: int, t: int, lead: float) -> Situation:
        gap, pulls, arms = t - self.last_pulled[arm], self.pulls[arm], self.population
        anchor = self.sums[arm] / pulls
        all_pulls = self.rewards.seen[0] - self.arm_status.n_started[0] + 1  # A first pull shows no noise.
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
        rate, odds, rounds_left = jump_rate(hazard, jumps), jump_odds(hazard, jumps), self.rounds_left(t)
        forecast = self.bank.forecast_arm(now, rounds_left, rate, profile)
        jump_move = (
            odds / (1 + odds) * (now.centre - forecast.centre)
        )  # A jump would land near the population.
        look = self.recheck.look_bonus(now, odds, rate, forecast.centre, forecast.noise, rounds_left)
        self.score_inputs.note(now.arm, forecast, jump_move, look)

    def take_for_average(self, arm: int, t: int, profile: RewardProfile) -> None:
        """An arm with no reward yet is a draw from the population."""
        centre, spread = self.population.centre[0], self.population.spread[0]
        self.score_inputs.note(
            arm, Forecast(centre, spread, profile.scatter, self.rounds_left(t)), 0.0, (0.0, 0.0)
        )

    def set_score(self, arm: int, profile: RewardProfile) -> None:
        waiting = self.arm_status.waiting[arm]
        is_untried = waiting == 0 and not self.arm_status.started[arm]
        self.scores[arm] = (
            math.inf if is_untried else self.score_inputs.score(arm, waiting, self.rule, profile)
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
        Recheck(np.zeros(n_arms), recheck, proof),
        new_arm_status(n_arms, horizon),
        ScoreInputs(*np.zeros((7, n_arms))),
        prior_jumps * root,
        contagion,
        *np.zeros((6, n_arms)),
    )
