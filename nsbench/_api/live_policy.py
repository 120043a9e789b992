"""A policy in the user's hands. Compiled code checks neither types nor bounds, so this class does."""

import copy
import math
import numbers
import operator
import pickle
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from nsbench._common.errors import UsageError
from nsbench._common.source_digests import package_digest
from nsbench._common.types import Mask, Rng
from nsbench._compiler.numba_compiler import compile_for, returns_integers
from nsbench._compiler.state import can_compile
from nsbench._engine import single_steps
from nsbench._engine.capabilities import capabilities
from nsbench._engine.wrappers import AmongLiveArms
from nsbench._usercode.pickling import pickle_by_value
from nsbench._usercode.recipe import Recipe

_LAST_ROUND = 2**53


class LivePolicy:
    """What `make_policy` returns. It can be copied and pickled, with all that it has learnt."""

    def __init__(self, recipe: Recipe, n_arms: int, horizon: int, compiled: bool) -> None:
        self._name, self._n_arms, self._horizon, self._compiled = recipe.name, n_arms, horizon, compiled
        self._sources = {code.module: code.digest for code in recipe.parts.values() if code.built_in}
        self._users_digest = recipe.users_digest
        self._state = recipe.builder()(n_arms=n_arms, horizon=horizon)
        self._learnt = 0  # The number of rounds whose rewards it has had.
        self._takes_masks, self._has_warned = capabilities(self._state).takes_mask, False
        self._prepare()

    def select(self, t: int, rng: Rng, available: ArrayLike | None = None) -> int:
        """The arm to play in round `t`, counted from 0. `available` marks the arms that are live."""
        t = self._round(t)
        if t < self._learnt:
            raise UsageError(f"round {t} has had its update. Select for round {self._learnt}.")
        mask = self._mask(available, (self._n_arms,))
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
        if not (isinstance(reward, numbers.Real | np.bool_) and math.isfinite(reward)):
            raise UsageError(f"reward must be a finite number, not {reward!r:.60}.")
        self._call(single_steps.update, self._state, t, arm, float(reward))
        self._learnt += 1

    def feed(
        self, arms: ArrayLike, rewards: ArrayLike, rng: Rng | None = None, available: ArrayLike | None = None
    ) -> None:
        """Learns a log, from the round after its last update. Each array has a row per round."""
        played, got = np.asarray(arms), np.asarray(rewards)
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
        player, masks = self._state, self._mask(available, (len(played), self._n_arms))
        if masks is not None:
            shown = np.zeros(self._n_arms, bool)
            player = AmongLiveArms(
                player, masks.reshape(-1, self._n_arms), self._learnt, shown, np.zeros(1, np.int64)
            )
        rng = np.random.default_rng(0) if rng is None else _generator(rng)
        self._call(
            single_steps.feed, player, self._learnt, np.array(played, np.int64), np.array(got, float), rng
        )
        self._learnt += len(played)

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
            return np.ones(self._n_arms, bool) if self._takes_masks else None
        mask = np.array(available, order="C")
        if mask.shape != shape or mask.dtype != bool:
            raise UsageError(
                f"available must be Booleans of shape {shape}, not {mask.dtype} of {mask.shape}."
            )
        if not mask.any(axis=-1).all():
            raise UsageError("available leaves no arm to play. Keep at least one live.")
        if not self._takes_masks and not mask.all():
            raise UsageError(
                f"{self._name} cannot play arms that come and go: it takes no mask of live arms."
            )
        return mask if self._takes_masks else None

    def _prepare(self) -> None:
        """Compiles `select` and `update` now, so that the first visitor does not wait for it."""
        state, rng, mask = self._state, np.random.default_rng(0), self._mask(None, ())
        choice = (0, rng) if mask is None else (0, rng, mask)
        self._entry_points: dict[tuple[Any, type], Callable[..., Any]] = {}
        self._compiled = self._compiled and can_compile(state)

        def chooses_integers() -> bool:
            return not self._users_digest or returns_integers(state, "select", *choice)

        select = single_steps.select if mask is None else single_steps.select_among
        self._compiled = self._entry_point(select, state, *choice, only_if=chooses_integers) is not select
        self._entry_point(single_steps.update, state, 0, 0, 0.0)

    def _call(self, step: Callable[..., Any], *args: Any) -> Any:
        return self._entry_point(step, *args)(*args)

    def _entry_point(self, step: Callable[..., Any], *args: Any, **options: Any) -> Callable[..., Any]:
        key = (step, type(args[0]))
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
        return vars(self) | {"_state": pickle_by_value(self._state, []), "_entry_points": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        if any(package_digest(module) != digest for module, digest in saved["_sources"].items()):
            raise UsageError(
                f"this {saved['_name']} was pickled by another version of nsbench. Load it with that one."
            )
        self._users_digest = "unknown"  # Release 0.2 stored none.
        vars(self).update(saved, _state=pickle.loads(saved["_state"]))
        self._prepare()


def _generator(rng: Any) -> Rng:
    if not isinstance(rng, np.random.Generator):
        raise UsageError(f"rng must be a NumPy Generator, such as np.random.default_rng(0), not {rng!r:.60}.")
    return rng


def _below(limit: int, value: Any, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 0 <= value < limit:
        raise UsageError(f"{what} must be an integer from 0 to {limit - 1}, not {value!r:.60}.")
    return operator.index(value)
