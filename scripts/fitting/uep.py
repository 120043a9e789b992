"""Fits the constants that the UEP paper leaves open, on seeds from 1000 up, and prints them.

Usage: .venv/bin/python scripts/fitting/uep.py    (about a CPU minute)

One setting serves all five environments. The loss is a soft maximum of regret over the paper's Table 1
figure, which puts the environments on one scale.
"""

import numpy as np
from search import Setting, minimise

from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.simulate import simulate

SCALES = {"static": 16.9, "smooth": 39.1, "abrupt": 35.7, "high_freq": 28.8, "balanced": 76.4}
# Seeds go where regret varies the most.
SEEDS = {"static": 2, "smooth": 2, "abrupt": 8, "high_freq": 2, "balanced": 6}
BOUNDS = {
    # Regret keeps falling as this grows, but only by making the window longer than the horizon.
    "c_w": (4, 12),
    "sigma": (0.01, 0.2),
    "c_e": (0.1, 3),
    "error_rate": (0.05, 0.95),
    "variance_share": (0.03, 0.5),
    "learning_rate": (0.0005, 0.03),
    "replay_age": (1, 200),
}
START = dict(zip(BOUNDS, (11.5, 0.08, 0.23, 0.28, 0.11, 0.0012, 30), strict=True))


def losses(settings: list[Setting], generation: int) -> list[float]:
    first = 1000 + generation * max(SEEDS.values())
    found = []
    for setting in settings:
        cells = build_grid({"env": list(SCALES), "policy": {"uep": setting}}, Catalog()).cells
        runs = (simulate(cell.job, range(first, first + SEEDS[cell.env_label])) for cell in cells)
        means = np.array([outcome.arrays["totals"][:, 0].mean() for outcome in runs])
        found.append(float(np.mean((means / list(SCALES.values())) ** 6) ** (1 / 6)))
        print(f"   {means.round(1)} {setting}", flush=True)
    return found


if __name__ == "__main__":
    for name, value in minimise(losses, BOUNDS, START, generations=6, population=10, spread=0.1).items():
        print(f"{name}: {value}")
