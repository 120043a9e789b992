"""Standard problems whose means move in every round."""

from collections.abc import Iterator

import numpy as np

from nsbench._common.types import Arms, Count, Floats, Length, NonNegative, Positive, Rng, Share
from nsbench._compiler.kernels import always_compiled
from nsbench.envs.base import Environment
from nsbench.envs.blocks import GIVEN, Block, sampled, spans
from nsbench.envs.families import HIGHEST, LOWEST, Family
from nsbench.envs.tables import Reward


class Sinusoid(Environment):
    """Two arms at ½ ± ½·sin(Vπt / T), for a variation budget V (after Besbes, Gur and Zeevi 2014)."""

    def __init__(self, horizon: Length, variation: NonNegative, reward: Reward, sigma: NonNegative) -> None:
        super().__init__(2, horizon)
        self._pace, self._reward, self._sigma = variation / horizon * np.pi, reward, sigma

    def blocks(self, rng: Rng) -> Iterator[Block]:
        for start, stop in spans(0, self.horizon, self.n_arms):
            means = 0.5 + np.outer(np.sin(self._pace * np.arange(start, stop)), [0.5, -0.5])
            yield sampled(start, stop, means, self._reward, self._sigma, rng)


class Rotting(Family):
    """Each mean falls once, in a straight line from U(0.5, 0.9) to U(0.1, 0.5), whether or not it is played.

    The fall starts at a random round and takes `drift_length`: rounds, or a share of the horizon if under 1.
    """

    def __init__(
        self,
        n_arms: Arms,
        horizon: Length,
        drift_length: Positive,
        reward: Reward,
        sigma: NonNegative,
        instance: Count | None,
    ) -> None:
        super().__init__(n_arms, horizon, reward, sigma, instance)
        self._length = max(1.0, drift_length * horizon if drift_length < 1 else drift_length)

    def _means(self, rng: Rng) -> Iterator[tuple[int, int, Floats]]:
        first, last = rng.uniform(0.5, HIGHEST, self.n_arms), rng.uniform(LOWEST, 0.5, self.n_arms)
        onset = rng.uniform(0, max(self.horizon - self._length, 0), self.n_arms)
        for start, stop in spans(0, self.horizon, self.n_arms):
            fallen = ((np.arange(start, stop)[:, None] - onset) / self._length).clip(0, 1)
            yield start, stop, first - fallen * (first - last)


class Autoregressive(Family):
    """Every arm's reward is R = r + N(0, σ²), and its next mean is clip(a R, −1, 1), whether it is played or
    not. Means start in U(−1, 1) (Chen, Golrezaei and Bouneffouf 2023)."""

    def __init__(
        self, n_arms: Arms, horizon: Length, persistence: Share, sigma: NonNegative, instance: Count | None
    ) -> None:
        super().__init__(n_arms, horizon, "gaussian", sigma, instance)
        self.reward_range, self._persistence = (-1.0, 1.0), persistence

    def blocks(self, rng: Rng) -> Iterator[Block]:
        rng = self._problem_rng(rng)  # The noise moves the means, so it is part of the problem.
        current = rng.uniform(-1, 1, self.n_arms)
        for start, stop in spans(0, self.horizon, self.n_arms):
            rewards = rng.normal(0, self._sigma, (stop - start, self.n_arms))
            means = np.empty_like(rewards)
            _regress(current, self._persistence, rewards, means)
            yield Block(start, GIVEN, means, rewards)


@always_compiled
def _regress(current: Floats, persistence: float, rewards: Floats, means: Floats) -> None:
    """`rewards` comes in as their noise, and `current` leaves as the means of the round after."""
    for row in range(len(rewards)):
        for arm in range(len(current)):
            means[row, arm] = current[arm]
            rewards[row, arm] += current[arm]
            current[arm] = min(max(persistence * rewards[row, arm], -1.0), 1.0)
