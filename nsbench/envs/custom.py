"""A user's class as an environment."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from nsbench._common.clock import seconds_of
from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints, Mask, Rng
from nsbench._usercode.global_generators import GlobalGenerators
from nsbench.envs.base import Environment, range_of
from nsbench.envs.blocks import BERNOULLI, GIVEN, Block, spans


class Custom(Environment):
    """Wraps an object with `means(t)`. It may have `rewards`, `available`, `local_time` and `reset`."""

    def __init__(self, source: Any, horizon: int) -> None:
        if not callable(getattr(source, "means", None)):
            raise UsageError(f"{type(source).__name__} needs a method means(t) that gives each arm's mean.")
        self._source = source
        trial = self._fresh(rng := np.random.default_rng(0))
        first = np.asarray(copy.deepcopy(trial).means(0), dtype=float)
        super().__init__(
            first.size,
            horizon,
            getattr(source, "change_points", ()),
            range_of(np.zeros(1), getattr(source, "reward_range", None)),
            getattr(source, "arm_names", None),
        )
        self.has_absent_arms = callable(getattr(source, "available", None))
        self.has_clock = callable(getattr(source, "local_time", None))
        self.varies_by_seed = rng.random() != np.random.default_rng(0).random()  # Whether `reset` drew.
        if len(self.arm_names) != self.n_arms:
            raise UsageError(f"arm_names has {len(self.arm_names)} names for {self.n_arms} arms.")
        self._block(trial, 0, 1, np.random.default_rng(0))

    def blocks(self, rng: Rng) -> Iterator[Block]:
        own_draws = GlobalGenerators(rng.bit_generator.seed_seq)  # Apart from the policy's, like `rng`.
        with own_draws:
            source = self._fresh(rng)
        for start, stop in spans(0, self.horizon, self.n_arms):
            with own_draws:
                block = self._block(source, start, stop, rng)
            yield block

    def times(self, rounds: Ints) -> Floats:
        with GlobalGenerators():
            return _local_times(self._fresh(np.random.default_rng(0)), rounds.tolist())

    def _fresh(self, rng: Rng) -> Any:
        source = copy.deepcopy(self._source)  # It may keep state, and one run must not see another's.
        if hasattr(source, "reset"):
            source.reset(rng)
        return source

    def _block(self, source: Any, start: int, stop: int, rng: Rng) -> Block:
        means, rewards = np.empty((2, stop - start, self.n_arms))
        available = np.ones((stop - start, self.n_arms), bool)
        draws_its_own = hasattr(source, "rewards")
        for i, t in enumerate(range(start, stop)):
            if self.has_absent_arms:
                available[i] = self._mask(t, source.available(t))
            means[i] = self._per_arm(f"means({t})", source.means(t), available[i])
            if draws_its_own:
                rewards[i] = self._per_arm(f"rewards({t}, rng)", source.rewards(t, rng), available[i])
        available = available if self.has_absent_arms else available[:0]
        times = _local_times(source, range(start, stop) if self.has_clock else ())
        if draws_its_own:
            return Block(start, GIVEN, means, rewards, available=available, times=times)
        for i, arm in np.argwhere((means < 0) | (means > 1))[:1]:
            raise UsageError(
                f"means({start + i}) gave {means[i, arm]:g}, and Bernoulli means lie in [0, 1]. "
                "For other rewards, add a method rewards(t, rng)."
            )
        return Block(start, BERNOULLI, means, rng.random((stop - start, 1)), available=available, times=times)

    def _mask(self, t: int, values: Any) -> Mask:
        mask = np.asarray(values)
        if mask.shape != (self.n_arms,) or not np.isin(mask, (0, 1)).all():
            raise UsageError(f"available({t}) must give {self.n_arms} Booleans, one per arm, not {values!r}.")
        if not mask.any():
            raise UsageError(f"available({t}) leaves no arm to play. Keep at least one live.")
        return mask

    def _per_arm(self, call: str, values: Any, live: Mask) -> Floats:
        array = np.asarray(values, dtype=float)
        if self.has_absent_arms and array.shape == live.shape:  # An absent arm may have NaN or None.
            array = np.where(live, array, 0.0)
        if array.shape != (self.n_arms,) or not np.isfinite(array).all():
            raise UsageError(f"{call} must give {self.n_arms} finite numbers, one per arm, not {values!r}.")
        return array


def _local_times(source: Any, rounds: Iterable[int]) -> Floats:
    return np.array([seconds_of(source.local_time(t), f"local_time({t})") for t in rounds], float)
