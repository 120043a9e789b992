"""Draws the problems with contexts on which auto_context is measured, and from draw 1000 up was fitted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nsbench._common.types import Floats, Rng
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.grid import Cell
from nsbench.envs.base import Environment
from nsbench.envs.blocks import Block, sampled
from nsbench.envs.families import Switching


def draw_problem(draw: int) -> dict[str, Any]:
    """Settings of env=linear_drift. Any eight draws in a row have each mix of shape, drift and reward."""
    rng = np.random.default_rng(draw)

    def between(low: float, high: float) -> float:
        return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.2g}")

    return {
        "context": ("visitor", "arms")[draw % 2],
        "drift": ("jumps", "slow")[draw // 2 % 2],
        "reward": ("bernoulli", "gaussian")[draw // 4 % 2],
        "sigma": between(0.05, 0.5),
        "n_arms": round(between(3, 10)),
        "features": round(between(2, 10)),
        "changes": round(between(2, 12)),
        "horizon": round(between(5000, 20_000)),
        "instance": draw,
    }


class Segments(Switching):
    """Clicks of visitors in a few segments, given one-hot. Each segment has a base rate, and each arm an
    effect that is partly its own in each segment. Effects are redrawn at `changes` rounds."""

    def __init__(self, horizon: int, draw: int) -> None:
        rng = np.random.default_rng(draw)
        self._bases = np.exp(rng.uniform(np.log(0.02), np.log(0.2)) + rng.normal(0, 0.4, rng.integers(2, 9)))
        self._shares, self._own = rng.dirichlet(np.full(len(self._bases), 3)), rng.choice([0, 0.2, 0.4])
        super().__init__(int(rng.integers(2, 7)), horizon, int(rng.integers(3)), 0.5, "bernoulli", 0, draw)
        self.context_shape = self._bases.shape

    def changes(self, rng: Rng) -> Iterator[tuple[int, Floats]]:
        return iter(())

    def blocks(self, rng: Rng) -> Iterator[Block]:
        for start, stop, means in self._means(self._problem_rng(rng)):
            segments = rng.choice(len(self._bases), stop - start, p=self._shares)
            block = sampled(start, stop, means[0, segments], "bernoulli", 0, rng)
            yield block._replace(contexts=np.eye(len(self._bases))[segments, None])

    def _draw(self, rng: Rng) -> Floats:
        effects = rng.normal(0, 0.25, self.n_arms) + rng.normal(0, self._own, (len(self._bases), self.n_arms))
        return np.minimum(self._bases[:, None] * np.exp(effects), 1)


class UselessContext(Environment):
    """Another environment, with features of pure noise."""

    def __init__(self, horizon: int, env: str, settings: dict[str, Any], features: int) -> None:
        self._env = cell_of({env: settings}, "uniform").env
        super().__init__(self._env.n_arms, horizon, reward_range=self._env.reward_range)
        self.context_shape, self.has_clock, self.times = (features,), self._env.has_clock, self._env.times

    def blocks(self, rng: Rng) -> Iterator[Block]:
        noise = np.random.default_rng(0)
        for block in self._env.blocks(rng):
            yield block._replace(contexts=noise.standard_normal((len(block.draws), 1, *self.context_shape)))


def cell_of(env: Any, policy: Any) -> Cell:
    return build_grid({"env": env, "policy": policy, "curve_points": 1}, Catalog()).cells[0]


def segments(draw: int) -> dict[Any, Any]:
    return {Segments: {"horizon": 15_000, "draw": draw}}


def with_useless_context(env: str, settings: dict[str, Any], features: int) -> dict[Any, Any]:
    return {
        UselessContext: {
            "horizon": settings["horizon"],
            "env": env,
            "settings": settings,
            "features": features,
        }
    }
