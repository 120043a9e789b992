"""How far each arm's forecast is trusted over auto's tracking."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats

LEAST_BELIEF = 0.1  # Below this, the pattern is ignored, and the choices are exactly auto's.
# An arm's record is in log odds. Its bounds let a few rewards overturn any run of success or failure.
FIRST_RECORD, WORST_RECORD, BEST_RECORD = 1.5, -2.0, 5.0
TAIL = 15  # Student's degrees of freedom, as in auto.


class Trust(NamedTuple):
    """belief · σ(record).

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
