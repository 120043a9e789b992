"""The policy: auto's index, mixed with the same index of the cycles' forecast."""

import math
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import Finite, Floats, Mask, NonNegative, Positive, Rng
from nsbench._compiler.argmax import first_highest
from nsbench.policies.auto.hazard import jump_rate
from nsbench.policies.auto.index import Outlooks
from nsbench.policies.auto.policy import Auto
from nsbench.policies.auto.roster import NO_ARM
from nsbench.policies.auto.watch import Watch
from nsbench.policies.foresight.cycles import strongest_periods
from nsbench.policies.foresight.pattern import Pattern, new_pattern
from nsbench.policies.foresight.prospects import Prospects
from nsbench.policies.foresight.trust import Trust, new_trust
from nsbench.policies.live import is_live, nth_live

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
    prospects: Prospects
    lead: Floats  # The highest trusted mean, at the last choice.
    scores: Floats

    @property
    def extra_cost(self) -> float:
        return 3000

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        tracker, trust, prospects, scores = self.tracker, self.trust, self.prospects, self.scores
        if trust.belief[0] == 0:
            return tracker.select(t, rng, available)
        roster, resonators, cycles = tracker.roster, self.pattern.resonators, self.pattern.cycles
        profile, rounds_left, lead = tracker.rewards.profile(), tracker.rounds_left(t), -math.inf
        roster.call(available)
        if roster.last_choice[0] != NO_ARM:
            tracker.set_score(roster.last_choice[0], profile)
        for arm in range(len(scores)):
            scores[arm] = tracker.scores[arm] if is_live(available, arm) else -math.inf
            if is_live(available, arm) and roster.started[arm]:
                now, predicted = (
                    tracker.situation_of(arm, t, self.lead[0]),
                    resonators.predict(arm, cycles, float(t)),
                )
                rate = jump_rate(tracker.hazard_of(now, t), 0.0)
                prospects.note(now, predicted, resonators.drift_of(arm), rate, rounds_left)
                score = prospects.outlooks.score(arm, roster.waiting[arm], prospects.rule, profile)
                weight, tracked = trust.of(arm), tracker.outlooks.means[arm]
                scores[arm] += weight * (score - scores[arm])
                lead = max(lead, tracked + weight * (predicted.centre - tracked))
        if lead > -math.inf:
            self.lead[0] = lead
        arm = first_highest(scores)
        arm = arm if is_live(available, arm) else nth_live(available, 0)
        roster.send(t, arm)
        return arm

    def update(self, t: int, arm: int, reward: float) -> None:
        tracker, pattern, trust = self.tracker, self.pattern, self.trust
        if pattern.fits[0].done:
            predicted = pattern.resonators.learn(arm, pattern.cycles, float(t), reward, 1.0)
            variance = predicted.uncertainty + pattern.resonators.arms[arm].noise
            trust.compare(arm, reward - predicted.centre, reward - tracker.outlooks.means[arm], variance)
            if trust.belief[0] > 0 and tracker.roster.started[arm]:
                now, profile = tracker.situation_of(arm, t, self.lead[0]), tracker.rewards.profile()
                odds = jump_rate(tracker.hazard_of(now, t), 0.0) * now.gap
                self.prospects.watch.weigh_reward(now, odds, predicted.centre, variance, reward, profile)
        tracker.update(t, arm, reward)
        arms = tracker.population
        if pattern.remember(t, arm, reward, trust.belief[0] > 0) and arms.rounds[0] > 0:
            trust.believe(pattern.refit(t + 1, arms.centre[0], arms.spread[0], tracker.rewards.profile()))

    def trace(self) -> dict[str, Any]:
        """Periods are in rounds, strongest first. They and the forecast are NaN while none is believed."""
        shown = 1.0 if self.trust.belief[0] > 0 else np.nan
        periods = shown * strongest_periods(self.pattern.cycles, TRACED_PERIODS)
        return {
            "estimate": self.tracker.outlooks.means,
            "forecast": shown * self.prospects.outlooks.means,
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
    prospects = Prospects(
        tracker.rule,
        Watch(np.zeros(n_arms), cycle_recheck, tracker.watch.proof),
        Outlooks(*np.full((7, n_arms), np.nan)),
        cycle_staleness,
    )
    pattern = new_pattern(n_arms, tracker.bank.models, occam, prior_size, sharing)
    return Foresight(
        tracker, pattern, new_trust(n_arms, scepticism), prospects, np.zeros(1), np.zeros(n_arms)
    )
