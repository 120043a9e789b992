"""Measures the false alarms and the power of `nsbench check` on real cells, for docs/evidence/gate.md.

python scripts/benchmarks/gate.py          # seeds from 0, the reported figures
python scripts/benchmarks/gate.py --fit    # seeds from 1000, on which the rule's constants were chosen
"""

import argparse
import tempfile
from collections.abc import Callable

import numpy as np

import nsbench
from nsbench._check.noise_tests import has_moved
from nsbench._common.types import Floats
from nsbench._store.summary import aligned

RUNS = 500
SIZES = (2, 3, 10, 25, 50)
PAIRS_PER_CELL = 100
ENVS = ["static", "abrupt", "smooth", "high_freq", "piecewise_1", "random_walk", "switching", "rare_clicks"]
TWO_ARMS = {"piecewise": {"means": [[0.4, 0.6]], "label": "two_arms"}}
POLICIES = [
    *("ucb1", "sw_ucb", "discounted_ucb", "thompson", "exp3", "epsilon_greedy", "uniform"),
    # These can lock onto a wrong arm, which gives heavy tails, two modes and ties.
    *("explore_then_commit", "optimistic_init"),
    *({"ucb1": {"alpha": alpha, "label": f"ucb1_{alpha}"}} for alpha in (0.1, 0.3)),
    {"epsilon_greedy": {"epsilon": 0.0, "label": "greedy"}},
]
QUIET, HEAVY_SKEW = 0.02, 2

# From two independent samples of a cell: the new runs, the baseline, and whether their seeds are the same.
Change = Callable[[Floats, Floats], tuple[Floats, Floats, bool]]


def cells(first_seed: int, env: object, policy: object, horizon: int) -> list[Floats]:
    with tempfile.TemporaryDirectory() as out:
        seeds, params = range(first_seed, first_seed + RUNS), {"env.horizon": horizon}
        runs = nsbench.run(env, policy, params=params, seed=seeds, curve_points=1, n_jobs=1, out=out).runs
    return [regrets.to_numpy() for _, regrets in runs.groupby(["env", "policy"], sort=False)["regret"]]


def is_heavy(cell: Floats) -> bool:
    """Very skewed, or as wide as its mean, which two distant modes make it."""
    skew = np.mean((cell - cell.mean()) ** 3)
    return bool(abs(skew) > HEAVY_SKEW * cell.std() ** 3 or cell.std() > cell.mean())


def first(share: float, values: Floats | float, others: Floats) -> Floats:
    return np.where(np.arange(len(others)) < np.ceil(share * len(others)), values, others)


def failed(pairs: list[tuple[Floats, Floats]], change: Change, size: int) -> str:
    rng, verdicts = np.random.default_rng(size), []
    for new, old in pairs:
        for _ in range(max(PAIRS_PER_CELL, 1000 // len(pairs))):
            picks = rng.choice(RUNS, 2 * size, replace=False)
            verdicts.append(has_moved(*change(new[picks[:size]], old[picks[size:]])))
    return f"{np.mean(verdicts):.2%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="use seeds from 1000")
    seed = 1000 if parser.parse_args().fit else 0
    real = cells(seed, [*ENVS, TWO_ARMS], POLICIES, 1000)
    alphas = [{"ucb1": {"alpha": alpha, "label": f"ucb1_{alpha}"}} for alpha in (0.7, 0.1)]
    sound, locking = cells(seed, TWO_ARMS, alphas, 20_000)
    every = [(cell, cell) for cell in (*real, sound, locking)]
    heavy = [pair for pair in every if is_heavy(pair[0])]
    quiet = [pair for pair in every if pair[0].std() < QUIET * pair[0].mean()]
    studies: dict[str, tuple[list[tuple[Floats, Floats]], Change]] = {
        "every run redrawn": (every, lambda a, b: (a, b, True)),
        "a fifth of the runs redrawn": (every, lambda a, b: (first(0.2, a, b), b, True)),
        "every run redrawn, heavy tails": (heavy, lambda a, b: (a, b, True)),
        "10% more, redrawn, quiet cells": (quiet, lambda a, b: (1.1 * a, b, True)),
        "10% more, seed by seed": (every[::4], lambda a, b: (1.1 * b, b, True)),
        "50% more, redrawn": (every[::4], lambda a, b: (1.5 * a, b, True)),
        "alpha from 0.7 to 0.1": ([(locking, sound)], lambda a, b: (a, b, False)),
        "alpha from 0.1 to 0.7": ([(sound, locking)], lambda a, b: (a, b, False)),
        "a tenth at 1e6, the rest equal": ([(sound, sound)], lambda a, b: (first(0.1, 1e6, b), b, True)),
        "a tenth at 1e6, the rest redrawn": ([(sound, sound)], lambda a, b: (first(0.1, 1e6, a), b, True)),
    }
    lines = [["share of pairs that fail", "cells", *(f"{size} runs" for size in SIZES)]]
    for name, (pairs, change) in studies.items():
        lines.append([name, str(len(pairs)), *(failed(pairs, change, size) for size in SIZES)])
    print(aligned(lines))


if __name__ == "__main__":
    main()
