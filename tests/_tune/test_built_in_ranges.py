"""The baselines' search spaces leave out no constant, and hold the values that their authors use."""

import functools

import numpy as np
import pytest
from support import NEED_A_CLOCK, NEED_A_CONTEXT

import nsbench
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.parse.overrides import TEMPLATES
from nsbench._tune.problem import TuningProblem
from nsbench._tune.scales import Categorical
from nsbench._tune.spaces import with_space

NO_BASELINES = (
    "auto",
    "auto_context",
    "foresight",
    "uniform",
    "best_fixed_arm",
    "restart_oracle",
    *TEMPLATES,
)
BASELINES = [name for name in Catalog().files["policy"] if name not in NO_BASELINES]
# A number that is not searched, and the searched one that does its job.
# With None, it only trades time for accuracy.
STAND_INS = {
    "changes": {"window", "gamma", "explore", "hazard"},
    "window_scale": {"window"},
    "c": {"level_scale"},
    "alpha": {"sigma"},
    "delta": {"sigma", "alpha"},
    "sigma": {"alpha"},
    "path_length": {"window", "gamma"},
    "test_every": None,
    "train_every": None,
    "hypotheses": None,
}
OF_OTHER_PREDICTORS = {
    "uep": {"smoothing_rate"},
    "uep_recency": {"smoothing_rate"},
    "uep_smoothing": {"learning_rate", "replay_age"},
}
# Those that are not defaults, nor in an experiment.
AUTHORS = {
    "ar2": {"c1": 0.008},
    "cusum_ucb": {"warm_up": 100, "threshold": 50, "explore": 0.001},
    "discounted_ts": {"gamma": 0.75},
    "eff_raw_ucb": {"growth": 1.1},
    "fdsw_ts": {"gamma": 0.9, "window": 30},
    "m_ucb": {"window": 800, "threshold": 0.2314, "explore": 0.56},
    "master": {"first_order": 0},
    "sw_ucb": {"alpha": 0.71},
}


@functools.cache
def problem(name):
    env = "retail" if name in NEED_A_CLOCK else "linear_slow" if name in NEED_A_CONTEXT else "piecewise_1"
    return TuningProblem(build_grid({"env": env, "policy": name}, Catalog(), with_space).cells)


def numbers(settings):
    return {key: value for key, value in settings.items() if type(value) in (int, float)}


def defaults(name):
    (cell,) = problem(name).cells({}, lambda *_: [0])
    return cell.job.policy.params | cell.job.policy.defaults


def outside(name, settings):
    scales = problem(name).scales
    return {
        key: value
        for key, value in numbers(settings).items()
        if key in scales and not isinstance(scales[key], Categorical)
        # A log scale cannot reach 0, nor a discount's 1, and each ends where the constant has no effect.
        if value and (key, value) != ("gamma", 1) and not scales[key].low <= value <= scales[key].high
    }


@pytest.mark.parametrize("name", BASELINES)
def test_every_constant_is_searched_or_has_a_stand_in(name):
    searched = set(problem(name).scales)
    worked_out = {key for key, value in defaults(name).items() if value in ("auto", "sqrt")}
    left = {*numbers(defaults(name)), *worked_out} - searched - OF_OTHER_PREDICTORS.get(name, set())
    assert searched
    assert left <= STAND_INS.keys()
    assert [key for key in left if STAND_INS[key] and not STAND_INS[key] & searched] == []


@pytest.mark.parametrize("name", BASELINES)
def test_ranges_hold_the_defaults_and_the_authors_values(name):
    assert outside(name, defaults(name)) == outside(name, AUTHORS.get(name, {})) == {}


@pytest.mark.parametrize("experiment", ["piecewise", "literature", "uep_baselines", "fdsw_windows"])
def test_ranges_hold_the_settings_that_reproduce_the_papers(experiment):
    cells = build_grid({"experiment": experiment}, Catalog()).cells
    recipes = [cell.job.policy for cell in cells if cell.job.policy.name in BASELINES]
    found = {recipe.name: outside(recipe.name, recipe.params) for recipe in recipes}
    assert {name: values for name, values in found.items() if values.keys() - {"window"}} == {}


@pytest.mark.parametrize("name", [*BASELINES, "auto"])
def test_a_space_builds_at_its_corners(name):
    scales = problem(name).scales
    for position in (0, 1):
        setting = {key: scale.value(position) for key, scale in scales.items()}
        (built,) = problem(name).cells(setting, lambda *_: [0])
        assert setting.items() <= built.job.policy.params.items()
        assert "changes" not in built.told


def plain(name, n_arms=3, horizon=1000, **params):
    return nsbench.make_policy(name, n_arms, horizon, compiled=False, **params)._state


def test_the_scales_on_fixed_constants_by_hand():
    moss, rng = plain("moss", bonus_scale=0.5), np.random.default_rng(0)
    moss.update(0, 0, 0.2)
    assert moss.rule.score(moss.memory.tally, 0, 0.0, rng) == pytest.approx(
        0.2 + 0.5 * np.log(1000 / 3) ** 0.5
    )
    for name in ("exp3s", "rexp3"):
        assert plain(name, explore=0.1, rate_scale=3).rate == pytest.approx(0.3)
    assert plain("bob", chooser_scale=4).chooser.rate == pytest.approx(4 * plain("bob").chooser.explore)

    # After a 1, Beta(2, 2) gives another 1 a chance of 3/5, and a fresh block gives it 1/2.
    ptw = plain("active_ptw", depth=1, beta_prior=2, cut_scale=6)  # Odds of 3 on a cut.
    assert [ptw.learn(0, True), ptw.learn(0, True)] == pytest.approx([0.5, 0.25 * 0.6 + 0.75 * 0.5])
    sampler = plain("changepoint_ts", hazard=0.5, hypotheses=3, beta_prior=2)
    sampler.select(0, rng)
    for t in range(2):
        sampler.update(t, 0, 1.0)
    assert sorted(sampler.weights[0]) == pytest.approx([0.5 * 0.5 / 1.1, 0.5 * 0.6 / 1.1, 0.5])


@pytest.mark.parametrize("name", ["thompson", "changepoint_ts", "active_ptw"])
def test_sharpness_counts_each_reward_that_many_times(name):
    """Beta(1, 4) beats Beta(4, 1) once in 70 draws, where Beta(1, 2) beats Beta(2, 1) once in 6."""
    steady = {"changepoint_ts": {"hazard": 1e-9}, "active_ptw": {"cut_scale": 1e-9, "beta_prior": 1}}
    policy, rng = plain(name, 2, sharpness=3, **steady.get(name, {})), np.random.default_rng(0)
    policy.select(0, rng)
    for arm in range(2):
        policy.update(arm, arm, float(arm))
    assert np.mean([policy.select(2, rng) == 0 for _ in range(4000)]) == pytest.approx(1 / 70, abs=0.006)


@pytest.mark.parametrize(("floor_scale", "pulls"), [(1, 2), (5, 10)])
def test_a_bad_arm_gets_the_floor_of_pulls(floor_scale, pulls):
    """(ln 1000)^(1/3) is 1.9."""
    policy, rng = plain("sw_lb_sda", 2, window=1000, floor_scale=floor_scale), np.random.default_rng(0)
    for t in range(100):
        arm = policy.select(t, rng)
        policy.update(t, arm, float(arm))
    assert policy.memory.tally.pulls[0] == pulls
