"""The checks that every policy should pass, for this project's tests and for users' own."""

import contextlib
import functools
import math
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._common.clock import DAY, HOUR
from nsbench._common.contexts import CONTEXT_WORDS
from nsbench._common.types import Rng
from nsbench._config.build.compatibility import IgnoresAbsentArms, NeedsClock, NeedsContext
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.compose.entries import Entry
from nsbench._config.dotted_keys import Tree
from nsbench._data.datasets import MeanTable
from nsbench._engine.capabilities import OTHER_OBSERVE, capabilities
from nsbench._engine.job import Arrays, Job, build_env
from nsbench._engine.oracle import Oracle
from nsbench._engine.simulate import simulate
from nsbench.envs.blocks import Block
from nsbench.envs.tables import Reward, Table

# The best arm is neither the first nor the last, so no fixed habit finds it.
_EASY = {"means": [[0.2, 0.1, 0.9, 0.3]], "horizon": 1000}
_DIFFERS = "a repeat with compiled=false differed. Is state shared between runs, as in the class body?"
_TURNOVER = {"n_arms": 8, "live": 2, "horizon": 200}
_AWKWARD: dict[str, Tree] = {
    "rewards that are all 0": {"means": [[0, 0]], "horizon": 150},
    "rewards that are all 1": {"means": [[1, 1]], "horizon": 150},
    "constant rewards": {"means": [[0.3, 0.3, 0.3]], "reward": "gaussian", "sigma": 0, "horizon": 150},
    "rewards outside [0, 1]": {"means": [[0, 1], [1, 0]], "reward": "gaussian", "sigma": 2, "horizon": 150},
    "fewer rounds than arms": {"means": [[0.1, 0.2, 0.3, 0.4, 0.5]], "horizon": 2},
    "a single round": {"means": [[0.1, 0.2]], "horizon": 1},
}
_NOON = 1_700_049_600  # Of a Wednesday in 2023.
_SWAP: Tree = {"means": [[0.2, 0.8, 0.5], [0.8, 0.2, 0.5]], "horizon": 150}
_ABSENCES = _SWAP | {"means": [[0.2, 0.8, math.nan], [0.2, math.nan, 0.5], [math.nan, 0.8, 0.5]]}
_AWKWARD_CLOCKS = {
    "a clock that stands still": _SWAP | {"steps": [0]},
    "a clock with gaps of a night and of a year": _SWAP | {"steps": [1, 14 * HOUR, 0, HOUR, 365 * DAY]},
    "a clock that goes back, as when summer time ends": _SWAP | {"steps": [1200] * 40 + [1200 - HOUR]},
}
_AWKWARD_CONTEXTS = {
    "features that are all 0": _SWAP | {"size": 0.0},
    "features in the thousands": _SWAP | {"size": 5000.0},
}
_ROUNDS_WITH_CONTEXT = 500
_IF_IT_NEEDS_CONTEXT = " (The context was empty. If it needs one, set needs_context = True.)"


def check_policy(
    policy: Any, *, learns: bool = True, config_dir: str | Path | None = None, **params: Any
) -> None:
    """Raises AssertionError, saying what is wrong, unless the policy:

    - plays valid arms and raises nothing, on awkward problems too;
    - gives the same run for the same seed, alone or after another;
    - gives the same run compiled and as plain Python;
    - plays only live arms, if its `select` takes `available`;
    - pays clearly less regret than uniform play on an easy problem, unless `learns` is False.

    A policy with `observe` must do all that with a clock too, and with clocks that stop, leap and go back.
    One that sets `needs_context` or takes `context_shape` must do it with each shape that it accepts.
    `policy` is a class, a name, or "my_policy.py:MyPolicy". `params` are its parameters.
    """
    if isinstance(policy, str) and ":" in policy:
        policy, params = "custom", {"target": policy, **params}
    catalog = Catalog([config_dir] if config_dir else [])

    def job_on(env: Any, compiled: bool) -> Job:
        return (
            build_grid({"env": env, "policy": {policy: params}, "compiled": compiled}, catalog).cells[0].job
        )

    def job_if_it_plays(env: Any) -> Job | None:
        with contextlib.suppress(NeedsClock, NeedsContext):
            return job_on(env, True)
        return None

    def check_with(what: str, env_of: Callable[[Tree], Any], awkward: dict[str, Tree]) -> None:
        if job_if_it_plays(env_of(_EASY)):
            try:
                _check(job_on, env_of, awkward, env_of(_ABSENCES), learns)
            except AssertionError as error:
                raise AssertionError(f"with {what}, {error}") from None

    observes = uses_context = True
    if job := job_if_it_plays({"piecewise": _EASY}):
        env = build_env(job.env)
        can = capabilities(job.policy.builder()(**env.common_knowledge, oracle=Oracle(env, 0)))
        observes, uses_context = can.observes, job.policy.asks_for("context_shape")
        try:
            _check(job_on, lambda problem: {"piecewise": problem}, _AWKWARD, {"turnover": _TURNOVER}, learns)
        except AssertionError as error:
            raise AssertionError(f"{error}{_IF_IT_NEEDS_CONTEXT * observes}") from None
        if can.has_other_observe:
            warnings.warn(OTHER_OBSERVE, stacklevel=2)
    if observes:
        check_with("a clock", _on_a_clock, _AWKWARD | _AWKWARD_CLOCKS)
    if observes and uses_context and (job or not job_if_it_plays(_on_a_clock(_EASY))):
        for kind, words in CONTEXT_WORDS.items():
            check_with(words, functools.partial(_with_context, kind), _AWKWARD | _AWKWARD_CONTEXTS)


def _check(
    job_on: Callable[[Any, bool], Job],
    env_of: Callable[[Tree], Any],
    awkward: dict[str, Tree],
    with_absent_arms: Any,
    learns: bool,
) -> None:
    def runs(problem: str, env: Any, seeds: list[int], compiled: bool = True) -> Arrays:
        outcome = simulate(job_on(env, compiled), seeds)
        for failure in outcome.failures:
            raise AssertionError(
                f"on {problem}, seed {failure.seed}, round {failure.round}: {failure.message}"
            )
        return outcome.arrays

    easy = runs("an easy problem", env_of(_EASY), [0, 1, 2, 3, 4])
    if not np.array_equal(runs("an easy problem", env_of(_EASY), [4])["arm"][0], easy["arm"][4]):
        raise AssertionError(
            "the same seed gave another run. Draw from `rng`, and share no state between runs."
        )
    if not np.array_equal(
        runs("an easy problem", env_of(_EASY), [4], compiled=False)["arm"][0], easy["arm"][4]
    ):
        raise AssertionError(_DIFFERS)
    for problem, env in zip(awkward, map(env_of, awkward.values()), strict=True):
        if not np.array_equal(runs(problem, env, [0])["arm"], runs(problem, env, [0], compiled=False)["arm"]):
            raise AssertionError(f"on {problem}, {_DIFFERS}")

    with contextlib.suppress(IgnoresAbsentArms):  # The engine stops a run at an absent arm.
        runs("arms that come and go", with_absent_arms, [0], compiled=False)

    means = np.array(_EASY["means"])
    regret, uniform = easy["regret"][:, -1].mean(), (means.max() - means.mean()) * easy["arm"].shape[1]
    if learns and regret > 0.9 * uniform:
        raise AssertionError(
            f"it does not learn: regret {regret:.0f}, where uniform play pays {uniform:.0f}."
        )


def _on_a_clock(problem: Tree) -> Entry:
    """A table with a row for each round, whose times move on by each of `steps` in turn."""
    params: Tree = {"reward": "bernoulli", "sigma": 0.0, "reward_range": None, "steps": [60]} | problem
    segments, steps, rounds = np.array(params.pop("means")), params.pop("steps"), np.arange(params["horizon"])
    means, times = (
        segments[rounds * len(segments) // len(rounds)],
        _NOON + np.resize(steps, len(rounds)).cumsum(),
    )
    table = MeanTable(
        [*map(str, range(means.shape[1]))], 1.0 * means, "check_policy", rounds, None, 1.0 * times
    )
    return Entry("custom", {"target": f"{Table.__module__}:Table", **params}, "clock", data=table)


class _WithContext(Table):
    """A visitor has a 1 and two random numbers. An arm has a 1 in its own place, and one random number."""

    def __init__(
        self, data: MeanTable, horizon: int, reward: Reward, sigma: float, kind: str, size: float
    ) -> None:
        super().__init__(data, horizon, reward, sigma, None)
        self._fixed, self._size = np.eye(self.n_arms) if kind == "arms" else np.ones((1, 1)), size
        self.context_shape = (self.n_arms, self.n_arms + 1) if kind == "arms" else (3,)

    def blocks(self, rng: Rng) -> Iterator[Block]:
        rows, fixed = self._fixed.shape
        for block in super().blocks(rng):
            contexts = rng.uniform(-1, 1, (len(block.draws), rows, self.context_shape[-1]))
            contexts[..., :fixed] = self._fixed
            yield block._replace(contexts=self._size * contexts)


def _with_context(kind: str, problem: Tree) -> Entry:
    entry = _on_a_clock({"size": 1.0} | problem | {"horizon": min(problem["horizon"], _ROUNDS_WITH_CONTEXT)})
    del entry.settings["reward_range"]
    entry.settings |= {"target": f"{__name__}:_WithContext", "kind": kind}
    return entry
