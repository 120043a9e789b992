"""Which arms count, and how many of their rewards are still on the way."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask
from nsbench.policies.pending import Pending, new_pending

NO_ARM = -1


class ArmStatus(NamedTuple):
    """An arm has started once it has a reward. One that has not, or is absent, is nobody's benchmark."""

    started: Floats  # 1 or 0, to multiply by.
    n_started: Floats
    absence: Floats  # −∞ for an absent arm and otherwise 0, to add to a score.
    waiting: Floats  # Pulls whose rewards have not arrived.
    last_choice: Ints  # NO_ARM when no reward is on its way.
    pending: Pending

    def call(self, available: Mask | None) -> None:
        if available is not None:
            for arm in range(len(available)):
                self.absence[arm] = 0.0 if available[arm] else -math.inf

    def start(self, arm: int) -> None:
        self.n_started[0] += 1 - self.started[arm]
        self.started[arm] = 1.0

    def send(self, t: int, arm: int) -> None:
        if self.pending.size[0] == len(self.pending.rounds):
            self.waiting[self.pending.arms[self.pending.pop()]] -= 1
        self.pending.keep(t, arm)
        self.waiting[arm] += 1
        self.last_choice[0] = arm

    def receive(self, t: int) -> None:
        while self.pending.has_due(t):
            self.waiting[self.pending.arms[self.pending.pop()]] -= 1
        if self.pending.size[0] == 0:
            self.last_choice[0] = NO_ARM

    def highest_live(self, means: Floats, otherwise: float) -> float:
        """Among the arms that have started."""
        lead = -math.inf
        for arm in range(len(means)):
            lead = max(lead, means[arm] + self.absence[arm] if self.started[arm] else -math.inf)
        return lead if lead > -math.inf else otherwise


def new_arm_status(n_arms: int, horizon: int) -> ArmStatus:
    started, absence, waiting = np.zeros((3, n_arms))
    return ArmStatus(started, np.zeros(1), absence, waiting, np.full(1, NO_ARM), new_pending(horizon, 0))
