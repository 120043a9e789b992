"""A policy in the user's hands. Compiled code checks neither types nor bounds, so this class does."""

import copy
import math
import operator
import pickle
import warnings
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from nsbench._api.wild_rewards import largest_after
from nsbench._common.clock import seconds_of
from nsbench._common.contexts import checked_context
from nsbench._common.errors import UsageError
from nsbench._common.params import finite_or_nan
from nsbench._common.source_digests import package_digest
from nsbench._common.types import NO_CONTEXT, Floats, Mask, Rng, Shape
from nsbench._compiler.numba_compiler import compile_for, returns_integers
from nsbench._compiler.state import can_compile
from nsbench._engine import single_steps
from nsbench._engine.capabilities import capabilities
from nsbench._engine.wrappers import NO_CONTEXTS, AmongLiveArms, Observing
from nsbench._usercode.pickling import pickle_by_value
from nsbench._usercode.recipe import Recipe

_LAST_ROUND = 2**53


class LivePolicy:
    """What `make_policy` returns. It can be copied and pickled, with all that it has learnt."""

    def __init__(
        self, recipe: Recipe, n_arms: int, horizon: int, compiled: bool, context_shape: Shape | None = None
    ) -> None:
        self._name, self._n_arms, self._horizon, self._compiled = recipe.name, n_arms, horizon, compiled
        self._sources = {code.module: code.digest for code in recipe.parts.values() if code.built_in}
        self._users_digest = recipe.users_digest
        self._learnt = 0  # The number of rounds whose rewards it has had.
        self._observed = -1  # The last round whose context it has had.
        self._largest = 0.0  # The size of the largest reward.
        self._has_warned = self._has_time = False
        self._shape = context_shape  # None until a round has shown whether there is a context.
        # A policy that is sized for its context is built again when the first one comes.
        self._recipe = recipe if recipe.asks_for("context_shape") and context_shape is None else None
        self._build(recipe)

    def _build(self, recipe: Recipe) -> None:
        size = {"n_arms": self._n_arms, "horizon": self._horizon}
        self._state = recipe.builder()(**size, context_shape=self._shape or NO_CONTEXT)
        self._prepare()

    def observe(self, t: int, time: Any = None, context: ArrayLike | None = None) -> None:
        """Tells it the time and the context of round `t`, before `select`. A policy may ignore either.

        `time` is a datetime, whose wall clock counts, the local time in seconds since 1970, or None.
        `context` has the visitor's features, or a row of features for each arm.
        """
        t, seconds = self._round(t), math.nan if time is None else seconds_of(time, "time")
        features = self._context(context, "context", self._shape)
        if features.size and t < max(self._observed, self._learnt):
            raise UsageError(f"contexts come in order, and round {t} is over.")
        self._settle_shape(features.shape)
        if self._can.observes:
            self._call(single_steps.observe, self._state, t, seconds, features)
        self._has_time |= not math.isnan(seconds)
        self._observed = t

    def select(self, t: int, rng: Rng, available: ArrayLike | None = None) -> int:
        """The arm to play in round `t`, counted from 0. `available` marks the arms that are live."""
        t = self._round(t)
        if t < self._learnt:
            raise UsageError(f"round {t} has had its update. Select for round {self._learnt}.")
        self._require_clock(self._has_time, "Call observe(t, time) before select.")
        mask = self._mask(available, (self._n_arms,))
        self._require_context(t, t == self._observed)
        if mask is None:
            return self._arm(self._call(single_steps.select, self._state, t, _generator(rng)))
        arm = self._arm(self._call(single_steps.select_among, self._state, t, _generator(rng), mask.copy()))
        if not mask[arm]:
            raise UsageError(f"select returned arm {arm}, which `available` marks as absent.")
        return arm

    def update(self, t: int, arm: int, reward: float) -> None:
        """Learns what the arm that was played in round `t` gave. Each round has one update, in order."""
        t, arm = self._round(t), _below(self._n_arms, arm, "arm")
        if t != self._learnt:
            raise UsageError(
                f"updates come in order, one a round: the next is for round {self._learnt}, not {t}."
            )
        if math.isnan(value := finite_or_nan(reward)):
            raise UsageError(f"reward must be a finite number, not {reward!r:.60}.")
        self._require_context(t, t <= self._observed)
        if abs(value) > self._largest:
            self._largest = largest_after(value, self._largest, self._name, self._can.learns_scale)
        self._call(single_steps.update, self._state, t, arm, value)
        self._learnt += 1

    def feed(
        self,
        arms: ArrayLike,
        rewards: ArrayLike,
        rng: Rng | None = None,
        available: ArrayLike | None = None,
        times: ArrayLike | None = None,
        contexts: Iterable[ArrayLike] | None = None,
    ) -> None:
        """Learns a log, from the round after its last update. Each array has a row per round."""
        played, got = _array(arms, "arms"), _array(rewards, "rewards")
        if played.ndim != 1 or played.shape != got.shape:
            raise UsageError(
                f"feed takes an arm and a reward for each round, not shapes {played.shape} and {got.shape}."
            )
        if not len(played):
            return
        if played.dtype.kind not in "iu" or played.min() < 0 or played.max() >= self._n_arms:
            raise UsageError(f"arms must be integers from 0 to {self._n_arms - 1}.")
        if got.dtype.kind not in "biuf" or not np.isfinite(got).all():
            raise UsageError("rewards must be finite numbers.")
        self._round(self._learnt + len(played) - 1)
        masks, seconds = self._mask(available, (len(played), self._n_arms)), _seconds(times, len(played))
        self._require_clock(not np.isnan(seconds[0]), "Give feed the rounds' times.")
        rng = np.random.default_rng(0) if rng is None else _generator(rng)
        features = self._contexts(contexts, len(played))
        self._settle_shape(features.shape[1:])
        self._largest = largest_after(got, self._largest, self._name, self._can.learns_scale)
        player = self._state
        if masks is not None:
            shown = np.zeros(self._n_arms, bool)
            player = AmongLiveArms(
                player, masks.reshape(-1, self._n_arms), self._learnt, shown, np.zeros(1, np.int64)
            )
        if self._can.observes:
            player = Observing(player, seconds, self._learnt, features)
        self._call(
            single_steps.feed, player, self._learnt, np.array(played, np.int64), np.array(got, float), rng
        )
        self._learnt += len(played)
        self._has_time |= not np.isnan(seconds).all()

    def _context(self, given: Any, what: str, shape: Shape | None) -> Floats:
        if given is None or not self._can.observes or (hasattr(given, "__len__") and not len(given)):
            if self._can.observes and shape not in (None, NO_CONTEXT):
                raise UsageError(
                    f"{self._name} needs a context of shape {shape} in every round. Give {what}=."
                )
            given, shape = (), NO_CONTEXT
        return checked_context(given, what, self._n_arms, shape)

    def _contexts(self, given: Iterable[ArrayLike] | None, rounds: int) -> Floats:
        if given is None or not self._can.observes:
            self._context(None, "contexts", self._shape)
            return NO_CONTEXTS
        rows = list(np.asarray(given) if hasattr(given, "__array__") else given)
        if len(rows) != rounds:
            raise UsageError(f"feed takes a context for each of the {rounds:,} rounds, not {len(rows):,}.")
        shape = self._context(rows[0], "contexts[0]", self._shape).shape
        return np.array([self._context(row, f"contexts[{i}]", shape) for i, row in enumerate(rows)])

    def _settle_shape(self, shape: Shape) -> None:
        if self._shape is None:
            if not self._can.accepts(shape):
                raise UsageError(
                    f"{self._name} needs {self._can.needed_context}. Give it to observe or feed."
                )
            self._shape = shape
            if shape != NO_CONTEXT:
                try:
                    self._build(self._recipe) if self._recipe else self._prepare()
                except UsageError:
                    self._shape = None
                    raise
            self._recipe = None

    def _require_context(self, t: int, is_observed: bool) -> None:
        self._settle_shape(self._shape or NO_CONTEXT)
        if self._can.observes and self._shape != NO_CONTEXT and not is_observed:
            raise UsageError(
                f"{self._name} needs each round's context. Call observe({t}, time, context) first."
            )

    def _require_clock(self, has_time: bool, fix: str) -> None:
        if self._can.needs_clock and not has_time:
            raise UsageError(f"{self._name} needs the time of day. {fix}")

    def _round(self, t: Any) -> int:
        t = _below(_LAST_ROUND, t, "t, the round,")
        if t >= self._horizon and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"{self._name} is past its horizon of {self._horizon:,} rounds, for which its settings were "
                "worked out. It goes on; to plan afresh, feed the log to one with a longer horizon.",
                stacklevel=3,
            )
        return t

    def _arm(self, choice: Any) -> int:
        return _below(self._n_arms, choice, "the arm that select returns")

    def _mask(self, available: ArrayLike | None, shape: tuple[int, ...]) -> Mask | None:
        if available is None:  # A policy that takes a mask always gets one, so `select` is compiled once.
            return np.ones(self._n_arms, bool) if self._can.takes_mask else None
        mask = _array(available, "available")
        if mask.shape != shape or mask.dtype != bool:
            raise UsageError(
                f"available must be Booleans of shape {shape}, not {mask.dtype} of {mask.shape}."
            )
        if not mask.any(axis=-1).all():
            raise UsageError("available leaves no arm to play. Keep at least one live.")
        if not self._can.takes_mask and not mask.all():
            raise UsageError(
                f"{self._name} cannot play arms that come and go: it takes no mask of live arms."
            )
        return mask if self._can.takes_mask else None

    def _prepare(self) -> None:
        """Compiles its steps now, so that the first visitor does not wait for it."""
        self._can = capabilities(self._state)
        state, rng, mask = self._state, np.random.default_rng(0), self._mask(None, ())
        choice = (0, rng) if mask is None else (0, rng, mask)
        self._entry_points: dict[tuple[Any, type], Callable[..., Any]] = {}
        self._compiled = self._compiled and can_compile(state)

        def chooses_integers() -> bool:
            return not self._users_digest or returns_integers(state, "select", *choice)

        select = single_steps.select if mask is None else single_steps.select_among
        self._compiled = self._entry_point(select, state, *choice, only_if=chooses_integers) is not select
        self._entry_point(single_steps.update, state, 0, 0, 0.0)
        if self._can.observes and self._can.accepts(shape := self._shape or NO_CONTEXT):
            self._entry_point(single_steps.observe, state, 0, 0.0, np.zeros(shape))

    def _call(self, step: Callable[..., Any], *args: Any) -> Any:
        return self._entry_point(step, *args)(*args)

    def _entry_point(self, step: Callable[..., Any], *args: Any, **options: Any) -> Callable[..., Any]:
        player = args[0].policy if isinstance(args[0], Observing) else args[0]  # It may have masks, or none.
        key = (step, type(player))
        if self._compiled and key not in self._entry_points:
            self._entry_points[key] = compile_for(step, args, self._users_digest, **options)
        return self._entry_points.get(key, step)

    def __repr__(self) -> str:
        return f"<policy {self._name}: {self._n_arms} arms, {self._learnt:,} of {self._horizon:,} rounds>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _state=copy.deepcopy(self._state, memo))
        twin._prepare()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        by_value = {"_state": pickle_by_value(self._state, []), "_recipe": pickle_by_value(self._recipe, [])}
        return vars(self) | by_value | {"_entry_points": None, "_can": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        if any(package_digest(module) != digest for module, digest in saved["_sources"].items()):
            raise UsageError(
                f"this {saved['_name']} was pickled by another version of nsbench. Load it with that one."
            )
        # Earlier releases stored none of these.
        self._users_digest, self._has_time, self._shape, self._observed = "unknown", False, None, -1
        self._largest = 0.0
        recipe = pickle.loads(saved["_recipe"]) if "_recipe" in saved else None
        vars(self).update(saved, _state=pickle.loads(saved["_state"]), _recipe=recipe)
        self._prepare()


def _array(values: ArrayLike, what: str) -> np.ndarray:
    try:
        return np.array(values, order="C")
    except ValueError:
        raise UsageError(f"{what} has rows of different lengths. Give them all the same.") from None


def _seconds(times: ArrayLike | None, rounds: int) -> Floats:
    if times is None:
        return np.full(rounds, np.nan)
    given = _array(times, "times")
    if given.shape != (rounds,):
        raise UsageError(f"feed takes a time for each of the {rounds:,} rounds, not shape {given.shape}.")
    return np.array([seconds_of(time, "each of the times") for time in given])


def _generator(rng: Any) -> Rng:
    if not isinstance(rng, np.random.Generator):
        raise UsageError(f"rng must be a NumPy Generator, such as np.random.default_rng(0), not {rng!r:.60}.")
    return rng


def _below(limit: int, value: Any, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 0 <= value < limit:
        raise UsageError(f"{what} must be an integer from 0 to {limit - 1}, not {value!r:.60}.")
    return operator.index(value)
