"""The policy where there is a context."""

import math
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Mask, Rng, Shape
from nsbench.policies.auto.arm_status import ArmStatus
from nsbench.policies.auto.bank import Forecast
from nsbench.policies.auto.index import OptimisticIndex
from nsbench.policies.auto.policy import Auto
from nsbench.policies.auto.rewards import Rewards
from nsbench.policies.auto_context import constants
from nsbench.policies.auto_context.context_regression import ContextRegression, new_context_regression
from nsbench.policies.auto_context.features import MINUTE, SLOT, Term, set_calendar
from nsbench.policies.auto_context.outliers import RewardRange, new_reward_range
from nsbench.policies.auto_context.regression import TINY
from nsbench.policies.auto_context.scaling import Scaler, new_scaler
from nsbench.policies.contexts import Contexts, new_contexts
from nsbench.policies.live_arms import is_live, live_in_turn, nth_live
from nsbench.policies.records import Records, one_record


class AutoWithContext(NamedTuple):
    """Plays the highest m + z·s, where m and s are the posterior mean and deviation in the model

        mean of arm k = centre + x·(shared weights + weights of k).

    x has standard scores of the visitor's or the arm's features, their squares, and `AutoContext`'s terms.
    Each slope's variance is learned, so a feature that says nothing loses its weight (automatic relevance
    determination, MacKay 1992). The rate of drift is learned too, and weights may jump. z is auto's.
    docs/explanation/auto-context.md has the maths.
    """

    horizon: int
    contexts: Contexts
    scaler: Scaler
    regression: ContextRegression
    rewards: Rewards
    reward_range: RewardRange
    arm_status: ArmStatus
    rule: OptimisticIndex
    useful_memories: float
    shared_doubt: float
    state: Records
    means: Floats  # The last forecast of each arm.

    @property
    def extra_cost(self) -> float:
        return (40 + 2 * len(self.means)) * (50 + len(self.regression.workings.features) ** 2 / 4)

    def observe(self, t: int, time: float, context: Floats) -> None:
        """A round with no time has that of the last round that had one."""
        state = self.state[0]
        if math.isfinite(time):
            state.seconds += max(time - state.time, 0.0) if state.has_clock else 0.0
            state.time, state.has_clock = time, 1.0
        elif not state.has_clock:
            state.time = state.seconds = t * MINUTE
        self.standardise(None)
        self.contexts.keep(t, state.time, context)
        state.unscaled = self.contexts.present()

    def standardise(self, available: Mask | None) -> None:
        """The last context, once. That waits for the mask if it can, as absent arms' rows mean nothing."""
        state = self.state[0]
        if state.unscaled >= 0:
            self.scaler.standardise(self.contexts.pending.notes[int(state.unscaled), :-1], available)
            state.unscaled = -1

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        self.standardise(available)
        has_scale = self.regression.state[0].next_refit > 0
        arm = self.best_arm(t, available) if has_scale else live_in_turn(available, len(self.means), t)
        self.arm_status.send(t, arm)
        return arm

    def best_arm(self, t: int, available: Mask | None) -> int:
        regression, place, profile = self.regression, self.contexts.present(), self.rewards.profile()
        time = self.contexts.time(place)
        rounds_left = float(max(self.horizon - t, 1) if t <= self.horizon else t)
        memory = regression.filters.memories[0] / self.seconds_per_round(t)
        useful_rounds = 1 / (1 / rounds_left + 1 / (self.useful_memories * memory))
        best, best_score, shared_mean, shared_variance = nth_live(available, 0), -math.inf, 0.0, 0.0
        for arm in range(len(self.means)):
            if arm == 0 or self.contexts.step > 0:
                self.set_features(place, arm)
                shared_mean, shared_variance = regression.estimate(regression.filters.shared, time, t)
            if is_live(available, arm):
                mean, variance = regression.estimate(arm, time, t)
                mean += regression.state[0].centre + shared_mean
                variance = max(variance + self.shared_doubt * shared_variance, TINY)
                noise = regression.noise_at(mean, profile)
                variance /= 1 + self.arm_status.waiting[arm] * variance / (noise * regression.size)
                score = self.rule.optimistic_mean(Forecast(mean, variance, noise, useful_rounds), profile)
                self.means[arm] = mean
                if score > best_score:
                    best, best_score = arm, score
        return best

    def update(self, t: int, arm: int, reward: float) -> None:
        place = self.contexts.settle(t)
        self.arm_status.receive(t)
        if place == self.state[0].unscaled:
            self.standardise(None)
        if place >= 0 and self.reward_range.accepts(reward):
            self.set_features(place, arm)
            self.rewards.take_in(reward)
            time = self.contexts.time(place)
            self.regression.learn(t, arm, time, reward, self.rewards, self.seconds_per_round(t))

    def set_features(self, place: int, arm: int) -> None:
        features, state = self.regression.workings.features, self.state[0]
        self.contexts.copy_row(place, arm, features)
        slopes = self.regression.size - 1
        for i in range(slopes - self.contexts.size):
            features[self.contexts.size + i] = self.scaler.square(i, features[i])
        slot = self.contexts.time(place) // SLOT * SLOT
        if state.has_clock and slot != state.slot and len(features) > self.regression.jumps.moving:
            state.slot = slot
            set_calendar(features[slopes:], slot)

    def seconds_per_round(self, t: int) -> float:
        return (self.state[0].seconds + MINUTE) / (t + 1)

    def trace(self) -> dict[str, Any]:
        return {"forecast": self.means}


def auto_with_context(tracker: Auto, shape: Shape, terms: list[Term]) -> AutoWithContext:
    """It takes over auto's record of the rewards and of the arms, and the shape of its index."""
    fitted, n_arms, horizon = constants.FITTED, len(tracker.scores), tracker.horizon
    rule = tracker.rule._replace(optimism=fitted.optimism, patience=fitted.patience * tracker.rule.patience)
    return AutoWithContext(
        horizon,
        new_contexts(horizon, shape),
        new_scaler(shape[-1]),
        new_context_regression(n_arms, horizon, shape, terms, fitted),
        tracker.rewards,
        new_reward_range(),
        tracker.arm_status,
        rule,
        fitted.useful_memories,
        fitted.shared_doubt,
        one_record(time=0, seconds=0, has_clock=0, slot=np.nan, unscaled=-1),
        np.zeros(n_arms),
    )
