"""foresight's forecaster as UEP's predictor: the only one that sees the time."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench.policies.auto.bank import new_bank
from nsbench.policies.auto.rewards import Rewards, new_rewards
from nsbench.policies.foresight.pattern import Pattern, new_pattern
from nsbench.policies.uep.predictors import FALLBACK_MEAN, FALLBACK_VARIANCE

DRIFT_ODDS, OCCAM, PRIOR_SIZE = 1.5, 0.5, 0.1  # foresight's defaults.


class CyclePredictor(NamedTuple):
    """A level, a drift and the cycles found. It needs no trust, as UEP weighs it against its own estimate."""

    pattern: Pattern
    rewards: Rewards
    evidence: Floats  # For the cycles, against drift alone.
    clock: Ints  # The round that is forecast or observed, which UEP sets.

    def observe(self, arm: int, reward: float) -> None:
        pattern, t, profile = self.pattern, self.clock[0], self.rewards.take_in(reward)
        if pattern.fits[0].done:
            pattern.filters.learn(arm, pattern.cycles, float(t), reward, 1.0)
        if pattern.remember(t, arm, reward, self.evidence[0] > 0) and profile.scatter > 0:
            self.evidence[0] = pattern.refit(t + 1, self.rewards.mean[0], profile.scatter, profile)

    def forecast(self, arm: int) -> tuple[float, float]:
        pattern = self.pattern
        if not pattern.fits[0].done:
            return FALLBACK_MEAN, FALLBACK_VARIANCE
        predicted = pattern.filters.predict(arm, pattern.cycles, float(self.clock[0]))
        return predicted.centre, predicted.uncertainty + pattern.filters.arms[arm].noise


def cycle_predictor(n_arms: int) -> CyclePredictor:
    models = new_bank(0, DRIFT_ODDS, noise_pooling=0.0, early_noise=0.0, staleness=0.0).models
    pattern = new_pattern(n_arms, models, OCCAM, PRIOR_SIZE, sharing=True)
    return CyclePredictor(pattern, new_rewards(), np.zeros(1), np.zeros(1, np.int64))
