"""The usual way to give a bandit the time of day: a separate one for each hour."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.clock import hour_of_day
from nsbench._common.types import Floats, Ints, Mask, Positive, Rate, Rng
from nsbench.policies.live_arms import is_live
from nsbench.policies.pending import Pending, new_pending
from nsbench.policies.tally import unit


class HourlyThompson(NamedTuple):
    """Plays the highest draw from Beta(prior + sharpness·S, prior + sharpness·F), as `thompson` does.

    S and F are the arm's successes and failures in this hour of the day, on all days. A late reward counts
    for the hour in which its arm was chosen. Each reward first multiplies its hour's counts by γ.
    It is common practice, and has no one source.
    """

    prior: float
    sharpness: float
    gamma: float
    successes: Floats  # A row for each hour.
    failures: Floats
    hour: Ints
    pending: Pending  # Its note is the hour.

    @property
    def needs_clock(self) -> bool:
        return True

    def observe(self, t: int, time: float, context: Floats) -> None:
        if math.isfinite(time):
            self.hour[0] = hour_of_day(time)

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        hour, best, best_draw = self.hour[0], 0, -1.0
        for arm in range(self.successes.shape[1]):
            if is_live(available, arm):
                a, b = self.sharpness * self.successes[hour, arm], self.sharpness * self.failures[hour, arm]
                draw = rng.beta(self.prior + a, self.prior + b)
                if draw > best_draw:
                    best, best_draw = arm, draw
        self.pending.notes[self.pending.keep(t, best), 0] = hour
        return best

    def update(self, t: int, arm: int, reward: float) -> None:
        place = self.pending.settle(t)
        hour = int(self.pending.notes[place, 0]) if place >= 0 else self.hour[0]
        for other in range(self.successes.shape[1]):
            self.successes[hour, other] *= self.gamma
            self.failures[hour, other] *= self.gamma
        self.successes[hour, arm] += unit(reward)
        self.failures[hour, arm] += 1 - unit(reward)


def hourly_thompson(
    n_arms: int, horizon: int, prior: Positive, sharpness: Positive, gamma: Rate
) -> HourlyThompson:
    successes, failures = np.zeros((2, 24, n_arms))
    return HourlyThompson(
        prior, sharpness, gamma, successes, failures, np.zeros(1, np.int64), new_pending(horizon, 1)
    )
