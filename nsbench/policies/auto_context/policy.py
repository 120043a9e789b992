"""The policy where there is no context: auto's index of the regression's forecast, mixed with auto's own."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from nsbench._common.types import NO_CONTEXT, Floats, Mask, NonNegative, Positive, Range, Rng, Shape
from nsbench._compiler.argmax import first_highest
from nsbench.policies.auto.arm_status import NO_ARM
from nsbench.policies.auto.bank import Forecast
from nsbench.policies.auto.hypotheses import TINY
from nsbench.policies.auto.index import OptimisticIndex
from nsbench.policies.auto.policy import Auto
from nsbench.policies.auto_context.context_policy import AutoWithContext, auto_with_context
from nsbench.policies.auto_context.features import FIRST_OF_CALENDAR, SLOT, set_calendar, terms
from nsbench.policies.auto_context.history import NO_ENTRY
from nsbench.policies.auto_context.outliers import RewardRange, new_reward_range
from nsbench.policies.auto_context.regression import Regression, new_regression
from nsbench.policies.live_arms import is_live, nth_live
from nsbench.policies.pending import Pending, new_pending
from nsbench.policies.records import Records, one_record

# The notes on a choice: its slot, both forecasts of its reward, and the reward's variance or 0.
TIME, FORECAST, TRACKED, NOISE = range(4)


class AutoContext(NamedTuple):
    """Plays the highest w·(m + z·s) + (1 − w)·(auto's index), and without a clock plays as auto.

    m and s are the posterior mean and deviation in a dynamic linear model (West and Harrison 1997):

        mean of arm k at time τ = centre + x(τ)·(shared weights + weights of k).

    x has a level, drift at four speeds, and harmonics of the day, the weekend and the week. The variance of
    each of those terms is learned from the rewards. z is auto's. The trust w is the logistic function of a
    bounded log-likelihood ratio of the two forecasts, so auto takes over where means jump.
    A reward far outside the range of all the others is ignored, with or without a clock.
    docs/explanation/auto-context.md has the maths.
    """

    tracker: Auto
    regression: Regression
    reward_range: RewardRange
    rule: OptimisticIndex
    staleness: float
    most_trust: float  # The bounds on the log odds.
    most_doubt: float
    state: Records
    pending: Pending
    past_features: Floats  # Scratch.
    # Per arm:
    means: Floats
    variances: Floats
    scores: Floats

    @property
    def extra_cost(self) -> float:
        return 1000

    def observe(self, t: int, time: float, context: Floats) -> None:
        """A round with no time has that of the last round that had one."""
        state, slot = self.state[0], time // SLOT * SLOT
        if math.isfinite(time) and slot != state.time:
            state.first_time = slot if state.slots == 0 else min(state.first_time, slot)
            state.time, state.slots = slot, state.slots + 1
            set_calendar(self.regression.forecasts.workings.features, slot)

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        has_clock, has_scale = self.state[0].slots > 0, self.tracker.population.rounds[0] > 0
        uses_regression = has_clock and has_scale
        arm = self.best_arm(t, available) if uses_regression else self.tracker.select(t, rng, available)
        if has_clock:
            self.note_forecasts(self.pending.notes[self.pending.keep(t, arm)], arm, has_scale)
        return arm

    def note_forecasts(self, notes: Floats, arm: int, has_scale: bool) -> None:
        tracked = self.tracker.score_inputs
        notes[TIME], notes[FORECAST], notes[TRACKED] = self.state[0].time, self.means[arm], tracked.means[arm]
        # Either's estimate of the noise may be far too low just after a change.
        noise = max(self.regression.forecasts.noises[arm], tracked.noises[arm] / 2)
        notes[NOISE] = noise if has_scale else 0.0

    def best_arm(self, t: int, available: Mask | None) -> int:
        tracker, regression, state = self.tracker, self.regression, self.state[0]
        arm_status, profile, trust = tracker.arm_status, tracker.rewards.profile(), self.trust()
        arm_status.call(available)
        if arm_status.last_choice[0] != NO_ARM:
            tracker.set_score(arm_status.last_choice[0], profile)
        if not regression.is_ready(state.time, tracker.rewards):
            regression.close_slot(tracker.rewards)
            regression.forecast(state.time, profile)
            seconds = state.time - state.first_time + SLOT
            state.drift = regression.drift_per_round((t + 1) / seconds, (t + 1) / state.slots)
        regression.estimate(self.means, self.variances)
        for arm in range(len(self.scores)):
            noise, variance = regression.forecasts.noises[arm], max(self.variances[arm], TINY)
            variance /= 1 + arm_status.waiting[arm] * variance / noise
            useful_rounds = 1 / (1 / tracker.rounds_left(t) + self.staleness * state.drift / variance)
            index = self.rule.optimistic_mean(
                Forecast(self.means[arm], variance, noise, useful_rounds), profile
            )
            score = trust * index + (1 - trust) * tracker.scores[arm]  # Infinite for an untried arm.
            self.scores[arm] = score if is_live(available, arm) else -math.inf
        arm = first_highest(self.scores)
        arm = arm if is_live(available, arm) else nth_live(available, 0)
        arm_status.send(t, arm)
        return arm

    def update(self, t: int, arm: int, reward: float) -> None:
        regression, history, state = self.regression, self.regression.history, self.state[0]
        place = self.pending.settle(t)
        if not self.reward_range.accepts(reward):
            self.tracker.arm_status.receive(t)
            return
        self.tracker.update(t, arm, reward)
        if place >= 0 and self.pending.arms[place] == arm:
            self.compare_forecasts(self.pending.notes[place], reward)
        if state.slots == 0:
            return
        time = self.pending.notes[place, TIME] if place >= 0 else state.time
        if regression.is_other_slot_open(time):
            regression.close_slot(self.tracker.rewards)
        if history.open_entries[arm] == NO_ENTRY:
            set_calendar(self.past_features, time)
            history.add_entry(arm, time, self.past_features)
        history.add_reward(arm, reward)

    def compare_forecasts(self, notes: Floats, reward: float) -> None:
        if notes[NOISE] > 0:
            state, tracked, forecast = self.state[0], reward - notes[TRACKED], reward - notes[FORECAST]
            log_odds = state.log_odds + (tracked * tracked - forecast * forecast) / (2 * notes[NOISE])
            state.log_odds = min(max(log_odds, -self.most_doubt), self.most_trust)

    def trust(self) -> float:
        return 1 / (1 + math.exp(-self.state[0].log_odds))

    def trace(self) -> dict[str, Any]:
        """The forecast and the trust are NaN without a clock."""
        shown = 1.0 if self.state[0].slots else np.nan
        tracked = self.tracker.score_inputs.means
        return {"estimate": tracked, "forecast": shown * self.means, "trust": shown * self.trust()}


LogOdds = Annotated[float, Range(0, 30)]


def auto_context(
    n_arms: int,
    horizon: int,
    tracker: Auto,
    prior_level: Positive,
    prior_drift: Positive,
    prior_calendar: Positive,
    prior_shared: NonNegative,
    forecast_optimism: NonNegative,
    forecast_staleness: NonNegative,
    most_trust: LogOdds,
    most_doubt: LogOdds,
    context_shape: Shape = NO_CONTEXT,
    env_has_clock: bool = True,
) -> AutoContext | AutoWithContext:
    model = list(terms(prior_level, prior_drift, prior_calendar).values())
    if context_shape != NO_CONTEXT:
        model = model if env_has_clock else model[:FIRST_OF_CALENDAR]
        return auto_with_context(tracker, context_shape, model)
    regression = new_regression(n_arms, model, prior_shared)
    return AutoContext(
        tracker,
        regression,
        new_reward_range(),
        tracker.rule._replace(optimism=forecast_optimism),
        forecast_staleness,
        most_trust,
        most_doubt,
        one_record(time=np.nan, first_time=0, slots=0, drift=0, log_odds=0),
        new_pending(horizon, 4),
        regression.forecasts.workings.features.copy(),
        *np.zeros((3, n_arms)),
    )
