"""How often `nsbench evaluate` is right, on made-up logs whose true means are known.

    python scripts/benchmarks/evaluate.py [--first-seed 1000] [--logs 10] [--kinds revenue ...]
    python scripts/benchmarks/evaluate.py --speed

Each log is written as a CSV file and evaluated with the default policies. A policy's true uplift comes from
playing it on the means that made the log, which change from round to round and owe nothing to the model.
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from nsbench._commands.evaluate.command import evaluate
from nsbench._commands.evaluate.plan import AB_TEST, DEFAULT_POLICIES, FEWEST_RUNS
from nsbench._common.types import Floats, Mask, Rng
from nsbench._config.catalog import Catalog
from nsbench._config.grid import build_grid
from nsbench._data.logs import LogFormat
from nsbench._engine.loop import PSEUDO_REGRET
from nsbench._engine.simulate import simulate
from nsbench.envs.base import BERNOULLI, GIVEN, Block, Environment

KINDS = ("none", "fixed", "turnover", "revenue")
TRUE_RUNS = 12
LARGE_UPLIFT, MANY_CLICKS = 0.3, 1000


class Site(Environment):
    """Visitors over 2 to 6 weeks, whose number and whose keenness both follow the days of the week."""

    def __init__(self, kind: str, seed: int, top_reward: float = 1.0) -> None:
        rng = np.random.default_rng([KINDS.index(kind), seed])
        rounds, days = round(8000 * 5 ** rng.random()), rng.integers(14, 43)
        has_turnover = kind == "turnover" or (kind == "none" and seed % 2)
        n_arms = rng.integers(6, 17) if has_turnover else rng.integers(2, 13)
        super().__init__(int(n_arms), rounds, reward_range=(0.0, top_reward))

        traffic = 1 + 0.4 * np.sin(np.arange(days) * 2 * np.pi / 7)
        self.day = np.sort(rng.choice(days, rounds, p=traffic / traffic.sum()) + rng.random(rounds))
        when = self.day[:, None] / days
        keenness = np.exp(
            rng.uniform(0, 0.25) * np.cos(when * days * 2 * np.pi / 7) + rng.normal(0, 0.3) * when
        )
        appeal, self.live = np.ones((rounds, n_arms)), np.ones((rounds, n_arms), bool)
        if kind != "none":
            appeal *= _differences(n_arms, rng)
        if has_turnover:
            self.live, age = _lifetimes(when, n_arms, rng)
            appeal *= _drift(when, age, rng) if kind == "turnover" else 1
        self.chances = np.minimum(rng.uniform(0.025, 0.11) * keenness * appeal, 0.9)
        self.has_absent_arms = not self.live.all()
        self.tail = rng.uniform(0.6, 1.5) if kind == "revenue" else 0
        self.prices = 40 * np.exp(rng.uniform(0, 0.35) * rng.standard_normal(n_arms)) if self.tail else 1.0

    def rewards(self, rng: Rng) -> Floats:
        """Every arm's, in every round. Orders are log-normal around the arm's price."""
        sizes = rng.lognormal(-(self.tail**2) / 2, self.tail, (self.horizon, 1))
        return (rng.random((self.horizon, 1)) < self.chances) * self.prices * sizes

    def blocks(self, rng: Rng) -> Iterator[Block]:
        kind, draws = (GIVEN, self.rewards(rng)) if self.tail else (BERNOULLI, rng.random((self.horizon, 1)))
        yield Block(0, kind, self.chances * self.prices, draws, available=self.live)

    def log(self, rng: Rng) -> pd.DataFrame:
        """Of an even split."""
        arms = (rng.random(self.live.shape) * self.live).argmax(axis=1)
        times = pd.Timestamp("2025-03-03") + pd.to_timedelta(self.day, unit="D").floor("s")
        return pd.DataFrame(
            {"time": times, "arm": arms, "reward": self.rewards(rng)[np.arange(len(arms)), arms]}
        )


def _differences(n_arms: int, rng: Rng) -> Floats:
    """A lone winner, or a spread."""
    if rng.random() < 0.35:
        return np.where(np.arange(n_arms) == rng.integers(n_arms), rng.uniform(1.2, 2.4), 1)
    return np.exp(rng.uniform(0.1, 0.6) * rng.standard_normal(n_arms))


def _lifetimes(when: Floats, n_arms: int, rng: Rng) -> tuple[Mask, Floats]:
    """Launches are staggered, so that some arms are always live."""
    life = rng.uniform(0.4, 0.7, n_arms)
    age = when - (np.linspace(-0.25, 0.8, n_arms) + rng.uniform(-0.03, 0.03, n_arms))
    return (age >= 0) & (age < life), np.maximum(age, 0)


def _drift(when: Floats, age: Floats, rng: Rng) -> Floats:
    """Arms wear out, each at its own pace, and some jump once."""
    n_arms = age.shape[1]
    wear = 0.5 + np.exp(-age / rng.uniform(0.1, 0.8, n_arms))
    jumps = rng.normal(0, 0.5, n_arms) * (rng.random(n_arms) < 0.3)
    return wear * np.exp(jumps * (when > rng.random(n_arms)))


def true_uplifts(kind: str, seed: int, top_reward: float) -> dict[str, float]:
    site = Site(kind, seed)
    means = np.where(site.live, site.chances * site.prices, np.nan)
    even, best = np.nanmean(means, axis=1).sum(), np.nanmax(means, axis=1).sum()
    ab_test = {"custom": {"target": "nsbench._commands.evaluate.ab_test:ab_test", "label": AB_TEST}}
    env = {Site: {"kind": kind, "seed": seed, "top_reward": top_reward}}
    cells = build_grid({"env": env, "policy": [*DEFAULT_POLICIES, ab_test]}, Catalog()).cells
    totals = {cell.policy_label: simulate(cell.job, range(TRUE_RUNS)).arrays["totals"] for cell in cells}
    return {policy: (best - runs[:, PSEUDO_REGRET].mean()) / even - 1 for policy, runs in totals.items()}


def trial(kind: str, seed: int, folder: Path) -> pd.DataFrame:
    """A row per policy. Every third log of clicks is exported as daily totals."""
    log, form = Site(kind, seed).log(np.random.default_rng(seed)), LogFormat("arm", "reward", "time")
    clicks, top_reward = int((log["reward"] > 0).sum()), float(log["reward"].max())
    if kind != "revenue" and seed % 3 == 0:
        days = log.groupby([log["time"].dt.date, "arm"])["reward"]
        log = days.agg(reward="sum", trials="size").astype(int).reset_index()
        form = LogFormat("arm", "reward", "time", trials="trials")
    log.to_csv(folder / "log.csv", index=False)
    options = {
        "runs": FEWEST_RUNS,
        "n_jobs": 1,
        "curve_points": 1,
        "out": folder / "out",
        "cache_dir": folder,
    }
    (findings,) = evaluate([folder / "log.csv"], form, options, Catalog(), "").settings
    table = findings.table().assign(kind=kind, seed=seed, clicks=clicks)
    # With no difference, every policy earns just what an even split does.
    truth = 0.0 if kind == "none" else table["policy"].map(true_uplifts(kind, seed, top_reward))
    return table.assign(truth=truth)


def summary(rows: pd.DataFrame) -> dict[str, str]:
    covers = rows["truth"].between(rows["uplift_low"], rows["uplift_high"])
    large = rows[(rows["truth"] > LARGE_UPLIFT) & (rows["clicks"] >= MANY_CLICKS)]
    chosen, logs = rows[rows["recommended"]], rows["seed"].nunique()
    return {
        "true uplift": f"{rows['truth'].mean():+.1%}",
        "estimate": f"{rows['uplift'].mean():+.1%}",
        "width": f"{(rows['uplift_high'] - rows['uplift_low']).median():.1%}",
        "covers": f"{covers.mean():.1%}",
        "worst policy": f"{covers.groupby(rows['policy']).mean().min():.1%}",
        "winners": f"{len(chosen)} of {logs}",
        "false": f"{(chosen['truth'] <= 0).sum()}",
        "large, excludes 0": f"{(large['uplift_low'] > 0).sum()} of {len(large)}",
    }


def cpu_seconds(rows: int, folder: Path, *keys: str) -> float:
    """Of the whole command, on four weeks of ten arms whose click rates are 1% to 3%."""
    rng = np.random.default_rng(0)
    arms, times = rng.integers(0, 10, rows), pd.date_range("2025-03-03", "2025-03-31", rows).floor("s")
    clicks = 1 * (rng.random(rows) < np.linspace(0.01, 0.03, 10)[arms])
    pd.DataFrame({"time": times, "arm": arms, "click": clicks}).to_csv(folder / "log.csv", index=False)
    command = "-m nsbench evaluate log.csv --arm arm --reward click --time time n_jobs=1"
    before = os.times()
    subprocess.run([sys.executable, *command.split(), *keys], cwd=folder, check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def speed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cpu_seconds(2000, Path(folder), "runs=2")  # Compiles.
        for rows in (200_000, 2_000_000):
            print(f"{rows:,} rows: {cpu_seconds(rows, Path(folder)):.1f} CPU seconds", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--logs", type=int, default=40, help="of each kind")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--out", help="a CSV file for every log's figures")
    parser.add_argument("--speed", action="store_true", help="time the command instead")
    args = parser.parse_args()
    if args.speed:
        return speed()
    logging.getLogger("nsbench").setLevel(logging.ERROR)
    tables = []
    for kind in args.kinds:
        for seed in range(args.first_seed, args.first_seed + args.logs):
            with tempfile.TemporaryDirectory() as folder:
                tables.append(trial(kind, seed, Path(folder)))
    rows = pd.concat(tables, ignore_index=True)
    if args.out:
        rows.to_csv(args.out, index=False)
    print(pd.DataFrame({kind: summary(own) for kind, own in rows.groupby("kind", sort=False)}).T.to_string())


if __name__ == "__main__":
    main()
