"""The checks that every policy should pass, for this project's tests and for users' own."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._config.build.compatibility import IgnoresAbsentArms
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.job import Arrays
from nsbench._engine.simulate import simulate

# The best arm is neither the first nor the last, so no fixed habit finds it.
_EASY = {"means": [[0.2, 0.1, 0.9, 0.3]], "horizon": 1000}
_DIFFERS = "a repeat with compiled=false differed. Is state shared between runs, as in the class body?"
_TURNOVER = {"n_arms": 8, "live": 2, "horizon": 200}
_AWKWARD = {
    "rewards that are all 0": {"means": [[0, 0]], "horizon": 150},
    "rewards that are all 1": {"means": [[1, 1]], "horizon": 150},
    "constant rewards": {"means": [[0.3, 0.3, 0.3]], "reward": "gaussian", "sigma": 0, "horizon": 150},
    "rewards outside [0, 1]": {"means": [[0, 1], [1, 0]], "reward": "gaussian", "sigma": 2, "horizon": 150},
    "fewer rounds than arms": {"means": [[0.1, 0.2, 0.3, 0.4, 0.5]], "horizon": 2},
    "a single round": {"means": [[0.1, 0.2]], "horizon": 1},
}


def check_policy(
    policy: Any, *, learns: bool = True, config_dir: str | Path | None = None, **params: Any
) -> None:
    """Raises AssertionError, saying what is wrong, unless the policy:

    - plays valid arms and raises nothing, on awkward problems too;
    - gives the same run for the same seed, alone or after another;
    - gives the same run compiled and as plain Python;
    - plays only live arms, if its `select` takes `available`;
    - pays clearly less regret than uniform play on an easy problem, unless `learns` is False.

    `policy` is a class, a name, or "my_policy.py:MyPolicy". `params` are its parameters.
    """
    if isinstance(policy, str) and ":" in policy:
        policy, params = "custom", {"target": policy, **params}
    catalog = Catalog([config_dir] if config_dir else [])

    def runs(problem: str, env: dict[str, Any], seeds: list[int], compiled: bool = True) -> Arrays:
        grid = {
            "env": {"piecewise" if "means" in env else "turnover": env},
            "policy": {policy: params},
            "compiled": compiled,
        }
        outcome = simulate(build_grid(grid, catalog).cells[0].job, seeds)
        for failure in outcome.failures:
            raise AssertionError(
                f"on {problem}, seed {failure.seed}, round {failure.round}: {failure.message}"
            )
        return outcome.arrays

    easy = runs("an easy problem", _EASY, [0, 1, 2, 3, 4])
    if not np.array_equal(runs("an easy problem", _EASY, [4])["arm"][0], easy["arm"][4]):
        raise AssertionError(
            "the same seed gave another run. Draw from `rng`, and share no state between runs."
        )
    if not np.array_equal(runs("an easy problem", _EASY, [4], compiled=False)["arm"][0], easy["arm"][4]):
        raise AssertionError(_DIFFERS)
    for problem, env in _AWKWARD.items():
        if not np.array_equal(runs(problem, env, [0])["arm"], runs(problem, env, [0], compiled=False)["arm"]):
            raise AssertionError(f"on {problem}, {_DIFFERS}")

    with contextlib.suppress(IgnoresAbsentArms):  # The engine stops a run at an absent arm.
        runs("arms that come and go", _TURNOVER, [0], compiled=False)

    means = np.array(_EASY["means"])
    regret, uniform = easy["regret"][:, -1].mean(), (means.max() - means.mean()) * easy["arm"].shape[1]
    if learns and regret > 0.9 * uniform:
        raise AssertionError(
            f"it does not learn: regret {regret:.0f}, where uniform play pays {uniform:.0f}."
        )
