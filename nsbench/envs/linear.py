"""Problems whose means are linear in a context, with weights that move."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Annotated, Literal

import numpy as np

from nsbench._common.contexts import checked_shape
from nsbench._common.types import MAX_FEATURES, Arms, Count, Floats, Ints, Length, NonNegative, Range, Rng
from nsbench.envs.base import Environment
from nsbench.envs.blocks import Block, sampled, spans
from nsbench.envs.families import Changes, Switching
from nsbench.envs.tables import Reward

_STEPS = np.array([[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
_LEVELS, _NORMS = (0.4, 0.6), (0.2, 0.4)


class Russac(Environment):
    """The two problems of Russac, Vernade and Cappé (2019). An arm's mean is xᵀθ.

    Every round has new arms x, uniform on [−1, 1]² and cut back to length 1. θ moves in the first half of the
    horizon, and then rests. It goes from (1, 0) to (−1, 0), (0, 1) and (0, −1) in equal `jumps`, or turns
    from (1, 0) to (0, 1) at a `slow` and even pace.
    """

    def __init__(
        self, n_arms: Arms, horizon: Length, drift: Literal["jumps", "slow"], sigma: NonNegative
    ) -> None:
        self._jumps = [horizon * step // 6 + 1 for step in (1, 2, 3)] if drift == "jumps" else []
        super().__init__(n_arms, horizon, sorted({jump for jump in self._jumps if jump < horizon}))
        self.context_shape, self._sigma = (n_arms, 2), sigma

    def blocks(self, rng: Rng) -> Iterator[Block]:
        for start, stop in spans(0, self.horizon, self.n_arms):
            arms = rng.uniform(-1, 1, (stop - start, *self.context_shape))
            arms /= np.sqrt(np.maximum(np.einsum("tad,tad->ta", arms, arms), 1))[..., None]
            means = np.einsum("tad,td->ta", arms, self.weights(np.arange(start, stop)))
            yield sampled(start, stop, means, "gaussian", self._sigma, rng)._replace(contexts=arms)

    def weights(self, rounds: Ints) -> Floats:
        if self._jumps:
            return _STEPS[np.searchsorted(self._jumps, rounds, side="right")]
        angle = np.pi / 2 * np.minimum(2 * rounds / self.horizon, 1)
        return np.column_stack([np.cos(angle), np.sin(angle)])


class LinearDrift(Switching):
    """A mean is a level in [0.4, 0.6] plus xᵀθ, where x is uniform on the unit sphere and ‖θ‖ is 0.2 to 0.4.

    With a `visitor`, each arm has its own level and θ, and about half are redrawn at each of `changes` random
    rounds. With features of the `arms`, all share one of each. Under `slow` drift they move to the next draw
    in a straight line. `noise_features` follow the others, are as large, and change no mean or reward.
    """

    def __init__(
        self,
        n_arms: Arms,
        horizon: Length,
        context: Literal["visitor", "arms"],
        features: Annotated[int, Range(1, MAX_FEATURES)],
        noise_features: Count,
        drift: Literal["jumps", "slow"],
        changes: Changes,
        reward: Reward,
        sigma: NonNegative,
        instance: Count | None,
    ) -> None:
        self._features, self._is_slow, self._is_shared = features, drift == "slow", context == "arms"
        super().__init__(n_arms, horizon, changes, 1.0 if self._is_shared else 0.5, reward, sigma, instance)
        shape = (*[n_arms] * self._is_shared, features + noise_features)
        self.context_shape = checked_shape(shape, "the context, with env.noise_features,", n_arms)

    def changes(self, rng: Rng) -> Iterator[tuple[int, Floats]]:
        return ((point, moved[0]) for point, moved in super().changes(rng) if not self._is_slow)

    def blocks(self, rng: Rng) -> Iterator[Block]:
        problem, rows = self._problem_rng(rng), self.n_arms if self._is_shared else 1
        visitors, noise = rng.spawn(2)  # So that neither moves the draws of the rewards.
        for start, stop, weights in self._weights(problem):
            features = _unit(visitors.standard_normal((stop - start, rows, self._features)), axis=2)
            means = weights[:, 0] + (features * weights[:, 1:].mT).sum(axis=2)
            useless = noise.standard_normal((stop - start, rows, self.context_shape[-1] - self._features))
            contexts = np.concatenate([features, useless / np.sqrt(self._features)], axis=2)
            yield sampled(start, stop, means, self._reward, self._sigma, rng)._replace(contexts=contexts)

    def _draw(self, rng: Rng) -> Floats:
        """The levels and then θ, with a column for each arm."""
        count = 1 if self._is_shared else self.n_arms
        slopes = _unit(rng.standard_normal((self._features, count)), axis=0) * rng.uniform(*_NORMS, count)
        return np.vstack([rng.uniform(*_LEVELS, count), slopes]) * np.ones(self.n_arms)

    def _weights(self, rng: Rng) -> Iterator[tuple[int, int, Floats]]:
        """For each block: one draw, or one for each round. The last segment rests."""
        for (first, last, weights), following in pairwise(chain(self._segments(rng), [None])):  # type: ignore[misc]
            for start, stop in spans(first, last, self.n_arms * self._features):
                if self._is_slow and following:
                    progress = (np.arange(start, stop)[:, None, None] - first) / (last - first)
                    yield start, stop, weights + progress * (following[2] - weights)
                else:
                    yield start, stop, weights[None]


def _unit(vectors: Floats, axis: int) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=axis, keepdims=True)
