"""auto's index, of the cycles' forecast."""

from typing import NamedTuple

from nsbench.policies.auto.bank import Forecast, Situation
from nsbench.policies.auto.hypotheses import TINY
from nsbench.policies.auto.index import OptimisticIndex, Outlooks
from nsbench.policies.auto.watch import Watch
from nsbench.policies.foresight.drift import Drift
from nsbench.policies.foresight.resonators import Prediction


class Prospects(NamedTuple):
    rule: OptimisticIndex
    watch: Watch
    outlooks: Outlooks
    staleness: float

    def note(
        self, now: Situation, predicted: Prediction, drift: Drift, jump_rate: float, rounds_left: float
    ) -> None:
        """What is learned of a cycle stays useful, so only drift and jumps make a pull go stale."""
        drift_rate = drift.rate * drift.swing * drift.noise / (predicted.uncertainty + TINY)
        useful_rounds = 1 / (1 / rounds_left + self.staleness * (jump_rate + drift_rate))
        forecast = Forecast(predicted.centre, predicted.uncertainty, drift.noise, useful_rounds)
        look = self.watch.look_bonus(
            now, jump_rate * now.gap, jump_rate, predicted.centre, drift.noise, rounds_left
        )
        self.outlooks.note(now.arm, forecast, 0.0, look)
