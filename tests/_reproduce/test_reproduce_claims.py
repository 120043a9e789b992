"""Each claim's test can give every verdict, on made-up runs."""

import numpy as np
import pandas as pd
import pytest

from nsbench._reproduce import piecewise
from nsbench._reproduce.claims import Claim, Estimate, Inequality, bootstrap_intervals, t_intervals
from nsbench._reproduce.fdsw.claims import (
    DRIFTS,
    discounting_is_linear,
    max_wins_on_abrupt,
    min_is_near_the_bottom,
    obd_hides_differences,
    window_beats_ucb1,
)
from nsbench._reproduce.tables import against_reference
from nsbench._reproduce.uep.claims import (
    ABLATIONS,
    component_helps,
    grows_within_bound,
    ranks_first,
    settled_pulls,
    weight_rises_as_d_falls,
)

# The claim holds, holds in reverse, or holds in half the seeds and in reverse in the others.
EFFECTS = {"supported": [1, 1], "not supported": [-1, -1], "undecided": [1, -1]}
SCENARIOS = [f"{data}_{drift}" for data in ("movielens", "obd") for drift in DRIFTS]
FDSW_POLICIES = ["ucb1", "discounted_ucb", "sw_ucb", "fdsw_ucb_min", "fdsw_ucb_mean", "fdsw_ucb_max"]


def runs_of(effects, envs, policies, regret):
    rows = [
        (env, policy, seed, regret(env, policy, effect) + seed / 100)
        for env in envs
        for policy in policies
        for seed, effect in enumerate(effects)
    ]
    return pd.DataFrame(rows, columns=["env", "policy", "seed", "regret"])


def favouring(winner, effects, envs, policies):
    return runs_of(
        effects, envs, policies, lambda env, policy, effect: 100 - 10 * effect * (policy == winner)
    )


def uep_first(effects):
    return ranks_first(favouring("uep", effects, "ab", ["uep", "moss", "ucb1"]))


def diffusion_helps(effects):
    runs = favouring("uep", effects, "ab", ["uep", *ABLATIONS.values()])
    return component_helps(runs, "diffusion model")


def weight_rises(effects):
    envs = {str(d): {"settings": {"d": d}} for d in (1.0, "inf", 0.7)}
    slope = {"0.7": 0.2, "1.0": 0.0, "inf": -0.2}
    traces = runs_of(effects, envs, ["uep"], lambda env, policy, effect: 0.5 + effect * slope[env])
    traces = traces.rename(columns={"regret": "weight"}).assign(
        t=170, played=True, mean=0, forecast=0, estimate=0
    )
    return weight_rises_as_d_falls(settled_pulls(traces, envs))


def within_bound(effects):
    envs = {
        str(horizon): {"name": "smooth", "horizon": horizon, "settings": {"d": 1}, "arm_names": "abcd"}
        for horizon in (1000, 4000)
    }
    # The bound grows by 4^(2/3)·sqrt(ln 16000 / ln 4000) = 2.72.
    runs = runs_of(effects, envs, ["uep"], lambda env, policy, e: 100 if env == "1000" else 272 - 100 * e)
    return grows_within_bound(runs.rename(columns={"regret": "pseudo_regret"}), envs)


def is_linear(effects):
    half = runs_of(effects, SCENARIOS, FDSW_POLICIES, lambda *_: 100)
    end = runs_of(effects, SCENARIOS, FDSW_POLICIES, lambda env, policy, e: 186.6 + 13.4 * e)  # 2^0.9 = 1.866
    return discounting_is_linear(pd.concat([half.assign(t=500), end.assign(t=1000)]))


def window_wins(effects):
    return window_beats_ucb1(favouring("sw_ucb", effects, SCENARIOS, FDSW_POLICIES))


def max_wins(effects):
    return max_wins_on_abrupt(favouring("fdsw_ucb_max", effects, SCENARIOS, FDSW_POLICIES))


def min_near_bottom(effects):
    runs = favouring("fdsw_ucb_min", [-effect for effect in effects], SCENARIOS, FDSW_POLICIES)
    return min_is_near_the_bottom(runs)


def obd_hides(effects):
    def regret(env, policy, effect):
        return 100 - (policy == "sw_ucb") * (30 if env.startswith("obd") else 30 + 20 * effect)

    return obd_hides_differences(runs_of(effects, SCENARIOS, FDSW_POLICIES, regret))


def glr_beats_passive(effects):
    return piecewise.glr_beats_passive(
        favouring("glr_klucb", effects, "ab", ["glr_klucb", *piecewise.PASSIVE])
    )


CLAIMS = [
    uep_first,
    diffusion_helps,
    weight_rises,
    within_bound,
    is_linear,
    window_wins,
    max_wins,
    min_near_bottom,
    obd_hides,
    glr_beats_passive,
]


@pytest.mark.parametrize("verdict", EFFECTS)
@pytest.mark.parametrize("claim", CLAIMS)
def test_the_data_decide(claim, verdict):
    assert claim(EFFECTS[verdict] * 10).verdict == verdict


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("claim", CLAIMS)
def test_a_few_runs_decide_nothing(claim, runs):
    found = claim([1] * runs)
    assert (found.verdict, found.runs) == ("undecided", runs)
    assert "nan" not in found.evidence


def test_growth_is_set_against_the_slope_of_the_bound():
    (inequality,) = within_bound([1] * 6).inequalities
    assert inequality.threshold == pytest.approx(0.7224, abs=1e-4)  # 2/3 + ln(1.08035) / ln 4
    assert inequality.estimate.value == pytest.approx(0.391, abs=1e-3)  # ln 1.72 / ln 4


def test_one_refuted_part_refutes_a_claim_and_one_open_part_leaves_it_open():
    holds, fails, open_ = (Inequality(Estimate("x", 0, *ends)) for ends in [(1, 2), (-2, -1), (-1, 1)])
    assert Claim("", "", "", 9, [holds, open_, fails]).verdict == "not supported"
    assert Claim("", "", "", 9, [holds, open_]).verdict == "undecided"


def test_t_intervals_widen_with_the_number_of_inequalities():
    values = pd.DataFrame({name: [1.0, 2, 3, 4, 5] for name in "abcde"})
    # From a t table, with 4 degrees of freedom: 2.776 at 95% and 4.604 at 99%.
    assert t_intervals(values[["a"]])[0].high == pytest.approx(3 + 2.776 * 0.5**0.5, abs=1e-3)
    assert t_intervals(values)[0].low == pytest.approx(3 - 4.604 * 0.5**0.5, abs=1e-3)


def test_the_bootstrap_of_a_mean_agrees_with_the_normal_interval():
    (found,) = bootstrap_intervals(pd.DataFrame({"x": np.tile([-1.0, 1.0], 200)}), lambda means: means)
    assert (found.value, found.low, found.high) == pytest.approx((0, -1.96 / 20, 1.96 / 20), abs=0.01)


@pytest.mark.parametrize(
    ("effects", "verdict"),
    [([1, 2] * 5, "better"), ([-1, -2] * 5, "worse"), ([1, -1] * 5, "undecided"), ([1], "undecided")],
)
def test_a_variant_is_compared_with_its_reference(effects, verdict):
    table = against_reference("name", "", favouring("new", effects, "a", ["old", "new"]), "old")
    assert table.frame["verdict"].tolist() == ["", verdict]
    assert table.data["difference"][1] == pytest.approx(-10 * np.mean(effects))
