"""Draws the problems with a clock on which auto_context was fitted. None of them is from its own model.

Means are logistic in their parts, a day's shape is a few sharp peaks, and drift has heavy tails and jumps.
Each part is missing from many of the problems.
"""

from typing import Any

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, logit

from nsbench._common.clock import DAY, HOUR, MONDAY, WEEK
from nsbench._common.types import Floats, Rng
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.compose.entries import Entry
from nsbench._data.datasets import MeanTable
from nsbench._engine.job import Job

STEPS = (HOUR // 2, HOUR, HOUR, HOUR, DAY, DAY, WEEK)
SOME_MONDAY = MONDAY + 2600 * WEEK


def between(low: float, high: float, rng: Rng) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def peaks(times: Floats, n_arms: int, rng: Rng) -> Floats:
    hours, widths = rng.uniform(0, 24, (3, n_arms)), rng.uniform(1, 5, (3, n_arms))
    apart = (times[:, None, None] / HOUR - hours + 12) % 24 - 12
    return 1.5 * (rng.normal(size=hours.shape) * np.exp(-((apart / widths) ** 2) / 2)).sum(axis=1)


def calendar(times: Floats, n_arms: int, rng: Rng) -> Floats:
    day = ((times - MONDAY) // DAY % 7).astype(int)
    weekend = (day >= 5)[:, None] * rng.choice([0, 0.3, 1]) * peaks(times, n_arms, rng)
    return peaks(times, n_arms, rng) + weekend + rng.choice([0, 0.1, 0.4]) * rng.normal(size=(7, n_arms))[day]


def drift(rows: int, n_arms: int, rng: Rng) -> Floats:
    kept = np.exp(-1 / between(0.3, rows, rng))
    steps = rng.standard_t(rng.choice([3, 30]), (rows, n_arms))
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], steps, axis=0)


def jumps(rows: int, n_arms: int, rng: Rng) -> Floats:
    segment = (rng.random((rows, n_arms)) < between(0.3, 8, rng) / rows).cumsum(axis=0)
    return np.take_along_axis(rng.normal(size=(segment.max() + 1, n_arms)), segment, axis=0)


def draw_table(draw: int) -> tuple[MeanTable, dict[str, Any]]:
    """The table, and the other parameters of env=table."""
    rng = np.random.default_rng(draw)
    step, n_arms = STEPS[draw % len(STEPS)], round(between(2, 20, rng))
    rows = round(between(300, 4000, rng) if step < DAY else between(100, 1500 if step == DAY else 200, rng))
    times = SOME_MONDAY + step * np.arange(rows, dtype=float)

    def some(chance: float, low: float, high: float) -> float:
        return between(low, high, rng) * (rng.random() < chance)

    def movement(columns: int) -> Floats:
        moved = some(0.6, 0.1, 1) * calendar(times, columns, rng)
        moved += sum(some(0.55, 0.05, 0.8) * drift(rows, columns, rng) for _ in range(2))
        return moved + some(0.25, 0.2, 1.2) * jumps(rows, columns, rng)

    levels = logit(between(0.02, 0.7, rng)) + between(0.1, 1, rng) * rng.normal(size=n_arms)
    means = expit(levels + movement(n_arms) + some(0.6, 0.5, 1.5) * movement(1))
    night = (1 + np.cos(2 * np.pi * (times / DAY - 4 / 24))) / 2
    is_open = (night < 0.5) | (step >= DAY) | (rng.random() < 0.8)
    traffic = is_open * between(1, 50, rng) ** -night * rng.lognormal(0, 0.2, rows)
    table = MeanTable([*map(str, range(n_arms))], means, f"draw {draw}", np.arange(rows), traffic, times)
    noise = {"reward": "gaussian", "sigma": between(0.03, 0.5, rng)} if rng.random() < 0.25 else {}
    usual = {"reward": "bernoulli", "sigma": 0.0, "reward_range": None}
    return table, usual | noise | {"horizon": round(between(10_000, 60_000, rng))}


def job_of(table: MeanTable, params: dict[str, Any], policy: Any) -> Job:
    env = Entry("custom", {"target": "nsbench.envs.tables:Table", **params}, table.source, data=table)
    return build_grid({"env": env, "policy": policy}, Catalog()).cells[0].job
