"""Prints the table of docs/evidence/foresight.md: its regret over auto's, on draws that no tuning saw.

Usage: .venv/bin/python scripts/benchmarks/foresight.py    (about 2 CPU minutes)
"""

import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.job import Job
from nsbench._engine.simulate import simulate

Scenario = tuple[str, dict[str, Any]]
PROBLEMS = runpy.run_path(str(Path(__file__).with_name("random_problems.py")))
SEEDS = range(10)


def draw_cycles(draw: int, **fixed: Any) -> Scenario:
    """Sizes are uniform in their logarithm. Half of the draws are clicks, and three in ten have jumps."""
    rng = np.random.default_rng(draw)

    def between(low: float, high: float) -> float:
        return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.2g}")

    params: dict[str, Any] = {
        "n_arms": round(between(2, 20)),
        "horizon": round(between(1000, 20_000)),
        "waves": int(rng.integers(1, 4)),
        "amplitude": between(0.15, 0.4),
        "changes": int(rng.integers(1, 6) * (rng.random() < 0.3)),
    }
    if rng.random() < 0.5:
        params |= {"reward": "gaussian", "sigma": between(0.03, 0.5)}
    return "cycles", params | fixed


def job_of(scenario: Scenario, policy: str) -> Job:
    return build_grid({"env": dict([scenario]), "policy": policy, "curve_points": 1}, Catalog()).cells[0].job


def ratio(scenario: Scenario) -> float:
    foresight, auto = (simulate(job_of(scenario, name), SEEDS) for name in ("foresight", "auto"))
    return float(foresight.arrays["totals"][:, 0].mean() / auto.arrays["totals"][:, 0].mean())


def print_row(name: str, draw: Callable[[int], Scenario], draws: range) -> None:
    ratios = np.array([ratio(draw(number)) for number in draws])
    mean = np.exp(np.log(ratios).mean())
    print(f"| {name} | {len(ratios)} | {mean:.2f} | {ratios.min():.2f} | {ratios.max():.2f} |", flush=True)


if __name__ == "__main__":
    print("| Family | Draws | Geometric mean | Best | Worst |\n|---|--:|--:|--:|--:|")
    print_row("cycles", draw_cycles, range(40))
    kinds = PROBLEMS["KINDS"]
    for first, kind in enumerate(kinds):
        print_row(kind, PROBLEMS["draw_scenario"], range(first, 50, len(kinds)))
