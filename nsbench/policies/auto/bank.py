"""A filter for every arm under every drift model, and the posterior over those models."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench.policies.auto.hypotheses import TINY, Hypothesis, aged, informed, likelier_first, merged
from nsbench.policies.auto.rewards import RewardProfile, click_variance


class Hazard(NamedTuple):
    """How likely an arm is to have jumped since its last pull."""

    prior_jumps: float
    arm_rounds: float  # The rounds of all arms in which jumps were counted, with the prior's.
    gap: float  # Rounds since the last pull.
    warning: float  # Extra odds, from what the other arms did in those rounds.


def jump_rate(hazard: Hazard, jumps: float) -> float:
    """Per arm and round: the mean of a gamma posterior after `jumps` jumps."""
    return (hazard.prior_jumps + max(jumps, 0.0)) * (1 / hazard.arm_rounds)


def jump_odds(hazard: Hazard, jumps: float) -> float:
    return jump_rate(hazard, jumps) * hazard.gap + hazard.warning


# A mean wanders around its long-run average. It forgets where it was at a rate per round, and has a
# variance, its swing, in units of the noise. Faster models start at larger swings, as a small fast
# swing cannot be told from noise.
SWINGS_BY_RATE = {
    0.0: (0.0,),
    3e-5: (0.01, 0.1, 1.0),
    3e-4: (0.01, 0.05, 0.3, 2.0, 15.0),
    2e-3: (0.03, 0.15, 1.0, 6.0, 40.0),
    1e-2: (0.1, 0.5, 3.0, 20.0, 150.0),
    5e-2: (0.3, 1.5, 8.0, 40.0, 300.0),
}
NEGLIGIBLE = 0.01  # Forecasts skip models with less weight.
REVIVAL = 1e-9  # The share of its prior that a model gets back each round, so that none dies.

# The rows of `Bank.models`.
RATE, SWING, PRIOR, WEIGHT, ALL_NOISE, ALL_JUMPS, SURPRISE = range(7)
# The rows of `Bank.filters[arm]`: two hypotheses of four rows each, and the arm's summed squared noise.
ESTABLISHED, RIVAL, OWN_NOISE = 0, 4, 8


class Situation(NamedTuple):
    """One arm at one round."""

    arm: int
    gap: float  # Rounds since its last pull.
    pulls: float
    anchor: float  # Its long-run average.
    all_pulls: float
    centre: float  # Of the population.
    spread: float
    lead: float  # The highest mean of any arm.


class Forecast(NamedTuple):
    """An arm's mean, averaged over the models, if it has not jumped since its last pull."""

    centre: float
    uncertainty: float  # The variance of the mean.
    noise: float  # The variance of a reward.
    useful_rounds: float  # For which what a pull teaches will stay of use.


class Bank(NamedTuple):
    """Models are the last axis of both arrays, so that the compiler can update several at once."""

    models: Floats
    filters: Floats
    noise_pooling: float
    early_noise: float
    staleness: float

    def start_arm(self, arm: int, centre: float, variance_ratio: float) -> None:
        for model in range(self.models.shape[1]):
            self.put_hypothesis(arm, ESTABLISHED, model, Hypothesis(1.0, centre, variance_ratio, 0.0), 1.0)
            self.put_hypothesis(arm, RIVAL, model, Hypothesis(0.0, centre, variance_ratio, 0.0), 1.0)

    def put_hypothesis(self, arm: int, row: int, model: int, new: Hypothesis, scale: float) -> None:
        filters = self.filters
        filters[arm, row, model], filters[arm, row + 1, model] = new.chance * scale, new.centre
        filters[arm, row + 2, model], filters[arm, row + 3, model] = new.variance_ratio, new.jumps

    def get_hypothesis(self, now: Situation, row: int, model: int) -> Hypothesis:
        """Aged in closed form, so that arms cost nothing while they are not pulled."""
        filters, arm = self.filters, now.arm
        stored = Hypothesis(
            filters[arm, row, model],
            filters[arm, row + 1, model],
            filters[arm, row + 2, model],
            filters[arm, row + 3, model],
        )
        kept = 1 / (1 + self.models[RATE, model] * now.gap)
        return aged(stored, kept, now.anchor, self.models[SWING, model], 1 / now.pulls)

    def estimate_noise(self, now: Situation, model: int, profile: RewardProfile) -> float:
        """The arm's own, shrunk toward that of all arms, and wider while the arm has had few pulls."""
        pooled = (self.models[ALL_NOISE, model] + profile.scatter) * (1 / now.all_pulls)
        squares = self.filters[now.arm, OWN_NOISE, model] + self.noise_pooling * pooled
        early = self.early_noise * now.spread / (now.pulls * now.pulls)
        return squares * (1 / (now.pulls - 1 + self.noise_pooling)) + early

    def filter_reward(self, now: Situation, reward: float, hazard: Hazard, profile: RewardProfile) -> None:
        models = self.models
        # A Beta distribution with the population's variance, but no wider than that of one pull.
        click_ratio = now.spread / max(click_variance(now.centre, profile) - now.spread, now.spread)
        for model in range(models.shape[1]):
            old, rival = self.get_hypothesis(now, ESTABLISHED, model), self.get_hypothesis(now, RIVAL, model)
            noise = self.estimate_noise(now, model, profile)
            precision = 1 / noise
            odds = jump_odds(hazard, models[ALL_JUMPS, model])
            jump = odds / (1 + odds)
            jumps_before = old.chance * old.jumps + rival.chance * rival.jumps
            variance_ratio = click_ratio if profile.clicks else now.spread * precision
            fresh = Hypothesis(1.0, now.centre, variance_ratio, jumps_before + 1)

            old, old_noise = informed(old, 1 - jump, reward, precision, profile)
            rival, rival_noise = informed(rival, 1 - jump, reward, precision, profile)
            fresh, fresh_noise = informed(fresh, jump, reward, precision, profile)
            evidence = old.chance + rival.chance + fresh.chance
            scale = 1 / evidence
            squared = (
                old.chance * old_noise + rival.chance * rival_noise + fresh.chance * fresh_noise
            ) * scale
            jumps = (old.chance * old.jumps + rival.chance * rival.jumps + fresh.chance * fresh.jumps) * scale

            models[WEIGHT, model] *= evidence
            models[ALL_NOISE, model] += squared
            models[ALL_JUMPS, model] += jumps - jumps_before
            models[SURPRISE, model] = jumps - jumps_before - jump
            self.filters[now.arm, OWN_NOISE, model] += squared
            old, rival = likelier_first(old, rival)
            old, fresh = likelier_first(old, fresh)
            self.put_hypothesis(now.arm, ESTABLISHED, model, old, scale)
            self.put_hypothesis(now.arm, RIVAL, model, merged(rival, fresh, noise, profile), scale)

    def reweigh_models(self) -> float:
        """Returns how many more jumps than expected the last reward showed."""
        models = self.models
        evidence = surprise = 0.0
        for model in range(models.shape[1]):
            evidence += models[WEIGHT, model]
            surprise += models[WEIGHT, model] * models[SURPRISE, model]
        scale = 1 / evidence
        for model in range(models.shape[1]):
            models[WEIGHT, model] = models[WEIGHT, model] * scale + REVIVAL * models[PRIOR, model]
        return surprise * scale

    def counted_jumps(self) -> float:
        jumps = 0.0
        for model in range(self.models.shape[1]):
            jumps += self.models[WEIGHT, model] * self.models[ALL_JUMPS, model]
        return jumps

    def forecast_arm(
        self, now: Situation, rounds_left: float, jump_rate: float, profile: RewardProfile
    ) -> Forecast:
        models = self.models
        weights = centre = uncertainty = noise = useful_rounds = 0.0
        for model in range(models.shape[1]):
            weight = models[WEIGHT, model]
            if weight < NEGLIGIBLE:
                continue
            unit = self.estimate_noise(now, model, profile)
            old, rival = self.get_hypothesis(now, ESTABLISHED, model), self.get_hypothesis(now, RIVAL, model)
            both = merged(old, rival, unit, profile)
            variance_ratio = both.variance_ratio
            if profile.clicks:
                unit, variance_ratio = (
                    click_variance(both.centre, profile),
                    variance_ratio / (1 + variance_ratio),
                )
            weights += weight
            centre += weight * both.centre
            uncertainty += weight * variance_ratio * unit
            noise += weight * unit
            drift_rate = models[RATE, model] * models[SWING, model] / (variance_ratio + TINY)
            useful_rounds += weight / (1 / rounds_left + self.staleness * (jump_rate + drift_rate))
        return Forecast(centre / weights, uncertainty / weights, noise / weights, useful_rounds / weights)


def new_bank(
    n_arms: int, drift_odds: float, noise_pooling: float, early_noise: float, staleness: float
) -> Bank:
    grid = [(rate, swing) for rate, swings in SWINGS_BY_RATE.items() for swing in swings]
    models = np.zeros((7, len(grid)))
    models[RATE], models[SWING] = np.array(grid).T
    slowness = 1 / np.sqrt(models[RATE, 1:])
    models[PRIOR] = models[WEIGHT] = np.r_[1.0, drift_odds * slowness / slowness.sum()] / (1 + drift_odds)
    return Bank(models, np.zeros((n_arms, 9, len(grid))), noise_pooling, early_noise, staleness)
