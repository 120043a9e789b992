"""How often `nsbench evaluate` is right, on made-up logs whose true means are known.

    python scripts/benchmarks/evaluate.py [--first-seed 1000] [--logs 10] [--kinds revenue ...]
    python scripts/benchmarks/evaluate.py --steadiness
    python scripts/benchmarks/evaluate.py --speed

Each log is written as a CSV file and evaluated with the default policies. A policy's true uplift comes from
playing it on the means that made the log.
"""

import argparse
import dataclasses
import logging
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from made_up_logs import KINDS, Case

from nsbench._common.types import Floats, Ints, Rng
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._data.logs.log_format import LogFormat
from nsbench._engine.loop import PSEUDO_REGRET
from nsbench._engine.seeds import ARM_ORDER, generator
from nsbench._engine.simulate import simulate
from nsbench._evaluate.command import Evaluation, Withheld, evaluate
from nsbench._evaluate.simulation.findings import Findings
from nsbench._evaluate.simulation.plan import AB_TEST, FEWEST_RUNS, SHIP
from nsbench.envs.base import Environment
from nsbench.envs.blocks import BERNOULLI, GIVEN, Block, spans

TRUE_RUNS = 12
SURELY_BEST = 0.95


class TrueWorld(Environment):
    def __init__(self, kind: str, seed: int, low: float, high: float) -> None:
        case = KINDS[kind](seed)
        truth = case.truth
        assert truth
        self.truth, self.rows = truth, np.repeat(np.arange(len(truth.rounds)), truth.rounds)
        super().__init__(truth.chances.shape[1], len(self.rows), reward_range=(low, high))
        self.has_absent_arms = not np.all(truth.live)
        seconds = case.log["time"].to_numpy("datetime64[s]").astype(float)
        self.has_clock, self.clock = True, np.sort(np.repeat(seconds, case.log.get("trials", 1)))

    def times(self, rounds: Ints) -> Floats:
        return self.clock[rounds * len(self.clock) // self.horizon]

    def arm_order(self, seed: int, built_in: bool) -> Ints:
        return generator(seed, ARM_ORDER).permutation(self.n_arms)

    def blocks(self, rng: Rng) -> Iterator[Block]:
        truth = self.truth
        for start, stop in spans(0, self.horizon, min(self.n_arms, 100)):
            chances, draws = truth.chances[self.rows[start:stop]], rng.random((stop - start, 1))
            if truth.order_sizes:
                draws = (draws < chances) * truth.prices * truth.order_sizes(rng, draws.shape)
            block = Block(start, GIVEN if truth.order_sizes else BERNOULLI, chances * truth.prices, draws)
            block = block._replace(times=self.times(np.arange(start, stop)))
            yield (
                block._replace(available=truth.live[self.rows[start:stop]]) if self.has_absent_arms else block
            )


def true_uplifts(kind: str, seed: int, case: Case, findings: Findings) -> dict[str, float]:
    assert case.truth
    means, rounds = case.truth.means, case.truth.rounds
    each_even = np.nanmean(means, axis=1)
    even, best = rounds @ each_even, rounds @ np.nanmax(means, axis=1)
    shipped = pd.DataFrame(means[:, [int(findings.ranking.arms[arm]) for arm in findings.ranking.shipped]])
    each_shipped = shipped.assign(otherwise=each_even).bfill(axis=1)[0]
    ab_test = {"custom": {"target": "nsbench._evaluate.simulation.ab_test:ab_test", "label": AB_TEST}}
    policies = [ab_test if cell.policy_label == AB_TEST else cell.policy_label for cell in findings.cells]
    low, high = findings.env.reward_range
    env = {TrueWorld: {"kind": kind, "seed": seed, "low": low, "high": high}}
    uplifts = {SHIP: rounds @ each_shipped / even - 1}
    for cell in build_grid({"env": env, "policy": policies}, Catalog()).cells:
        totals = simulate(cell.job, range(TRUE_RUNS * seed, TRUE_RUNS * (seed + 1))).arrays["totals"]
        uplifts[cell.policy_label] = (best - totals[:, PSEUDO_REGRET].mean()) / even - 1
    return uplifts


def evaluated(log: pd.DataFrame, form: LogFormat, **keys: Any) -> Evaluation | Withheld:
    logging.getLogger("nsbench").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log.to_csv(folder / "log.csv", index=False)
        keys |= {"n_jobs": 1, "curve_points": 1, "out": folder / "out", "cache_dir": folder}
        return evaluate([folder / "log.csv"], form, keys, Catalog(), "")


def trial(kind: str, seed: int, runs: int) -> pd.DataFrame:
    """A row per policy. A log that needs options is also evaluated without them."""
    case, tables = KINDS[kind](seed), []
    plain = LogFormat("arm", "reward", trials="trials" if "trials" in case.log else None, guess_time=True)
    for options in ({}, case.needs) if case.needs else ({},):
        found = evaluated(case.log, dataclasses.replace(plain, **options), runs=runs)
        table = pd.DataFrame({"recommended": [False], "withheld": True})
        if isinstance(found, Evaluation):
            (findings,), ranking = found.settings, found.ranking
            table = findings.table().query("method == 'simulation'").assign(withheld=False)
            # With no difference, every policy earns just what an even split does.
            table["truth"] = (
                table["policy"].map(true_uplifts(kind, seed, case, findings)) if case.truth else 0.0
            )
            is_sure = found.model.difference.is_shown and ranking.chance_best[ranking.best] >= SURELY_BEST
            table["names_best"] = is_sure and ranking.arms[ranking.best] == str(case.best_arm)
        name = kind + " without options" * (options != case.needs)
        about = {
            "arms": case.log["arm"].nunique(),
            "equal": not case.truth,
            "has_best": case.best_arm is not None,
        }
        tables.append(table.assign(kind=name, seed=seed, **about))
    return pd.concat(tables)


def summary(rows: pd.DataFrame) -> dict[str, str]:
    logs, shown = rows.groupby("seed"), rows[~rows["withheld"]]
    found = {
        "logs": f"{len(logs)}",
        "arms": "–".join(map(str, sorted({rows["arms"].min(), rows["arms"].max()}))),
        "withheld": f"{logs['withheld'].any().sum()}",
        "winners": f"{rows['recommended'].sum()}",
    }
    if rows["equal"].all() or shown.empty:
        return found
    covers = shown["truth"].between(shown["uplift_low"], shown["uplift_high"])
    return found | {
        "false": f"{(shown['recommended'] & (shown['truth'] <= 0)).sum()}",
        "best named": f"{logs['names_best'].any().sum()}" * int(rows["has_best"].all()),
        "truth": f"{shown['truth'].mean():+.1%}",
        "estimate": f"{shown['uplift'].mean():+.1%}",
        "width": f"{(shown['uplift_high'] - shown['uplift_low']).median():.1%}",
        "covers": f"{covers.mean():.0%}",
        "worst policy": f"{covers.groupby(shown['policy']).mean().min():.0%}",
    }


def steadiness() -> None:
    """The verdicts on the guide's log, in 20 blocks of seeds."""
    guide = (Path(__file__).parents[2] / "docs" / "how-to" / "evaluate.md").read_text()
    header, *rows = (line.split(",") for line in re.findall(r"```csv\n(.*?)```", guide, re.DOTALL)[0].split())
    log, form = pd.DataFrame(rows, columns=header), LogFormat("ad", "clicks", "date", trials="impressions")
    found = (evaluated(log, form, seed=[*range(200 * block, 200 * block + 200)]) for block in range(20))
    print(Counter(each.settings[0].choice for each in found if isinstance(each, Evaluation)))


def cpu_seconds(folder: Path, rows: int, n_arms: int, swing: float, *keys: str) -> float:
    """Of the whole command, on four weeks of click rates from 1% to 3%, which each day move by `swing`."""
    rng = np.random.default_rng(0)
    arms, times = rng.integers(0, n_arms, rows), pd.date_range("2025-03-03", "2025-03-31", rows).floor("s")
    cycle = 1 + swing * np.sin(2 * np.pi * (times.hour.to_numpy() / 24 + arms / n_arms))
    clicks = 1 * (rng.random(rows) < np.linspace(0.01, 0.03, n_arms)[arms] * cycle)
    pd.DataFrame({"time": times, "arm": arms, "click": clicks}).to_csv(folder / "log.csv", index=False)
    command = "-m nsbench evaluate log.csv --arm arm --reward click --time time n_jobs=1 cache=false"
    before = os.times()
    subprocess.run([sys.executable, *command.split(), *keys], cwd=folder, check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def speed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cpu_seconds(Path(folder), 50_000, 10, 0, "runs=2")  # Compiles.
        usual = 0.0
        for size in (
            (200_000, 10, 0),
            (200_000, 10, 0.8),
            (2_000_000, 10, 0),
            (200_000, 100, 0),
            (200_000, 1000, 0),
        ):
            seconds = cpu_seconds(Path(folder), *size)
            usual = usual or seconds
            print(
                "{:,} rows, {:,} arms, daily swing {}:".format(*size),
                f"{seconds:.1f} CPU seconds, {seconds / usual:.1f} times the first",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--logs", type=int, default=20, help="of each kind")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--runs", type=int, default=FEWEST_RUNS, help="worlds for each log")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--out", help="a CSV file for every log's figures")
    parser.add_argument(
        "--steadiness", action="store_true", help="count verdicts over blocks of seeds instead"
    )
    parser.add_argument("--speed", action="store_true", help="time the command instead")
    args = parser.parse_args()
    if args.speed or args.steadiness:
        return speed() if args.speed else steadiness()
    seeds = range(args.first_seed, args.first_seed + args.logs)
    trials = (joblib.delayed(trial)(kind, seed, args.runs) for kind in args.kinds for seed in seeds)
    rows = pd.concat(joblib.Parallel(args.jobs)(trials), ignore_index=True)
    if args.out:
        rows.to_csv(args.out, index=False)
    table = pd.DataFrame.from_dict(
        {kind: summary(own) for kind, own in rows.groupby("kind", sort=False)}, "index"
    )
    print(table.fillna("").to_string())
    equal = rows[rows["equal"]]
    winners, logs = equal["recommended"].sum(), len(equal.groupby(["kind", "seed"]))
    print(f"Among equal arms: {winners} winners in {logs} logs.")


if __name__ == "__main__":
    main()
