"""Sweeps, slopes and the performance profile."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import folder, rows, texts, words

import nsbench
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.analysis.slopes import fit_slope
from nsbench._report.build import write_report
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.sweep_figure import scale_of
from nsbench._report.sections.detection import _ratio
from nsbench._report.sections.performance_profile import ratios_to_best
from nsbench._report.sections.sweeps import find_sweeps

HORIZONS = np.array([100, 1000, 10000])


def test_a_factor_that_a_seed_has_at_every_horizon_does_not_widen_the_interval():
    fit = fit_slope(pd.DataFrame(np.outer([1, 5, 20], HORIZONS**0.5), columns=HORIZONS))
    assert fit == pytest.approx((0.5, 0.5, 0.5, 0.5))


def test_a_slope_by_hand():
    # Means 2 and 20. The seeds' parts are ∓0.5 / ln 10, whose standard error is 0.5 / ln 10.
    fit = fit_slope(pd.DataFrame({10: [1, 3], 100: [20, 20]}))
    assert (fit.slope, fit.ci_high - 1) == pytest.approx((1, 12.7062 * 0.5 / np.log(10)), rel=1e-5)


@pytest.mark.parametrize("paired", [True, False])
def test_the_interval_covers_the_true_slope(paired):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(500):
        regrets = rng.gamma(4, 1, (25, 1 if paired else 3)) * rng.gamma(20, 1, (25, 3)) * HORIZONS**0.7
        regrets[20:, 1] = np.nan
        fit = fit_slope(pd.DataFrame(regrets, columns=HORIZONS))
        covered += fit.ci_low < 0.7 < fit.ci_high
    assert 0.92 < covered / 500 < 0.98


def test_a_ratio_over_runs_by_hand():
    # 6 / 3, with residuals −1 and 1: a standard error of 1 / 1.5.
    assert _ratio(np.array([1.0, 5]), np.array([1.0, 2])) == pytest.approx((2, 12.7062 / 1.5), rel=1e-5)


@pytest.mark.slow
def test_a_sweep_of_the_horizon_is_log_log_with_its_slopes(figures):
    envs = {f"e[horizon={t}]": {"horizon": t} for t in HORIZONS.tolist()}
    growth = {"root": lambda t: [t**0.5, 2 * t**0.5], "once": lambda t: [t], "zero": lambda t: [0, 0]}
    regrets = {(e, p): grow(about["horizon"]) for e, about in envs.items() for p, grow in growth.items()}
    write_report([folder("a", {c: r for c, r in regrets.items() if c[1] != "zero"}, envs=envs)], Path("r"))
    (axes,) = figures["sweep_env_horizon_e"].axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert axes.lines[-1].get_xydata() == pytest.approx(np.c_[HORIZONS, 1.5 * HORIZONS**0.5])
    assert {"root: slope 0.50 ± 0.00", "once: slope 1.00"} <= set(texts(axes.figure))
    page = words(write_report([folder("b", regrets, envs=envs)], Path("r")))
    assert [row[1:] for row in rows("slopes")] == [
        ["root", "3", "0.50", "0.50 to 0.50", "0.50"],
        ["once", "3", "1.00", "–", "1.00"],
        ["zero", "3", "–", "–", "–"],
    ]
    assert "cannot have a log scale" in page
    assert figures["sweep_env_horizon_e"].axes[0].get_yscale() == "linear"


def test_each_swept_number_is_taken_with_the_others_held():
    policies = [
        "p[a=1,b=x]",
        "p[a=2.5,b=x]",
        "p[a=auto,b=x]",
        "p[a=1,b=y]",
        "q[c=1,a=-1e-05]",
        "q[c=1,a=3]",
        "r[v=[1,2]]",
    ]
    (sweep,) = find_sweeps(MergedResults([folder("a", {("e", policy): [1] for policy in policies})]))
    assert (sweep.group, sweep.key) == ("policy", "a")
    assert {line: [p.value for p in points] for line, points in sweep.lines.items()} == {
        "p[b=x]": [1, 2.5],
        "q[c=1]": [-1e-5, 3],
    }


def test_folders_that_differ_in_a_number_make_a_sweep():
    folders = [folder(str(w), {("e", "x"): [w]}, cell={"x": {"settings": {"w": w}}}) for w in (5, 50)]
    assert [point.value for point in find_sweeps(MergedResults(folders))[0].lines["x"]] == [5, 50]


@pytest.mark.parametrize(
    ("values", "log", "scale"),
    [
        ([10, 20, 30], "auto", "linear"),
        ([10, 100], "auto", "log"),
        ([0, 1, 100], "x", "linear"),
        ([0.9, 0.999], "auto", "logit"),
        ([10, 20], "xy", "log"),
        ([10, 1000], "none", "linear"),
    ],
)
def test_scales(values, log, scale):
    assert scale_of(np.array(values), "x", FigureOptions(log=log)) == scale


def test_swept_keys_are_columns_of_the_summary():
    params = {"env.horizon": [10, 20], "policy.window": [3, 4], "policy.gamma": ["auto", 0.5]}
    results = nsbench.run(
        "static", "sw_ucb,discounted_ucb", params=params, runs=1, compiled=False, n_jobs=1, out="a"
    )
    lines = [line.split(",")[7:] for line in Path("a/summary.csv").read_text().splitlines()]
    assert lines[0] == ["rank", "env.horizon", "policy.window", "policy.gamma"]
    assert [line[1:] for line in lines[1:5]] == [
        ["10", "3", ""],
        ["10", "4", ""],
        ["10", "", "auto"],
        ["10", "", "0.5"],
    ]
    assert list(results.summary["env.horizon"]) == [10] * 4 + [20] * 4


@pytest.mark.slow
def test_the_profile(figures):
    means = pd.DataFrame({"x": [2, 9, 0], "y": [4, 3, 0], "z": [20, 3, 1]})
    assert ratios_to_best(means).to_numpy().tolist() == [[1, 2, 10], [3, 1, 1], [1, 1, np.inf]]
    regrets = {(f"e{i}", p): [mean] for p in means for i, mean in enumerate(means[p])} | {("e0", "w"): [0]}
    assert "leaves out w." in words(write_report([folder("a", regrets)], Path("r")))
    best, _, worst = (line.get_xydata() for line in figures["profile"].axes[0].lines)
    assert best[:-1] == pytest.approx(np.array([[1, 0], [1, 1 / 3], [1, 2 / 3], [2, 1]]))
    assert worst[-1, 1] == pytest.approx(2 / 3)
