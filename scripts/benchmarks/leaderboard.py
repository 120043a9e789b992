"""Prints the tables of docs/leaderboard.md: every fast policy at its defaults, on seeds from 0.

Usage: .venv/bin/python scripts/benchmarks/leaderboard.py [N_JOBS]

Runs are cached, so a second call only repeats the policies that have changed.
"""

import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nsbench

# The lowest mean regret that the papers print for each column, and GLR-klUCB's in Besson's thesis.
PUBLISHED = {
    "static": 8.9,
    "smooth": 39.1,
    "abrupt": 35.7,
    "high_freq": 15.0,
    "balanced": 71.3,
    "movielens_stationary": 1525,
    "movielens_abrupt": 2511,
    "movielens_gradual": 2473,
    "obd_stationary": 2157,
    "obd_abrupt": 1772,
    "obd_gradual": 1970,
    "piecewise_1": 74,
    "piecewise_2": 113,
}
KINDS = ("stationary", "switching", "random_walk", "seasonal", "rare_clicks")
FRESH_DRAWS, FRESH_RUNS = range(50), 10  # Tuning uses the draws from 1000 up.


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


def labelled(family: str, params: dict[str, Any]) -> dict[str, Any]:
    label = " ".join([family, *(f"{key}={value}" for key, value in params.items() if key != "reward")])
    return {family: {**params, "label": label}}


def summary_of(**options: Any) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        return nsbench.run(experiment="leaderboard", out=str(Path(folder, "out")), **options).summary


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n## {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")


def by_env(summary: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row per environment, in the order of the run, and a column per policy."""
    return summary.pivot(index="env", columns="policy", values=column).loc[summary["env"].unique()]


def ratios(summary: pd.DataFrame) -> pd.DataFrame:
    means = by_env(summary, "mean")
    return means.div(means.min(axis=1), axis=0)


def print_published(summary: pd.DataFrame) -> None:
    rows = [
        (cell.env, f"{cell.mean:.1f} ± {cell.std:.1f}", PUBLISHED[cell.env]) for cell in summary.itertuples()
    ]
    print_table("auto against the published figures", ["environment", "auto", "published"], rows)


def print_ranking(papers: pd.DataFrame, fresh: pd.DataFrame) -> None:
    fresh_ranks, paper_ranks = by_env(fresh, "rank").mean(), by_env(papers, "rank").mean()
    ratio = ratios(fresh)
    rows = [
        (
            policy,
            f"{rank:.1f}",
            f"{ratio[policy].median():.2f}",
            f"{ratio[policy].max():.1f}",
            (ratio[policy] > 1.5).sum(),
            f"{paper_ranks[policy]:.1f}",
        )
        for policy, rank in fresh_ranks.sort_values().items()
    ]
    header = ["policy", "rank, fresh draws", "median ratio", "worst ratio", "draws above 1.5", "rank, papers"]
    print_table("Average ranks", header, rows)


def print_auto_against_rivals(title: str, summary: pd.DataFrame) -> None:
    ranks = by_env(summary, "rank")["auto"]
    rows = []
    for env, means in by_env(summary, "mean").iterrows():
        auto, rivals = means["auto"], means.drop("auto")
        best = f"{rivals.min():.1f} ({rivals.idxmin()})"
        rows.append((env, f"{auto:.1f}", best, f"{auto / rivals.min():.2f}", ranks[env]))
    print_table(title, ["environment", "auto", "best other policy", "ratio", "auto's rank"], rows)


def main(n_jobs: int | None) -> None:
    draws = sorted(FRESH_DRAWS, key=lambda draw: draw % len(KINDS))
    scenarios = [labelled(*draw_scenario(draw)) for draw in draws]
    papers = summary_of(n_jobs=n_jobs, curve_points=1)
    fresh = summary_of(env=scenarios, runs=FRESH_RUNS, n_jobs=n_jobs, curve_points=1)
    print_ranking(papers, fresh)
    print_published(summary_of(policy="auto", runs=25, n_jobs=n_jobs, curve_points=1))
    print_auto_against_rivals("The papers' environments", papers)
    print_auto_against_rivals("Fresh draws", fresh)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else None)
