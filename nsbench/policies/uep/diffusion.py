"""The diffusion predictor: its buffers and features, and when it trains and samples its network."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench._compiler.kernels import always_compiled
from nsbench.policies.uep.predictors import FALLBACK_MEAN, FALLBACK_VARIANCE, MIN_REWARDS
from nsbench.policies.uep.schedule import LIMIT, STEPS, Batch
from nsbench.policies.uep.splitmix import normal_pair, uniform

HISTORY, REPLAY, CONTEXT_WINDOW = 100, 500, 20  # Appendices B.6.2 and B.2.2.
CORRECTION_DECAY = 0.95  # Appendix B.3.2.
MIN_SPREAD = 0.01
PAPER_FEATURES, RECENCY_FEATURES = 6, 2
BATCH, SAMPLES = 16, 8


class Denoising(Protocol):
    @property
    def step_cost(self) -> float:
        """Rough nanoseconds to train and sample once."""

    def start(self, stream: Ints) -> None: ...

    def train(self, arm: int, batch: Batch) -> None: ...

    def sample(self, arm: int, context: Floats, noise: Floats, samples: Floats) -> float: ...


class Learner(NamedTuple):
    """Every `train_every` rewards, the pulled arm gets one training step and a new forecast."""

    model: Denoising
    train_every: int
    replay_age: float
    rewards_seen: Ints
    stream: Ints
    batch: Batch
    noise: Floats  # [STEPS + 1, SAMPLES]
    samples: Floats

    @property
    def extra_cost(self) -> float:
        return self.model.step_cost / self.train_every

    def is_due(self) -> bool:
        """Counts a reward."""
        if self.rewards_seen[0] == 0:
            self.model.start(self.stream)
        self.rewards_seen[0] += 1
        return self.rewards_seen[0] % self.train_every == 0

    def train(self, arm: int, replay: Floats, stored: int) -> None:
        draw_batch(self.batch, replay, stored, self.replay_age, self.stream)
        self.model.train(arm, self.batch)

    def sample(self, arm: int, context: Floats) -> tuple[float, float]:
        """The mean of the samples, and the variance head's deviation."""
        draw_antithetic(self.noise, self.stream)
        deviation = self.model.sample(arm, context, self.noise, self.samples)
        return _moments(self.samples, len(self.samples))[0], deviation


@always_compiled
def draw_batch(batch: Batch, replay: Floats, stored: int, mean_age: float, stream: Ints) -> None:
    """Examples from an arm's ring, with exponentially distributed ages."""
    for row in range(len(batch.steps)):
        age = int(-mean_age * math.log(uniform(stream)) % min(stored, REPLAY))
        for column in range(replay.shape[1]):
            batch.examples[row, column] = replay[(stored - 1 - age) % REPLAY, column]
        batch.steps[row], batch.noise[row] = int(uniform(stream) * STEPS), normal_pair(stream)[0]


@always_compiled
def draw_antithetic(noise: Floats, stream: Ints) -> None:
    for step in range(len(noise)):
        for column in range(0, noise.shape[1], 4):
            one, other = normal_pair(stream)
            noise[step, column], noise[step, column + 1] = one, -one
            noise[step, column + 2], noise[step, column + 3] = other, -other


class Diffusion(NamedTuple):
    """The network models an arm's next reward, less the mean of its context window and over its spread."""

    learner: Learner
    history: Floats  # [arm, HISTORY], a ring.
    seen: Ints
    ordered: Floats  # Scratch, for the quartiles.
    context: Floats  # [arm, feature]
    centre: Floats
    spread: Floats
    history_variance: Floats
    replay: Floats  # [arm, REPLAY, feature + 1], a ring of contexts, each with the reward that followed.
    # The network's last forecasts, in standardised units.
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
        self.describe(arm)
        if self.learner.is_due() and seen + 1 >= MIN_REWARDS:
            if seen >= MIN_REWARDS:
                self.learner.train(arm, self.replay[arm], seen + 1 - MIN_REWARDS)
            mean, deviation = self.learner.sample(arm, self.context[arm])
            self.receive(arm, mean, deviation)

    def forecast(self, arm: int) -> tuple[float, float]:
        if self.seen[arm] < MIN_REWARDS:
            return FALLBACK_MEAN, FALLBACK_VARIANCE
        deviation = self.spread[arm] * self.network_deviation[arm]
        variance = deviation**2 * self.correction[arm]
        return self.centre[arm] + self.spread[arm] * self.network_mean[arm], variance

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


def new_diffusion(
    n_arms: int, features: int, model: Denoising, train_every: int, replay_age: float
) -> Diffusion:
    batch = Batch(np.zeros((BATCH, features + 1)), np.zeros(BATCH, np.int64), np.zeros(BATCH))
    rewards_seen, stream = np.zeros(1, np.int64), np.zeros(1, np.int64)
    noise, samples = np.zeros((STEPS + 1, SAMPLES)), np.zeros(SAMPLES)
    return Diffusion(
        learner=Learner(model, train_every, replay_age, rewards_seen, stream, batch, noise, samples),
        history=np.zeros((n_arms, HISTORY)),
        seen=np.zeros(n_arms, np.int64),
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
