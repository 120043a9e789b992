"""A random family whose arms come and go."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from nsbench._common.types import MAX_ARMS, Arms, Count, Ints, Length, NonNegative, Range, Rng
from nsbench.envs.blocks import Block, sampled, spans
from nsbench.envs.families import HIGHEST, LOWEST, Family
from nsbench.envs.tables import Reward

_OVERLAP = 0.2  # The most of an average life for which an arm outlasts its successor's launch.


class Turnover(Family):
    """`live` arms start. Each of the others launches at a random round, and a live one then retires.

    An arm's first mean is uniform on [0.1, 0.9], and is multiplied by 1 − `wear` in each average life.
    """

    def __init__(
        self,
        n_arms: Arms,
        horizon: Length,
        live: Annotated[int, Range(1, MAX_ARMS)],
        wear: Annotated[float, Range(0, 1, below_high=True)],
        reward: Reward,
        sigma: NonNegative,
        instance: Count | None,
    ) -> None:
        super().__init__(n_arms, horizon, reward, sigma, instance)
        self._live, self._wear = min(live, n_arms), wear
        self._life = horizon * self._live / n_arms
        self.n_changes, self.has_absent_arms = n_arms - self._live, True

    def blocks(self, rng: Rng) -> Iterator[Block]:
        problem = self._problem_rng(rng)
        launches, ends = self._lifetimes(problem)
        first_means = problem.uniform(LOWEST, HIGHEST, self.n_arms)
        for start, stop in spans(0, self.horizon, self.n_arms):
            t = np.arange(start, stop)[:, None]
            means = first_means * np.exp(np.maximum(t - launches, 0) * (np.log1p(-self._wear) / self._life))
            block = sampled(start, stop, means, self._reward, self._sigma, rng)
            yield block._replace(available=(launches <= t) & (t < ends))

    def _lifetimes(self, rng: Rng) -> tuple[Ints, Ints]:
        later = np.sort(rng.integers(1, max(self.horizon, 2), self.n_arms - self._live))
        launches = np.concatenate([np.zeros(self._live, np.int64), later])
        ends, holders = np.full(self.n_arms, self.horizon), np.arange(self._live)
        for arm in range(self._live, self.n_arms):
            place = rng.integers(self._live)
            ends[holders[place]] = launches[arm] + int(rng.uniform(0, _OVERLAP) * self._life)
            holders[place] = arm
        return launches, ends
