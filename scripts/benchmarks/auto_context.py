"""Prints the tables of docs/evidence/auto-context.md, on draws and seeds that no fitting saw.

Usage: .venv/bin/python scripts/benchmarks/auto_context.py [PART ...]    (about 10 CPU minutes)

The parts are regret, lateness, cost and compiling. With no argument it runs them all.
"""

import os
import resource
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from clocked_problems import SOME_MONDAY, STEPS, draw_table, job_of
from leaderboard import DRAWS
from leaderboard_tables import print_table, ratio
from random_problems import draw_scenario
from speed import cpu_seconds

from nsbench._common.clock import DAY
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._data.datasets import MeanTable
from nsbench._engine.job import Job
from nsbench._engine.simulate import simulate

POLICIES, SEEDS = ("auto_context", "auto", "foresight"), range(8)


def job_on(family: str, params: dict[str, Any], policy: str) -> Job:
    return build_grid({"env": {family: params}, "policy": policy}, Catalog()).cells[0].job


def mean_regret(job: Job) -> float:
    return float(simulate(job, SEEDS).arrays["totals"][:, 0].mean())


def with_a_meaningless_clock(draw: int, policy: str) -> Job:
    """One set of a leaderboard problem's means, spread evenly over 30 days."""
    family, params = draw_scenario(draw)
    env = build_grid({"env": {family: params}, "policy": "uniform"}, Catalog()).cells[0].env
    blocks = env.blocks(np.random.default_rng(draw))
    means = np.concatenate([np.broadcast_to(b.means, (len(b.draws), env.n_arms)) for b in blocks])
    times = SOME_MONDAY + np.linspace(0, 30 * DAY, env.horizon)
    table = MeanTable(env.arm_names, means, f"draw {draw}", np.arange(env.horizon), None, times)
    noise = {"reward": params.get("reward", "bernoulli"), "sigma": params.get("sigma", 0.0)}
    return job_of(table, noise | {"horizon": env.horizon, "reward_range": None}, policy)


def regret() -> None:
    def row(name: str, draws: Iterable[int], job: Callable[[int, str], Job]) -> list[Any]:
        found = pd.DataFrame([{policy: mean_regret(job(d, policy)) for policy in POLICIES} for d in draws])
        ratios = [ratio(found["auto_context"], found[rival]) for rival in POLICIES[1:]]
        return [name, len(found), *ratios, f"{(found['auto_context'] / found['auto']).max():.2f}"]

    def generated(draw: int, policy: str) -> Job:
        return job_of(*draw_table(draw), policy)

    hourly = [draw for draw in range(70) if STEPS[draw % len(STEPS)] < DAY]
    rows = [
        row("Generated, by the hour", hourly, generated),
        row("Generated, by the day or week", [draw for draw in range(70) if draw not in hourly], generated),
        row("The leaderboard's, with no clock", DRAWS, lambda d, policy: job_on(*draw_scenario(d), policy)),
        row("The leaderboard's, with a meaningless clock", DRAWS, with_a_meaningless_clock),
    ]
    print_table(
        "Regret", ["Problems", "Number", "Over `auto`", "Over `foresight`", "Worst over `auto`"], rows
    )


def lateness() -> None:
    policies = (*POLICIES, "hourly_ts")
    rows = [
        [batch, delay]
        + [
            f"{mean_regret(job_on('melbourne_hourly', {'batch': batch, 'delay': delay}, p)):.0f}"
            for p in policies
        ]
        for batch, delay in ((1, 0), (100, 0), (1000, 0), (1, 500))
    ]
    print_table("Batches and delay", ["Batch", "Delay", *(f"`{policy}`" for policy in policies)], rows)


def cost() -> None:
    def speed(n_arms: int, rounds_a_day: int) -> str:
        params = {"n_arms": n_arms, "horizon": 20_000, "days": 20_000 / rounds_a_day}
        job = job_on("cycles", params, "auto_context")
        return f"{round(20_000 / cpu_seconds(lambda: simulate(job, [0])), -2):,.0f}"

    def megabytes(n_arms: int) -> str:
        build = job_on("cycles", {"n_arms": n_arms, "horizon": 20_000}, "auto_context").policy.builder()
        tracemalloc.start()
        build(n_arms=n_arms, horizon=20_000)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return f"{peak / 1e6:.0f}"

    rows = [[f"{n:,}", speed(n, 2000), speed(n, 24), megabytes(n)] for n in (8, 40, 200, 1000)]
    print_table(
        "Rounds per CPU second", ["Arms", "2,000 rounds a day", "24 rounds a day", "Memory, in MB"], rows
    )


def compiling() -> None:
    def cold_seconds(policy: str) -> float:
        words = f"run env=retail env.horizon=200 policy={policy} runs=1 n_jobs=1".split()
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with tempfile.TemporaryDirectory() as folder:
            options = {"cwd": folder, "env": os.environ | {"XDG_CACHE_HOME": folder}}
            subprocess.run(
                [sys.executable, "-m", "nsbench", *words], check=True, capture_output=True, **options
            )
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

    least = np.min([[cold_seconds(policy) for policy in POLICIES] for _ in range(3)], axis=0)
    print_table("CPU seconds of a first run", [f"`{policy}`" for policy in POLICIES], [least.round(1)])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (regret, lateness, cost, compiling)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        parts[name]()
