"""Searches for the constants that auto_context has with a context, on draws and seeds from 1000 up.

Usage: .venv/bin/python scripts/fitting/contexts.py [STEPS]    (about 30 CPU minutes)

The loss is its regret over that at the present constants. No real stream is played here.
docs/evidence/contexts.md says how the constants were chosen.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perturbation import descend

from nsbench._engine.job import Job
from nsbench._engine.simulate import simulate
from nsbench.policies.auto_context import constants

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from linear_problems import cell_of, draw_problem, segments, with_useless_context
from random_problems import draw_scenario

START = constants.FITTED
SIZES = {"optimism": 0.4, "looseness": 0.15}  # Of the perturbations in log space, where they are not 0.8.
SEARCH = {name: (value, SIZES.get(name, 0.8)) for name, value in START._asdict().items()}
LEAST_REFERENCE = 0.2  # Of uniform play's regret, outside linear_drift, so that no lucky run sets the scale.


def with_constants(job: Job, values: dict[str, float]) -> Job:
    constants.FITTED = constants.Constants(**values | {"looseness": min(values["looseness"], 0.95)})
    return job


def regret(env: Any, policy: str) -> float:
    return float(simulate(cell_of(env, policy).job, [1000, 1001]).arrays["totals"][:, 0].mean())


def scenarios() -> Iterator[tuple[Job, float]]:
    for draw in range(1000, 1160):
        env: Any = {"linear_drift": draw_problem(draw) | {"noise_features": (0, 0, 10)[draw % 3]}}
        yield cell_of(env, "auto_context").job, regret(env, "auto_context")
    for draw in range(1000, 1040):
        family, settings = draw_scenario(draw)
        if draw % 4 == 0:
            family, settings = (
                "cycles",
                {"horizon": 10_000, "n_arms": 4, "days": 10 + draw % 40, "changes": 2},
            )
        smaller = {"horizon": min(settings["horizon"], 10_000), "n_arms": min(settings["n_arms"], 12)}
        for env in (segments(draw), with_useless_context(family, settings | smaller, 3)):
            least = LEAST_REFERENCE * regret(env, "uniform")
            yield cell_of(env, "auto_context").job, max(regret(env, "auto_context"), least)


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 100
    for name, value in descend(list(scenarios()), SEARCH, steps, with_constants).items():
        print(f"{name}: {float(f'{value:.2g}')}")
