"""The policy: auto's index, mixed with the same index of the cycles' forecast."""

import math
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import Finite, Floats, Mask, NonNegative, Positive, Rng
from nsbench._compiler.argmax import first_highest
from nsbench.policies.auto.arm_status import NO_ARM
from nsbench.policies.auto.bank import Forecast, Situation, jump_rate
from nsbench.policies.auto.hypotheses import TINY
from nsbench.policies.auto.index import OptimisticIndex, Recheck, ScoreInputs
from nsbench.policies.auto.policy import Auto
from nsbench.policies.foresight.cycles import strongest_periods
from nsbench.policies.foresight.drift import Drift
from nsbench.policies.foresight.filters import Prediction
from nsbench.policies.foresight.pattern import Pattern, new_pattern
from nsbench.policies.live_arms import is_live, nth_live


class CycleScores(NamedTuple):
    """auto's index, of the cycles' forecast."""

    rule: OptimisticIndex
    recheck: Recheck
    score_inputs: ScoreInputs
    staleness: float

    def note(
        self, now: Situation, predicted: Prediction, drift: Drift, jump_rate: float, rounds_left: float
    ) -> None:
        """What is learned of a cycle stays useful, so only drift and jumps make a pull go stale."""
        drift_rate = drift.rate * drift.swing * drift.noise / (predicted.uncertainty + TINY)
        useful_rounds = 1 / (1 / rounds_left + self.staleness * (jump_rate + drift_rate))
        forecast = Forecast(predicted.centre, predicted.uncertainty, drift.noise, useful_rounds)
        look = self.recheck.look_bonus(
            now, jump_rate * now.gap, jump_rate, predicted.centre, drift.noise, rounds_left
        )
        self.score_inputs.note(now.arm, forecast, 0.0, look)


LEAST_BELIEF = 0.1  # Below this, the pattern is ignored, and the choices are exactly auto's.
# An arm's record is in log odds. Its bounds let a few rewards overturn any run of success or failure.
FIRST_RECORD, WORST_RECORD, BEST_RECORD = 1.5, -2.0, 5.0
TAIL = 15  # Student's degrees of freedom, as in auto.


class Trust(NamedTuple):
    """How far each arm's forecast is trusted over auto's tracking: belief · σ(record).

    The belief is the posterior probability of the cycles of all arms, against drift alone. An arm's record is
    the log-likelihood ratio of the forecast to auto's mean, each made before it saw the reward.
    """

    belief: Floats
    records: Floats
    scepticism: float  # The prior log odds against any pattern.

    def of(self, arm: int) -> float:
        return self.belief[0] * logistic(self.records[arm])

    def believe(self, evidence: float) -> None:
        belief = logistic(evidence - self.scepticism)
        self.belief[0] = belief if belief >= LEAST_BELIEF else 0.0

    def compare(self, arm: int, forecast_error: float, tracking_error: float, variance: float) -> None:
        ratio = (TAIL * variance + tracking_error**2) / (TAIL * variance + forecast_error**2)
        record = self.records[arm] + (TAIL + 1) / 2 * math.log(ratio)
        self.records[arm] = min(max(record, WORST_RECORD), BEST_RECORD)


def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(min(-log_odds, 700.0)))


def new_trust(n_arms: int, scepticism: float) -> Trust:
    return Trust(np.zeros(1), np.full(n_arms, FIRST_RECORD), scepticism)


TRACED_PERIODS = 3


class Foresight(NamedTuple):
    """Plays the highest (1 − w)·(auto's index) + w·(that index of the cycles' forecast for this round).

    An arm's mean is a level, one of auto's drifts, and a few sine waves, its own or shared by all arms.
    Periodograms propose the waves, an extended Kalman filter learns them and their frequencies, and Bayes
    factors keep or drop them. The trust w is 0 until the cycles explain the rewards better than drift alone,
    and then follows which of the two has been predicting the arm better.

    auto takes cycles for jumps, so the forecast's index uses the prior's jump rate, with none counted.
    docs/explanation/foresight.md has the maths.
    """

    tracker: Auto
    pattern: Pattern
    trust: Trust
    cycle_scores: CycleScores
    lead: Floats  # The highest trusted mean, at the last choice.
    scores: Floats

    @property
    def extra_cost(self) -> float:
        return 3000

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        tracker, trust, cycle_scores, scores = self.tracker, self.trust, self.cycle_scores, self.scores
        if trust.belief[0] == 0:
            return tracker.select(t, rng, available)
        arm_status, filters, cycles = tracker.arm_status, self.pattern.filters, self.pattern.cycles
        profile, rounds_left, lead = tracker.rewards.profile(), tracker.rounds_left(t), -math.inf
        arm_status.call(available)
        if arm_status.last_choice[0] != NO_ARM:
            tracker.set_score(arm_status.last_choice[0], profile)
        for arm in range(len(scores)):
            scores[arm] = tracker.scores[arm] if is_live(available, arm) else -math.inf
            if is_live(available, arm) and arm_status.started[arm]:
                now, predicted = (
                    tracker.situation_of(arm, t, self.lead[0]),
                    filters.predict(arm, cycles, float(t)),
                )
                rate = jump_rate(tracker.hazard_of(now, t), 0.0)
                cycle_scores.note(now, predicted, filters.drift_of(arm), rate, rounds_left)
                score = cycle_scores.score_inputs.score(
                    arm, arm_status.waiting[arm], cycle_scores.rule, profile
                )
                weight, tracked = trust.of(arm), tracker.score_inputs.means[arm]
                scores[arm] += weight * (score - scores[arm])
                lead = max(lead, tracked + weight * (predicted.centre - tracked))
        if lead > -math.inf:
            self.lead[0] = lead
        arm = first_highest(scores)
        arm = arm if is_live(available, arm) else nth_live(available, 0)
        arm_status.send(t, arm)
        return arm

    def update(self, t: int, arm: int, reward: float) -> None:
        tracker, pattern, trust = self.tracker, self.pattern, self.trust
        if pattern.fits[0].done:
            predicted = pattern.filters.learn(arm, pattern.cycles, float(t), reward, 1.0)
            variance = predicted.uncertainty + pattern.filters.arms[arm].noise
            trust.compare(arm, reward - predicted.centre, reward - tracker.score_inputs.means[arm], variance)
            if trust.belief[0] > 0 and tracker.arm_status.started[arm]:
                now, profile = tracker.situation_of(arm, t, self.lead[0]), tracker.rewards.profile()
                odds = jump_rate(tracker.hazard_of(now, t), 0.0) * now.gap
                self.cycle_scores.recheck.weigh_reward(now, odds, predicted.centre, variance, reward, profile)
        tracker.update(t, arm, reward)
        arms = tracker.population
        if pattern.remember(t, arm, reward, trust.belief[0] > 0) and arms.rounds[0] > 0:
            trust.believe(pattern.refit(t + 1, arms.centre[0], arms.spread[0], tracker.rewards.profile()))

    def trace(self) -> dict[str, Any]:
        """Periods are in rounds, strongest first. They and the forecast are NaN while none is believed."""
        shown = 1.0 if self.trust.belief[0] > 0 else np.nan
        periods = shown * strongest_periods(self.pattern.cycles, TRACED_PERIODS)
        return {
            "estimate": self.tracker.score_inputs.means,
            "forecast": shown * self.cycle_scores.score_inputs.means,
            "trust": [self.trust.of(arm) for arm in range(len(self.scores))],
            **{f"period_{rank + 1}": periods[:, rank] for rank in range(TRACED_PERIODS)},
        }


def foresight(
    n_arms: int,
    tracker: Auto,
    occam: Finite,
    scepticism: Finite,
    prior_size: Positive,
    sharing: bool,
    cycle_staleness: NonNegative,
    cycle_recheck: NonNegative,
) -> Foresight:
    cycle_scores = CycleScores(
        tracker.rule,
        Recheck(np.zeros(n_arms), cycle_recheck, tracker.recheck.proof),
        ScoreInputs(*np.full((7, n_arms), np.nan)),
        cycle_staleness,
    )
    pattern = new_pattern(n_arms, tracker.bank.models, occam, prior_size, sharing)
    return Foresight(
        tracker, pattern, new_trust(n_arms, scepticism), cycle_scores, np.zeros(1), np.zeros(n_arms)
    )
