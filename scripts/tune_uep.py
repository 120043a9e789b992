"""Fits the constants that the UEP paper leaves open, on seeds from 1000 up, and prints them.

Usage: .venv/bin/python scripts/tune_uep.py    (about 6 CPU minutes)

One setting serves all five environments. The loss is a soft maximum of regret over the paper's Table 1
figure, which puts the environments on one scale.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from search import Setting, minimise

from nsbench._config.catalog import Catalog
from nsbench._config.grid import build_grid
from nsbench._engine.simulate import simulate
from nsbench._envs.base import Block, Environment

SCALES = {"static": 16.9, "smooth": 39.1, "abrupt": 35.7, "high_freq": 28.8, "balanced": 76.4}
# Seeds go where regret varies the most.
TURNS = ["static", "smooth", "high_freq", *["balanced"] * 3, *["abrupt"] * 4] * 2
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


class InTurn(Environment):
    """Gives each run the next environment, so that one batch of networks covers all five."""

    def __init__(self) -> None:
        super().__init__(n_arms=4, horizon=1000)
        cells = build_grid({"env": list(SCALES), "policy": "uniform"}, Catalog()).cells
        envs = {cell.env_label: cell.env for cell in cells}
        self.envs = itertools.cycle([envs[name] for name in TURNS])

    def blocks(self, rng: np.random.Generator) -> Iterator[Block]:
        return next(self.envs).blocks(rng)


def losses(settings: list[Setting], generation: int) -> list[float]:
    first = 1000 + generation * len(TURNS)
    policies = [{"uep": {**setting, "label": str(i)}} for i, setting in enumerate(settings)]
    found = []
    for cell in build_grid({"env": InTurn, "policy": policies}, Catalog()).cells:
        regret = simulate(cell.job, range(first, first + len(TURNS))).arrays["totals"][:, 0]
        means = np.array([regret[np.array(TURNS) == name].mean() for name in SCALES])
        found.append(float(np.mean((means / list(SCALES.values())) ** 6) ** (1 / 6)))
        print(f"   {means.round(1)} {settings[len(found) - 1]}", flush=True)
    return found


if __name__ == "__main__":
    for name, value in minimise(losses, BOUNDS, START, generations=6, population=10, spread=0.1).items():
        print(f"{name}: {value}")
