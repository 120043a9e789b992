"""A policy in the user's hands. Compiled code checks neither types nor bounds, so this class does."""

import copy
import math
import numbers
import operator
import pickle
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Rng
from nsbench._compiler.numba_compiler import compile_for, returns_integers
from nsbench._compiler.state import can_compile
from nsbench._engine import steps
from nsbench._usercode.pickling import pickle_by_value
from nsbench._usercode.recipe import Recipe
from nsbench._usercode.sources import package_digest


class LivePolicy:
    """What `make_policy` returns. It can be copied and pickled, with all that it has learnt."""

    def __init__(self, recipe: Recipe, n_arms: int, horizon: int, compiled: bool) -> None:
        self._name, self._n_arms, self._horizon, self._compiled = recipe.name, n_arms, horizon, compiled
        self._sources = {code.module: code.digest for code in recipe.parts.values() if code.built_in}
        self._digest = recipe.code_digest if recipe.built_in else None  # Users' code is not kept on disk.
        self._state = recipe.builder()(n_arms=n_arms, horizon=horizon)
        self._learnt = 0  # The number of rounds whose rewards it has had.
        self._select, self._update = self._steps()

    def select(self, t: int, rng: Rng) -> int:
        """The arm to play in round `t`, counted from 0."""
        t = self._round(t)
        if t < self._learnt:
            raise UsageError(f"round {t} has had its update. Select for round {self._learnt}.")
        if not isinstance(rng, np.random.Generator):
            raise UsageError(
                f"rng must be a NumPy Generator, such as np.random.default_rng(0), not {rng!r:.60}."
            )
        return _below(self._n_arms, self._select(self._state, t, rng), "the arm that select returns")

    def update(self, t: int, arm: int, reward: float) -> None:
        """Learns what the arm that was played in round `t` gave. Each round has one update, in order."""
        t, arm = self._round(t), _below(self._n_arms, arm, "arm")
        if t != self._learnt:
            raise UsageError(
                f"updates come in order, one a round: the next is for round {self._learnt}, not {t}."
            )
        if not (isinstance(reward, numbers.Real | np.bool_) and math.isfinite(reward)):
            raise UsageError(f"reward must be a finite number, not {reward!r:.60}.")
        self._update(self._state, t, arm, float(reward))
        self._learnt += 1

    def _round(self, t: Any) -> int:
        return _below(self._horizon, t, "t, a round within the horizon,")

    def _steps(self) -> tuple[Callable[..., Any], Callable[..., None]]:
        state, rng, built_in = self._state, np.random.default_rng(0), self._digest is not None
        if not (
            self._compiled and can_compile(state) and (built_in or returns_integers(state, "select", 0, rng))
        ):
            return steps.select, steps.update
        return (
            compile_for(steps.select, (state, 0, rng), self._digest, built_in),
            compile_for(steps.update, (state, 0, 0, 0.0), self._digest, built_in),
        )

    def __repr__(self) -> str:
        return f"<policy {self._name}: {self._n_arms} arms, {self._learnt:,} of {self._horizon:,} rounds>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _state=copy.deepcopy(self._state, memo))
        twin._select, twin._update = twin._steps()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_state": pickle_by_value(self._state, []), "_select": None, "_update": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        if any(package_digest(module) != digest for module, digest in saved["_sources"].items()):
            raise UsageError(
                f"this {saved['_name']} was pickled by another version of nsbench. Load it with that one."
            )
        vars(self).update(saved, _state=pickle.loads(saved["_state"]))
        self._select, self._update = self._steps()


def _below(limit: int, value: Any, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 0 <= value < limit:
        raise UsageError(f"{what} must be an integer from 0 to {limit - 1}, not {value!r:.60}.")
    return operator.index(value)
