"""`tune trials=N`, on a policy whose regret is a known function of its parameters."""

import logging
import math
from pathlib import Path

import numpy as np
import optuna
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import stored

import nsbench
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._tune import confirmation, search
from nsbench._tune.confirmation import confirm, ratio_and_bound
from nsbench._tune.problem import SettingRuns, TuningProblem
from nsbench._tune.scales import NumericRange
from nsbench._tune.spaces import with_space
from nsbench._tune.trials import run_trials

# Its regret is the number of rounds on arm 0: 1 + |x − 30|, and at most the horizon.
POLICY = """
class Dial:
    def __init__(self, n_arms, horizon, x=80.0, n=3, fails_above=1e9):
        self.bad, self.fails = 1 + abs(x - 30), x > fails_above
    def select(self, t, rng):
        assert not self.fails, "too high"
        return int(t >= self.bad)
    def update(self, t, arm, reward): pass

class Needy(Dial):
    def __init__(self, n_arms, horizon, x: int):
        super().__init__(n_arms, horizon, x)
"""
TUNE = (
    "tune -cd conf env=piecewise env.means=[[0,1]] env.horizon=100 runs=2 compiled=false n_jobs=1 "
    "curve_points=1 out=t"
)


@pytest.fixture(autouse=True)
def _users_files(_in_an_empty_folder, blank_figures):
    Path("conf/policy").mkdir(parents=True)
    Path("dial.py").write_text(POLICY)
    declare("dial", "target: dial.py:Dial\n_search_:\n  x: interval(0,${env.horizon})")


@pytest.fixture
def cli(cli, monkeypatch):
    """The dial has no noise, so a few seeds confirm as much as many."""
    monkeypatch.setattr(confirmation, "_LEAST_FURTHER_SEEDS", 4)
    return cli


def declare(name, text):
    Path(f"conf/policy/{name}.yaml").write_text(text)


def tried(name="dial"):
    return [cell["settings"] for cell in nsbench.load("t/tuning").manifest["cells"] if cell["name"] == name]


def picked(name="dial"):
    return yaml.safe_load(Path(f"t/conf/policy/{name}_tuned.yaml").read_text())


def test_each_policy_gets_the_budget_on_tuning_seeds_and_the_pick_runs(cli):
    status, out, err = cli(f"{TUNE} policy=dial,sw_ucb,uniform trials=14")
    assert status == 0, err
    assert len(tried()) == len(tried("sw_ucb")) == 14
    assert all(type(trial["window"]) is int and 5 <= trial["window"] <= 100 for trial in tried("sw_ucb"))
    assert (set(stored("t/tuning").seed), set(stored("t").seed)) == ({1000, 1001}, {0, 1})
    regrets = stored("t").groupby("policy").regret.mean()
    assert abs(picked()["x"] - 30) < 5
    assert (regrets["dial"], regrets["dial_tuned"]) == (51, math.ceil(1 + abs(picked()["x"] - 30)))
    assert f"dial[x={picked()['x']:g}]" in out
    assert "uniform has no parameter to tune" in err
    assert "dial on piecewise" not in err
    assert cli("run -cd conf -cd t/conf experiment=tuned compiled=false n_jobs=1 out=again")[0] == 0
    assert stored("again").equals(stored("t"))


@pytest.mark.slow
def test_a_search_resumes_and_is_the_same_for_any_workers_and_company(cli, monkeypatch):
    real = search.final_regrets

    def interrupted(cells, options, purpose):
        if "to 8" in purpose:
            raise KeyboardInterrupt
        return real(cells, options, purpose)

    with monkeypatch.context() as patch:
        patch.setattr(search, "final_regrets", interrupted)
        assert cli(f"{TUNE} policy=dial trials=8")[0] == 130
    status, _, err = cli(f"{TUNE} policy=dial trials=8")
    assert (status, "trials to 4 of 8, 8 runs: 8 cached" in err) == (0, True)
    first = tried(), picked()
    assert cli(f"{TUNE} policy=ucb1,dial trials=8 n_jobs=2 cache=false overwrite=true")[0] == 0
    assert (tried(), picked()) == first


@pytest.mark.slow
def test_a_folder_takes_its_own_search_again_and_no_other(cli):
    assert cli(f"{TUNE} policy=dial trials=4")[0] == 0
    before = picked()
    Path("dial.py").write_text(POLICY.replace("x - 30", "x - 55"))
    assert cli(f"{TUNE} policy=dial trials=4")[0] == 0
    assert picked() != before
    for other in ("trials=5", "trials=4 policy.x=interval(1,2)", "trials=4 --per-env", "policy.x=1,2"):
        status, _, err = cli(f"{TUNE} policy=dial {other}")
        assert (status, "holds other results" in err, "to compute" in err) == (2, True, False)


@pytest.mark.parametrize(("trials", "warning"), [(4, "is the lowest that was tried"), (16, "lower edge")])
def test_a_setting_that_is_kept_warns_of_its_edge(cli, trials, warning):
    status, _, err = cli(f"{TUNE} policy=dial policy.x=tag(log,interval(40,70)) trials={trials}")
    assert (status, warning in err, "x" in picked()) == (0, True, True)
    assert all(40 < trial["x"] < 70 for trial in tried())


def test_a_poor_range_keeps_the_default_and_warns_of_no_edge(cli):
    status, out, err = cli(f"{TUNE} policy=dial policy.x=tag(log,interval(85,120)) trials=16")
    assert (status, "the defaults are kept" in out, "x" in picked()) == (0, True, False)
    assert "warning" not in err


@pytest.mark.parametrize(
    ("space", "budget", "expected"),
    [
        ({"x": "interval(0,100.0)"}, 60, 60),
        ({"n": "interval(1,40)"}, 30, 30),
        ({"n": "tag(log,interval(1,12))"}, 30, 12),
        ({"n": [1, 2], "x": [1, 2, 3]}, 30, 6),
    ],
)
def test_no_trial_repeats_a_setting(space, budget, expected):
    policy = {"custom": {"target": "dial.py:Dial", "_search_": space}}
    (cell,) = build_grid({"env": "static", "policy": policy}, Catalog(), with_space).cells

    def distance(cells, purpose):  # A sharp minimum, on which the sampler closes in.
        return [np.array([1.0 + abs(sum(cell.policy_variant.swept.values()) - 5)]) for cell in cells]

    (trials,) = run_trials([TuningProblem([cell])], budget, lambda *_: [0], distance)
    assert len(trials) == len({repr(trial.runs.setting) for trial in trials}) == expected


@pytest.mark.slow
def test_each_environment_can_have_its_own_range_and_setting(cli):
    assert cli(f"{TUNE} policy=dial env.horizon=20,100 trials=4 --per-env")[0] == 0
    cells = nsbench.load("t/tuning").manifest["cells"]
    highest = [max(c["settings"]["x"] for c in cells if str(h) in c["env"]) for h in (20, 100)]
    assert highest[0] < 20 < highest[1]
    experiment = yaml.safe_load(Path("t/conf/experiment/tuned.yaml").read_text())
    assert [len(entry["dial"].get("only", ())) for entry in experiment["policy"]] == [0, 1, 1]


@pytest.mark.slow
def test_a_space_is_inherited_and_a_set_parameter_stays(cli):
    declare("child", "defaults: [dial, _self_]\n_search_: {n: [1, 2]}")
    assert cli(f"{TUNE} policy=child trials=4")[0] == 0
    assert (len({trial["x"] for trial in tried("child")}), {t["n"] for t in tried("child")}) == (4, {1, 2})
    assert cli(f"{TUNE} policy=child trials=4 policy.x=7 overwrite=true")[0] == 0
    assert {trial["x"] for trial in tried("child")} == {7}


@pytest.mark.slow
def test_whole_numbers_listed_values_and_no_default(cli):
    assert cli(f"{TUNE} policy=dial policy.n=interval(1,50) policy.x=29,70 trials=4")[0] == 0
    assert ({type(t["n"]) for t in tried()}, {t["x"] for t in tried()}, picked()["x"]) == (
        {int},
        {29, 70},
        29,
    )
    needy = "policy=custom policy.target=dial.py:Needy policy.x=interval(29,31) overwrite=true"
    assert cli(f"{TUNE} {needy} trials=8")[0] == 0
    assert (picked("custom")["x"], set(stored("t").policy)) == (30, {"custom_tuned"})


@pytest.mark.slow
def test_failed_trials_lose_and_are_counted(cli):
    status, _, err = cli(f"{TUNE} policy=dial policy.fails_above=85 trials=8")
    assert (status, f"{8 - len(tried())} of 8 trials failed" in err, picked()["x"] <= 85) == (0, True, True)
    status, _, err = cli(f"{TUNE} policy=dial policy.fails_above=-1 trials=2 out=u")
    assert (status, "no setting of dial ran" in err) == (1, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "policy=custom policy.target=dial.py:Dial trials=5",
            "no search space. Give a range, as in 'policy.x=",
        ),
        ("policy=dial policy.x=1 trials=5", "nothing left to tune"),
        ("policy=dial", "Add trials=60"),
        ("policy=dial trials=0", "trials must be"),
        ("policy=dial trials=5,6", "trials must be"),
        ("policy=dial policy.x=interval(5,1)", "lower end first"),
        ("policy=dial policy.x=interval(a,1)", "an end is a finite number"),
        ("policy=dial policy.x=interval(1,${env.sigma})", "an end is a finite number"),
        ("policy=dial policy.x=tag(log,interval(0,1))", "above 0"),
        ("policy=dial policy.x=tag(logit,interval(0.5,1))", "between 0 and 1"),
        ("policy=dial policy.x=tag(lg,interval(1,2))", "log or logit"),
        ("policy=dial policy.y=interval(1,2)", "unknown parameter"),
        ("policy=dial env.sigma=interval(1,2)", "only a policy's parameter"),
        ("policy=sw_ucb policy.window=interval(1.2,1.8)", "no whole number"),
        ("policy=discounted_ucb policy.gamma=interval(0.5,2)", "cannot search gamma"),
        ("policy=misspelt trials=5", "Did you mean 'alpha'"),
        ("policy=single trials=5", "must be a range"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, words, message):
    declare("misspelt", "defaults: [ucb1, _self_]\n_search_:\n  alpah: interval(0,1)")
    declare("single", "defaults: [ucb1, _self_]\n_search_:\n  alpha: 0.5")
    status, _, err = cli(f"{TUNE} {words}")
    assert (status, Path("t").exists()) == (2, False)
    assert message in err


@pytest.mark.parametrize("word", ["policy.window=tag(log,interval(5,50))", "trials=5"])
def test_run_points_to_tune(cli, word):
    status, _, err = cli(f"run env=static policy=sw_ucb {word}")
    assert (status, "nsbench tune" in err) == (2, True)


def test_the_luckiest_of_equal_settings_seldom_replaces_the_default():
    (cell,) = build_grid({"env": "static", "policy": "ucb1", "runs": 8}, Catalog(), with_space).cells
    problems, rng, seen = [TuningProblem([cell]) for _ in range(40)], np.random.default_rng(0), []

    def noise(cells, purpose):
        seen.append({seed for cell in cells for seed in cell.seeds})
        return [rng.lognormal(3, 0.5, len(cell.seeds)) for cell in cells]

    searches = run_trials(problems, 4, lambda *_: range(1000, 1008), noise)
    verdicts = confirm(problems, searches, 1000, noise)
    assert sum(verdict.ratio < 1 for verdict in verdicts) > 20  # Without a margin, most would.
    assert sum(bool(verdict.setting) for verdict in verdicts) <= 4
    assert seen[-1] == set(range(1008, 1048))


def test_a_search_is_quiet_and_leaves_optunas_verbosity_as_it_was(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("optuna"), "propagate", True)
    caplog.set_level(logging.INFO, "optuna")
    (cell,) = build_grid({"env": "static", "policy": "ucb1"}, Catalog(), with_space).cells
    run_trials([TuningProblem([cell])], 2, lambda *_: [0], lambda cells, _: [np.ones(1)] * len(cells))
    assert optuna.logging.get_verbosity() == logging.INFO
    assert not caplog.records


def test_the_bound_by_hand():
    # Relative differences of −0.5, 0 and 0.5 have a standard error of 0.5 / √3, and t(2) at 5% is 2.92.
    rival, defaults = (SettingRuns({}, [], [np.array(runs)]) for runs in ([1.0, 2, 3], [4.0, 4, 4]))
    expected = pytest.approx((0.5, 0.5 * math.exp(2.92 * 0.5 / math.sqrt(3))), rel=1e-4)
    assert ratio_and_bound(rival, defaults, 0.05) == expected
    twice = (played._replace(regrets=played.regrets * 2) for played in (rival, defaults))
    assert ratio_and_bound(*twice, 0.05) == expected  # The same noise again is no more evidence.


@pytest.mark.parametrize(
    ("span", "middle"),
    [
        (NumericRange(1, 100, "log", False), 10),
        (NumericRange(0.1, 0.9, "logit", False), 0.5),
        (NumericRange(2, 8, "linear", True), 5),
    ],
)
def test_the_middle_of_a_scale(span, middle):
    assert span.value(0.5) == middle


@given(
    st.floats(1e-6, 0.9),
    st.floats(1e-3, 0.9),
    st.sampled_from(["linear", "log", "logit"]),
    st.floats(1e-6, 0.999),
)
def test_a_rounded_value_is_inside_and_near_its_position(low, share, scale, position):
    span = NumericRange(low, low + share * (1 - low), scale, False)
    value = span.value(position)
    assert span.low < value < span.high
    assert span.exact(position - 0.01) < value < span.exact(position + 0.01)
