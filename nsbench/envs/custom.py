"""A user's class as an environment."""

import copy
import inspect
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from nsbench._common.clock import seconds_of
from nsbench._common.contexts import checked_context
from nsbench._common.errors import UsageError
from nsbench._common.types import NO_CONTEXT, Floats, Ints, Mask, Rng
from nsbench._usercode.global_generators import GlobalGenerators
from nsbench.envs.base import Environment, range_of
from nsbench.envs.blocks import BERNOULLI, GIVEN, Block, spans
from nsbench.envs.uncalled_methods import names_used_by, refuse_uncalled

OPTIONAL_METHODS = ("available", "local_time", "reset")


class Custom(Environment):
    """What any user's class may have: the optional methods, and some attributes."""

    def __init__(self, source: Any, n_arms: int, horizon: int) -> None:
        super().__init__(
            n_arms,
            horizon,
            getattr(source, "change_points", ()),
            range_of(np.zeros(1), getattr(source, "reward_range", None)),
            getattr(source, "arm_names", None),
        )
        self._source = source
        self.has_absent_arms = callable(getattr(source, "available", None))
        self.has_clock = callable(getattr(source, "local_time", None))
        fresh_copy(source, rng := np.random.default_rng(0))
        self.varies_by_seed = rng.random() != np.random.default_rng(0).random()  # Whether `reset` drew.
        if len(self.arm_names) != self.n_arms:
            raise UsageError(f"arm_names has {len(self.arm_names)} names for {self.n_arms} arms.")

    def blocks(self, rng: Rng) -> Iterator[Block]:
        own_draws = GlobalGenerators(rng.bit_generator.seed_seq)  # Apart from the policy's, like `rng`.
        with own_draws:
            blocks = self._blocks(fresh_copy(self._source, rng), rng)
        while True:
            with own_draws:
                block = next(blocks, None)
            if block is None:
                return
            yield block

    def times(self, rounds: Ints) -> Floats:
        with GlobalGenerators():
            return self._times(fresh_copy(self._source, np.random.default_rng(0)), rounds.tolist())

    def _blocks(self, source: Any, rng: Rng) -> Iterator[Block]:
        raise NotImplementedError

    def _times(self, source: Any, rounds: Iterable[int]) -> Floats:
        asked = rounds if self.has_clock else ()
        return np.array([seconds_of(source.local_time(t), f"local_time({t})") for t in asked], float)

    def _mask(self, t: int, values: Any) -> Mask:
        mask = np.asarray(values)
        if mask.shape != (self.n_arms,) or not np.isin(mask, (0, 1)).all():
            raise UsageError(f"available({t}) must give {self.n_arms} Booleans, one per arm, not {values!r}.")
        if not mask.any():
            raise UsageError(f"available({t}) leaves no arm to play. Keep at least one live.")
        return mask

    def _per_arm(self, call: str, values: Any, live: Mask | None = None) -> Floats:
        array = np.asarray(values, dtype=float)
        if live is not None and array.shape == live.shape:  # An absent arm may have NaN or None.
            array = np.where(live, array, 0.0)
        if array.shape != (self.n_arms,) or not np.isfinite(array).all():
            raise UsageError(f"{call} must give {self.n_arms} finite numbers, one per arm, not {values!r}.")
        return array


class CustomRestless(Custom):
    """Wraps an object with `means(t)`. It may have `rewards(t, rng)` and `context(t[, rng])`."""

    def __init__(self, source: Any, horizon: int) -> None:
        refuse_uncalled(source, ("means", "rewards", "context", *OPTIONAL_METHODS))
        if not callable(getattr(source, "means", None)):
            raise UsageError(
                f"{type(source).__name__} needs a method means(t) that gives each arm's mean or, if arms "
                "change only when they are pulled, rested_means(pulls)."
            )
        trial = fresh_copy(source, np.random.default_rng(0))
        self._context_arguments = _context_arguments(first := copy.deepcopy(trial))
        context = self._context(first, 0, np.random.default_rng(0)) if self._context_arguments else None
        mask = first.available(0) if callable(getattr(source, "available", None)) else None
        super().__init__(source, np.asarray(first.means(0), dtype=float).size, horizon)
        if self._context_arguments:
            live = self._mask(0, mask) == 1 if self.has_absent_arms else None
            try:
                self.context_shape = checked_context(context, "context(0)", self.n_arms, live=live).shape
            except UsageError as error:
                raise UsageError(f"{error} If it is not meant for policies, rename it _context.") from None
        self._block(trial, 0, 1, np.random.default_rng(0))

    def warnings(self) -> list[str]:
        is_unused = callable(getattr(self._source, "context", None)) and not self._context_arguments
        return ["its method context gives no list of numbers, so policies get no context."] * is_unused

    def _blocks(self, source: Any, rng: Rng) -> Iterator[Block]:
        width = self.n_arms + int(np.prod(self.context_shape))
        return (self._block(source, start, stop, rng) for start, stop in spans(0, self.horizon, width))

    def _block(self, source: Any, start: int, stop: int, rng: Rng) -> Block:
        means, rewards = np.empty((2, stop - start, self.n_arms))
        available = np.ones(((stop - start) * self.has_absent_arms, self.n_arms), bool)
        contexts = np.empty((stop - start, *self.context_shape))
        draws_its_own = hasattr(source, "rewards")
        for i, t in enumerate(range(start, stop)):
            live, given = None, self._context(source, t, rng) if self._context_arguments else None
            if self.has_absent_arms:
                available[i] = self._mask(t, source.available(t))
                live = available[i]
            if self._context_arguments:
                contexts[i] = checked_context(given, f"context({t})", self.n_arms, self.context_shape, live)
            means[i] = self._per_arm(f"means({t})", source.means(t), live)
            if draws_its_own:
                rewards[i] = self._per_arm(f"rewards({t}, rng)", source.rewards(t, rng), live)
        block = Block(start, GIVEN, means, rewards, available=available)
        block = block._replace(times=self._times(source, range(start, stop)))
        if self.context_shape != NO_CONTEXT:
            block = block._replace(contexts=contexts.reshape(stop - start, -1, self.context_shape[-1]))
        if draws_its_own:
            return block
        require_chances(means, "means", start, "rewards(t, rng)")
        return block._replace(kind=BERNOULLI, draws=rng.random((stop - start, 1)))

    def _context(self, source: Any, t: int, rng: Rng) -> Any:
        return source.context(*(t, rng)[: self._context_arguments])


def fresh_copy(source: Any, rng: Rng) -> Any:
    source = copy.deepcopy(source)  # It may keep state, and one run must not see another's.
    if hasattr(source, "reset"):
        source.reset(rng)
    return source


def require_chances(means: Floats, method: str, first: int, for_rewards: str) -> None:
    for i, arm in np.argwhere((means < 0) | (means > 1))[:1]:
        raise UsageError(
            f"{method}({first + i}) gave {means[i, arm]:g}, and Bernoulli means lie in [0, 1]. "
            f"For other rewards, add a method {for_rewards}."
        )


def _context_arguments(source: Any) -> int:
    """How many of (t, rng) its `context` takes. 0 if it has none, or only a helper that has that name."""
    if not callable(getattr(source, "context", None)):
        return 0
    names = list(inspect.signature(source.context).parameters)
    count = 2 if [name.strip("_") for name in names[1:2]] == ["rng"] else 1
    if "context" in names_used_by(source):
        try:
            given = copy.deepcopy(source).context(*(0, np.random.default_rng(0))[:count])
            return count * (np.asarray(given, float).ndim > 0)
        except (TypeError, ValueError):
            return 0
    if names == ["rng"]:
        raise UsageError(f"{type(source).__name__}.context must take the round too, as context(t, rng).")
    return count
