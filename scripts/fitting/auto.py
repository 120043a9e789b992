"""Searches for the constants of policy=auto, on seeds and scenario draws from 1000 up, and prints them.

Usage: .venv/bin/python scripts/fitting/auto.py    (about 6 CPU minutes)

The loss is auto's regret over that of the three best rivals, averaged over the scenarios: random families,
sleepers (the worst arm becomes the best, and nothing else moves), and two of the papers' environments.
docs/evidence/auto.md says how the defaults relate to the result.
"""

import runpy
from pathlib import Path
from typing import Any

import numpy as np
from perturbation import descend

from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.job import Job
from nsbench._engine.simulate import simulate

draw_scenario = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "random_problems.py"))[
    "draw_scenario"
]

# Each constant's start, and the size of its perturbation in log space.
SEARCH = {
    "optimism": (1.3, 0.15),
    "patience": (0.06, 0.5),
    "staleness": (1.5, 0.5),
    "skew": (0.18, 0.4),
    "recheck": (0.3, 0.5),
    "proof": (4.0, 0.5),
    "drift_odds": (0.7, 0.7),
    "prior_jumps": (0.2, 0.5),
    "contagion": (0.2, 0.4),
    "prior_spread": (0.2, 0.5),
}
RIVALS = ["thompson", "ucb_tuned", "moss", "optimistic_init", "glr_klucb", "ads_kl_ucb", "sw_klucb"]
FAMILY_DRAWS, SLEEPER_DRAWS = range(1000, 1150), range(2000, 2036)
FROM_THE_PAPERS = ["high_freq"] * 4 + ["movielens_abrupt"] * 6  # Fast drift, and small gaps.
STEPS = 300


def draw_sleeper(draw: int) -> tuple[str, dict[str, Any]]:
    rng = np.random.default_rng(draw)
    before = np.sort(rng.uniform(0.1, 0.7, rng.integers(2, 11))).tolist()
    after = [before[-1] + rng.uniform(0.1, 0.3), *before[1:]]
    return "piecewise", {
        "means": [before, after],
        "horizon": int(rng.integers(3000, 20_000)),
        "change_points": [rng.uniform(0.25, 0.6)],
        "reward": "gaussian" if draw % 3 == 0 else "bernoulli",
    }


def scenarios() -> list[tuple[Job, float]]:
    """Auto's job on each scenario, and the regret that it is measured against."""
    drawn = [(*draw_scenario(draw), {"instance": draw}) for draw in FAMILY_DRAWS]
    drawn += [(*draw_sleeper(draw), {}) for draw in SLEEPER_DRAWS]
    drawn += [(name, {}, {}) for name in FROM_THE_PAPERS]
    envs = [{name: {**params, **fixed, "label": str(i)}} for i, (name, params, fixed) in enumerate(drawn)]
    cells = build_grid({"env": envs, "policy": ["auto", *RIVALS], "curve_points": 1}, Catalog()).cells
    found = []
    for first in range(0, len(cells), 1 + len(RIVALS)):
        auto, *rivals = cells[first : first + 1 + len(RIVALS)]
        regrets = [simulate(cell.job, range(1000, 1004)).arrays["totals"][:, 0].mean() for cell in rivals]
        found.append((auto.job, float(np.mean(sorted(regrets)[:3]))))
    return found


if __name__ == "__main__":
    for name, value in descend(scenarios(), SEARCH, STEPS).items():
        print(f"{name}: {float(f'{value:.2g}')}")
