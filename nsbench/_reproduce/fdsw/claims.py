"""Tests of the FDSW-UCB paper's claims."""

import numpy as np
import pandas as pd

from nsbench._reproduce.claims import (
    Claim,
    Inequality,
    averaged_ranks,
    beats_everywhere,
    bootstrap_intervals,
    by_seed,
    ranks_by_env,
    t_intervals,
)

DATASETS, DRIFTS = ("movielens", "obd"), ("stationary", "abrupt", "gradual")
# Linear growth is T^1, and no finite sample can show an exponent to be exactly 1.
LINEAR_EXPONENT = 0.9


def discounting_is_linear(curves: pd.DataFrame) -> Claim:
    stationary = [f"{dataset}_stationary" for dataset in DATASETS]
    curves = curves[curves["env"].isin(stationary)]
    rounds = np.unique(curves["t"])
    half, end = rounds[np.abs(rounds - rounds[-1] / 2).argmin()], rounds[-1]
    regrets = pd.concat({t: by_seed(curves[curves["t"] == t]) for t in (half, end)}, axis=1)

    def exponents(means: pd.DataFrame, policy: str = "discounted_ucb") -> pd.DataFrame:
        growth = (means[end] / means[half]).xs(policy, axis=1, level="policy")
        return np.log(growth) / np.log(end / half)

    without_discount = exponents(regrets.mean().to_frame().T, "ucb1").iloc[0]
    return Claim(
        "discounted_ucb_is_linear",
        "D-UCB's regret is linear even without drift",
        "The exponent of mean regret's growth over the second half of the run, with a bootstrap over seeds.",
        len(regrets),
        [Inequality(found, ">", LINEAR_EXPONENT) for found in bootstrap_intervals(regrets, exponents)],
        f"ucb1 has {' and '.join(f'{exponent:.3g}' for exponent in without_discount)}",
    )


def window_beats_ucb1(runs: pd.DataFrame) -> Claim:
    return beats_everywhere(
        runs,
        "sw_ucb",
        "ucb1",
        "sw_ucb_beats_ucb1",
        "SW-UCB beats UCB1 in every scenario",
        "UCB1's regret less SW-UCB's in each scenario; paired t.",
    )


def max_wins_on_abrupt(runs: pd.DataFrame) -> Claim:
    regrets = by_seed(runs)["movielens_abrupt"]
    excess = regrets.drop(columns="fdsw_ucb_max").sub(regrets["fdsw_ucb_max"], axis=0)
    return Claim(
        "max_wins_on_movielens_abrupt",
        "FDSW-UCB (max) wins on movielens_abrupt",
        "Each other policy's regret less that of fdsw_ucb_max; paired t.",
        len(regrets),
        [Inequality(estimate) for estimate in t_intervals(excess)],
    )


def min_is_near_the_bottom(runs: pd.DataFrame) -> Claim:
    def rank(means: pd.DataFrame) -> pd.DataFrame:
        return averaged_ranks(means)["fdsw_ucb_min"].to_frame("average rank")

    regrets = by_seed(runs)
    middle = (runs["policy"].nunique() + 1) / 2
    ranks = ranks_by_env(regrets.mean().to_frame().T)
    return Claim(
        "min_is_near_the_bottom",
        "FDSW-UCB (min) is near the bottom",
        "Its average rank over the scenarios is in the worse half, with a bootstrap over seeds.",
        len(regrets),
        [Inequality(estimate, ">", middle) for estimate in bootstrap_intervals(regrets, rank)],
        ", ".join(f"{env} {of_env['fdsw_ucb_min'].iloc[0]:.0f}" for env, of_env in ranks.items()),
    )


def obd_hides_differences(runs: pd.DataFrame) -> Claim:
    def spread(means: pd.DataFrame) -> "pd.Series[float]":
        return 1 - means.min(axis=1) / means.max(axis=1)

    def gaps(means: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({d: spread(means[f"movielens_{d}"]) - spread(means[f"obd_{d}"]) for d in DRIFTS})

    regrets = by_seed(runs)
    return Claim(
        "obd_hides_differences",
        "The policies differ less on OBD than on MovieLens",
        "The share of the worst policy's mean regret that the best saves, on MovieLens less on OBD, "
        "with a bootstrap over seeds.",
        len(regrets),
        [Inequality(estimate) for estimate in bootstrap_intervals(regrets, gaps)],
    )
