"""Rested arms: a mean depends on how often its own arm has been pulled, and not on the round."""

from collections.abc import Iterator

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Arms, Count, Floats, Length, NonNegative, Positive, Rng
from nsbench.envs.allocations import Optimum, best_allocation, smallest_lot
from nsbench.envs.blocks import RESTED, Block, RestedArms, spans
from nsbench.envs.families import HIGHEST, LOWEST, Family
from nsbench.envs.tables import Reward

_MOST_MEANS = 50_000_000
_MIDDLE = (LOWEST + HIGHEST) / 2


def require_room(n_arms: int, horizon: int) -> None:
    if n_arms * horizon > _MOST_MEANS:
        raise UsageError(
            f"{n_arms:,} rested arms can have at most {_MOST_MEANS // n_arms:,} rounds, as the best "
            "allocation needs the mean of every possible pull. Lower env.horizon."
        )


def rested_blocks(means: Floats, rewards: Floats, optimum: Optimum) -> Iterator[Block]:
    """The tables are [earlier pulls, arm], so an arm's nth pull pays the same under every policy."""
    (horizon, n_arms), gains = means.shape, np.diff(optimum.totals)
    pulls = np.zeros(n_arms, np.int64)
    for start, stop in spans(0, horizon, n_arms):
        arms = RestedArms(means, rewards, pulls, optimum.pulls, gains[start:stop])
        yield Block(start, RESTED, np.zeros((stop - start, n_arms)), np.zeros((stop - start, 0)), rested=arms)


class RestedFamily(Family):
    """After n pulls, an arm's mean is last + (first − last)·exp(−n / its own scale).

    `pulls` is the middle of those scales, which spread from a third of it to three times it. It is a number
    of pulls, or a share of the horizon if under 1.
    """

    def __init__(
        self,
        n_arms: Arms,
        horizon: Length,
        pulls: Positive,
        reward: Reward,
        sigma: NonNegative,
        instance: Count | None,
    ) -> None:
        super().__init__(n_arms, horizon, reward, sigma, instance)
        require_room(n_arms, horizon)
        self._scale = pulls * horizon if pulls < 1 else pulls

    def blocks(self, rng: Rng) -> Iterator[Block]:
        means = self.curves(self._problem_rng(rng))
        if self._reward == "bernoulli":
            rewards = (rng.random(means.shape) < means).astype(float)
        else:
            rewards = rng.normal(means, self._sigma)
        return rested_blocks(means, rewards, best_allocation(means, smallest_lot(means)))

    def curves(self, rng: Rng) -> Floats:
        first, last = self._ends(rng)
        scales = self._scale * 3 ** rng.uniform(-1, 1, self.n_arms)
        return last + (first - last) * np.exp(-np.arange(self.horizon)[:, None] / scales)

    def _ends(self, rng: Rng) -> tuple[Floats, Floats]:
        raise NotImplementedError


class RestedRotting(RestedFamily):
    """Each mean falls from U(0.5, 0.9) towards U(0.1, 0.5)."""

    def _ends(self, rng: Rng) -> tuple[Floats, Floats]:
        return rng.uniform(_MIDDLE, HIGHEST, self.n_arms), rng.uniform(LOWEST, _MIDDLE, self.n_arms)


class RestedRising(RestedFamily):
    """Each mean rises from U(0.1, 0.5) towards U(0.5, 0.9), ever more slowly, as Metelli et al. assume."""

    def _ends(self, rng: Rng) -> tuple[Floats, Floats]:
        return rng.uniform(LOWEST, _MIDDLE, self.n_arms), rng.uniform(_MIDDLE, HIGHEST, self.n_arms)
