"""A Bandit's policy, which can be built at any size without waiting for the compiler."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import NO_CONTEXT, Floats, Ints, Mask, Rng
from nsbench._compiler.numba_compiler import compile_for, returns_integers
from nsbench._engine.capabilities import Capabilities, capabilities
from nsbench._engine.single_steps import choose_as_rewards_arrive
from nsbench._engine.wrappers import AmongLiveArms, Checked, Observing
from nsbench._usercode.recipe import Recipe

_A_CONTEXT = (2,)


class Rounds(NamedTuple):
    """Some choices in a row, and the rewards that arrive among them."""

    first: int
    masks: Mask
    times: Floats
    contexts: Floats
    learnt_before: Ints  # For each choice, the number of rounds whose rewards have arrived.
    learnt: int  # That number so far. `arms` and `rewards` go on from there.
    arms: Ints
    rewards: Floats


class BuiltPolicy:
    def __init__(self, state: Any, n_arms: int, n_features: int, users_digest: str | None) -> None:
        self.can, self._state = capabilities(state), state
        self._shown, self._absent_choice = np.zeros(n_arms, bool), np.zeros(1, np.int64)
        self._loop: Callable[..., int] = choose_as_rewards_arrive
        if self.can.can_compile:
            rng, no_ints, no_floats = np.random.default_rng(0), np.zeros(0, np.int64), np.zeros(0)
            masks, contexts = np.ones((1, n_arms), bool), np.zeros((1, n_features))
            args = self._arguments(Rounds(0, masks, no_floats, contexts, no_ints, 0, no_ints, no_floats), rng)

            def chooses_integers() -> bool:
                mask = [masks[0]] * self.can.takes_mask
                return not users_digest or returns_integers(state, "select", 0, rng, *mask)

            self._loop = compile_for(self._loop, args, users_digest, only_if=chooses_integers)
        if self._loop is choose_as_rewards_arrive:
            self._state = Checked(state, n_arms)

    def play(self, rounds: Rounds, rng: Rng) -> int:
        """Its last choice."""
        return self._loop(*self._arguments(rounds, rng))

    def _arguments(self, rounds: Rounds, rng: Rng) -> tuple[Any, ...]:
        first, masks, times, contexts, *arrivals = rounds
        policy = self._state
        if self.can.takes_mask:
            policy = AmongLiveArms(policy, masks, first, self._shown, self._absent_choice)
        if self.can.observes:
            policy = Observing(policy, times, first, contexts)
        return policy, first, *arrivals, rng


class ServedPolicy:
    """Compiled code suits every size, but a policy may be of another type once it has a context."""

    def __init__(self, recipe: Recipe, n_arms: int, horizon: int) -> None:
        self.name, self._build, self._users_digest = recipe.name, recipe.builder(), recipe.users_digest
        self.can: Capabilities = capabilities(
            self._build(n_arms=n_arms, horizon=horizon, context_shape=_A_CONTEXT)
        )
        if not self.can.accepts(_A_CONTEXT):
            raise UsageError(f"{self.name} needs {self.can.needed_context}, so it needs nsbench.make_policy.")
        for shape in (NO_CONTEXT, _A_CONTEXT)[: 1 + self.can.observes]:
            if self.can.accepts(shape):
                self.built(n_arms, shape[0], horizon)

    def built(self, n_arms: int, n_features: int, horizon: int) -> BuiltPolicy:
        state = self._build(n_arms=n_arms, horizon=horizon, context_shape=(n_features,))
        return BuiltPolicy(state, n_arms, n_features, self._users_digest)
