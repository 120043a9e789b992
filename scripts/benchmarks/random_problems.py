"""Draws the problems on which the leaderboard is played, and on which auto and foresight were fitted."""

from collections.abc import Iterable
from typing import Any

import numpy as np

KINDS = ("stationary", "switching", "random_walk", "seasonal", "rare_clicks")


def draw_scenario(draw: int) -> tuple[str, dict[str, Any]]:
    """A random family and its parameters. Sizes and rates are uniform in their logarithm."""
    rng = np.random.default_rng(draw)

    def between(low: float, high: float) -> float:
        return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.2g}")

    kind = KINDS[draw % len(KINDS)]
    params: dict[str, Any] = {"n_arms": round(between(2, 50)), "horizon": round(between(1000, 50_000))}
    if kind == "rare_clicks":
        return kind, params | {"rate": between(0.005, 0.1), "changes": int(rng.integers(4))}
    if rng.random() < 0.5:
        params |= {"reward": "gaussian", "sigma": between(0.03, 0.5)}
    if kind == "stationary":
        return "switching", params | {"changes": 0}
    if kind == "switching":
        return kind, params | {"changes": round(between(1, 30)), "share": between(0.1, 1)}
    if kind == "random_walk":
        return kind, params | {"step": between(0.0003, 0.02)}
    return kind, params | {"period": between(0.03, 0.95), "amplitude": between(0.05, 0.4)}


def scenarios(draws: Iterable[int]) -> list[dict[str, Any]]:
    """As the entries of an experiment's `env`, grouped by kind."""
    found = []
    for family, params in (draw_scenario(draw) for draw in sorted(draws, key=lambda d: d % len(KINDS))):
        label = " ".join([family, *(f"{key}={value}" for key, value in params.items() if key != "reward")])
        found.append({family: {**params, "label": label}})
    return found
