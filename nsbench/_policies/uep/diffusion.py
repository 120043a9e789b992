"""One run's side of the diffusion predictor: its buffers, its features and its latest forecasts.

The network itself is in `network.py`, and `trainer.py` connects the two.
"""

import math
from typing import NamedTuple

import numpy as np

from nsbench._policies.uep.predictors import FALLBACK_MEAN, FALLBACK_VARIANCE, MIN_REWARDS
from nsbench._types import Floats, Ints

HISTORY, REPLAY, CONTEXT_WINDOW = 100, 500, 20  # Appendices B.6.2 and B.2.2.
CORRECTION_DECAY = 0.95  # Appendix B.3.2.
MIN_SPREAD = 0.01
LIMIT = 5.0  # On standardised rewards, so that one outlier cannot wreck the network.
PAPER_FEATURES, RECENCY_FEATURES = 6, 2


class Diffusion(NamedTuple):
    """The network models an arm's next reward, less the mean of its context window and over its spread."""

    history: Floats  # [arm, HISTORY], a ring.
    seen: Ints
    last_arm: Ints
    ordered: Floats  # Scratch, for the quartiles.
    context: Floats  # [arm, feature]
    centre: Floats
    spread: Floats
    history_variance: Floats
    replay: Floats  # [arm, REPLAY, feature + 1], a ring of contexts, each with the reward that followed.
    # Written by the trainer, in standardised units.
    network_mean: Floats
    network_deviation: Floats
    correction: Floats

    def observe(self, arm: int, reward: float) -> None:
        seen, features = self.seen[arm], self.context.shape[1]
        if seen >= MIN_REWARDS:
            example = self.replay[arm, (seen - MIN_REWARDS) % REPLAY]
            for feature in range(features):
                example[feature] = self.context[arm, feature]
            example[features] = self.standardise(arm, reward)
        self.history[arm, seen % HISTORY] = reward
        self.seen[arm] += 1
        self.last_arm[0] = arm
        self.describe(arm)

    def forecast(self, arm: int) -> tuple[float, float]:
        if self.seen[arm] < MIN_REWARDS:
            return FALLBACK_MEAN, FALLBACK_VARIANCE
        deviation = self.spread[arm] * self.network_deviation[arm]
        return self.centre[arm] + self.spread[arm] * self.network_mean[arm], deviation**2 * self.correction[
            arm
        ]

    def receive(self, arm: int, mean: float, deviation: float) -> None:
        """Takes the network's forecast, and corrects its variance towards the history's (appendix B.3.2)."""
        self.network_mean[arm], self.network_deviation[arm] = mean, deviation
        ratio = self.history_variance[arm] / max((self.spread[arm] * deviation) ** 2, 1e-8)
        self.correction[arm] += (1 - CORRECTION_DECAY) * (ratio - self.correction[arm])

    def standardise(self, arm: int, reward: float) -> float:
        return min(max((reward - self.centre[arm]) / self.spread[arm], -LIMIT), LIMIT)

    def describe(self, arm: int) -> None:
        """The six features of appendix B.1.2, rescaled, then the last two rewards if there is room."""
        seen, history, ordered, context = self.seen[arm], self.history[arm], self.ordered, self.context[arm]
        size = min(seen, CONTEXT_WINDOW)
        for age in range(size):
            reward, place = history[(seen - 1 - age) % HISTORY], age
            while place > 0 and ordered[place - 1] > reward:
                ordered[place] = ordered[place - 1]
                place -= 1
            ordered[place] = reward
        self.centre[arm], variance = _moments(ordered, size)
        self.spread[arm] = max(math.sqrt(variance), MIN_SPREAD)
        self.history_variance[arm] = _moments(history, min(seen, HISTORY))[1]

        context[0] = 4 * (self.centre[arm] - 0.5)
        context[1] = 0.5 * math.log(self.spread[arm] / 0.05)
        context[2] = self.standardise(arm, ordered[size - 1])
        context[3] = self.standardise(arm, ordered[0])
        context[4] = self.standardise(arm, _quantile(ordered, size, 0.25))
        context[5] = self.standardise(arm, _quantile(ordered, size, 0.75))
        for age in range(len(context) - PAPER_FEATURES):
            context[PAPER_FEATURES + age] = self.standardise(arm, history[(seen - 1 - age) % HISTORY])


def _moments(values: Floats, size: int) -> tuple[float, float]:
    total = squares = 0.0
    for i in range(size):
        total += values[i]
        squares += values[i] * values[i]
    return total / size, max(squares / size - (total / size) ** 2, 0.0)


def _quantile(ordered: Floats, size: int, level: float) -> float:
    position = level * (size - 1)
    below = int(position)
    return ordered[below] + (position - below) * (ordered[min(below + 1, size - 1)] - ordered[below])


def new_diffusion(n_arms: int, recency: bool) -> Diffusion:
    features = PAPER_FEATURES + RECENCY_FEATURES * recency
    return Diffusion(
        history=np.zeros((n_arms, HISTORY)),
        seen=np.zeros(n_arms, np.int64),
        last_arm=np.zeros(1, np.int64),
        ordered=np.zeros(CONTEXT_WINDOW),
        context=np.zeros((n_arms, features)),
        centre=np.zeros(n_arms),
        spread=np.ones(n_arms),
        history_variance=np.zeros(n_arms),
        replay=np.zeros((n_arms, REPLAY, features + 1)),
        network_mean=np.zeros(n_arms),
        network_deviation=np.ones(n_arms),
        correction=np.ones(n_arms),
    )
