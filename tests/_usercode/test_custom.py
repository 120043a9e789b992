"""Users' own policies and environments."""

from pathlib import Path

import numpy as np
import pytest
from support import cell, play, stored

import nsbench
from nsbench._engine.simulate import simulate

FIXED = """
from helper import SHIFT

class Fixed:
    def __init__(self, n_arms, horizon, arm=0):
        self.arm = arm + SHIFT

    def select(self, t, rng):
        return self.arm

    def update(self, t, arm, reward):
        pass
"""
COMPILED = """
from typing import NamedTuple
import numpy as np

def ratio(a, b):
    return a / b

class Greedy(NamedTuple):
    sums: np.ndarray
    pulls: np.ndarray
    slip: int

    def add(self, arm):
        self.pulls[arm + self.slip] += 1

    def select(self, round_, generator):
        return np.argmax(ratio(self.sums, self.pulls) + 0.1 * generator.random(len(self.sums)))

    def update(self, t, arm, reward):
        self.sums[arm] += reward
        self.add(arm)

def greedy(n_arms, horizon, slip=0):
    return Greedy(np.ones(n_arms), np.ones(n_arms), slip)
"""
TWO_ARMS = "run env=piecewise env.means=[[0.25,0.75]] env.horizon=100 runs=2"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.slow
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("target", ["fixed.py:Fixed", "fixed:Fixed"])
def test_a_class_runs_in_sweeps_and_an_edit_to_its_helper_is_noticed(cli, n_jobs, target):
    write("fixed.py", FIXED)
    words = f"{TWO_ARMS} policy=custom,uniform policy.target={target} n_jobs={n_jobs}"
    write("helper.py", "SHIFT = 0")
    assert cli(f"{words} policy.arm=0,1 out=a")[0] == 0
    assert stored("a").groupby("policy").regret.mean()[:2].to_dict() == {
        "custom[arm=0]": 50,
        "custom[arm=1]": 0,
    }
    write("helper.py", "SHIFT = 1")  # The same size, within the same second: a .pyc would not notice.
    assert "2 cached" in cli(f"{words} policy.arm=0 out=b")[2]
    assert list(stored("b").regret[:2]) == [0, 0]


def test_names_in_a_config_dir(cli):
    write("my conf/policy/fixed.py", FIXED)
    write("my conf/policy/helper.py", "SHIFT = 0")
    write(
        "my conf/policy/second.yaml", "description: Always arm 1\ntarget: fixed.py:Fixed\narm: 1\nlabel: =1+1"
    )
    write("my conf/policy/wide.yaml", "defaults: [sw_ucb]\nwindow: 7")
    write(
        "my conf/env/flip.yaml",
        "defaults: [piecewise]\nhorizon: 10\nmeans: [[0, 1], [1, 0]]\nchange_points: [7]",
    )
    assert "Always arm 1" in cli("list --config-dir 'my conf'")[1]
    assert cli("run env=flip --config-dir 'my conf' policy=second,wide runs=1 n_jobs=1 out=o")[0] == 0
    assert Path("o/runs.csv").read_text().splitlines()[1].startswith("flip,'=1+1,0,3.0")
    assert nsbench.load("o").runs.policy[0] == "=1+1"
    assert nsbench.load("o").manifest["cells"][1]["settings"]["window"] == 7


def test_a_users_file_keeps_a_name_that_a_later_release_took(caplog):
    def arms(env, **options):
        results = nsbench.run(
            env={env: {"horizon": 5}}, policy="uniform", runs=1, compiled=False, n_jobs=1, **options
        )
        return len(results.manifest["envs"][env]["arm_names"])

    write("c/env/retail.yaml", "defaults: [piecewise, _self_]\nmeans: [[0.1, 0.2]]")
    write("c/env/shop.yaml", "defaults: [retail, _self_]")
    assert [arms("retail"), arms("retail", config_dir="c"), arms("shop", config_dir="c"), arms("retail")] == [
        12,
        2,
        2,
        12,
    ]
    assert "To use the built-in one of that name" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("ucb1", "alpha: 1", "is taken"),
        ("mine", "a: [", "mine.yaml"),
        ("mine", "defaults: [nothing]", "mine.yaml"),
        ("mine", "defaults: [sw_ucb]\nwindw: 3", "Did you mean 'window'"),
        ("mine", "target: missing.py:X", "no such file"),
    ],
)
def test_a_bad_config_is_named(cli, name, text, advice):
    write(f"c/policy/{name}.yaml", text)
    status, _, err = cli(f"run env=static policy={name} --config-dir c")
    assert status == 2
    assert advice in err


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("class Fixed(:", "SyntaxError"),
        ("import not_installed", "not_installed"),
        ("class Fixes: pass", "Did you mean 'Fixes'"),
        ("class Fixed: pass", "select(t, rng)"),
        ("def Fixed(n_arms, horizon, needed): pass", "policy.needed"),
    ],
)
def test_a_bad_file_exits_2(cli, source, advice):
    write("fixed.py", source)
    status, _, err = cli(f"{TWO_ARMS} policy=custom policy.target=fixed.py:Fixed")
    assert status == 2
    assert advice in err


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("-1", "invalid arm -1"),
        ("1.0", "invalid arm 1.0"),
        ("None", "invalid arm None"),
        ("1 / 0", "fixed.py, line 9"),
    ],
)
def test_a_failing_run_is_reported_and_the_others_are_kept(cli, bad, message):
    write("helper.py", "SHIFT = 0")
    write(
        "fixed.py", FIXED.replace("return self.arm", f"return {bad} if t == 17 and rng.random() < 0.5 else 0")
    )
    words = f"{TWO_ARMS} runs=8 policy=custom,uniform policy.target=fixed.py:Fixed n_jobs=1 out=o"
    status, out, err = cli(words)
    failed = [failure["seed"] for failure in nsbench.load("o").manifest["failures"]]
    assert (status, len(stored("o"))) == (1, 16 - len(failed))
    assert 0 < len(failed) < 8
    assert f"custom on piecewise, seed {failed[0]}, round 17" in err
    assert message in err
    assert "uniform" in out
    assert f"{len(failed)} to compute" in cli(words)[2]  # Failures are never cached.


def test_a_named_tuple_is_compiled_with_bounds_checks(cli):
    write("greedy.py", COMPILED)
    nsbench.check_policy("greedy.py:greedy")
    status, _, err = cli(f"{TWO_ARMS} policy=custom policy.target=greedy.py:greedy policy.slip=50 n_jobs=1")
    assert status == 1
    assert "round 0: IndexError: index is out of bounds" in err  # Numba's wording, not NumPy's.


def test_classes_from_a_notebook_run_on_workers_and_a_redefinition_is_noticed():
    class Ramp:
        arm_names = ("flat", "ramp")
        reward_range = (0, 10)

        def __init__(self, horizon, top=10):
            self.slope = top / horizon

        def means(self, t):
            return [5, self.slope * t]

        def rewards(self, t, rng):
            return self.means(t)

    def policy_playing(choice):
        class Mine:
            def __init__(self, n_arms, horizon, **params):
                assert params == {"anything": 1}

            def select(self, t, rng):
                return np.int64(choice)

            def update(self, t, arm, reward):
                assert reward == pytest.approx(t / 10 if arm else 0.5)

        return Mine

    params = {"env.horizon": 10, "policy.anything": 1}
    results = [nsbench.run(Ramp, policy_playing(arm), params=params, runs=2, n_jobs=2) for arm in (0, 1)]
    assert [list(found.runs.regret) for found in results] == [[10, 10], [15, 15]]
    assert results[0].runs.loc[0, ["env", "policy"]].tolist() == ["Ramp", "Mine"]
    assert results[0].manifest["envs"]["Ramp"]["arm_names"] == ["flat", "ramp"]


def test_a_global_that_a_class_reads_is_followed_and_the_class_is_left_alone():
    notebook = {"__name__": "notebook", "SHIFT": 0}
    exec(FIXED.replace("from helper import SHIFT", ""), notebook)
    original, env = notebook["Fixed"].__init__, {"piecewise": {"means": [[0, 1]], "horizon": 10}}
    for shift, regret in ((0, 10), (1, 0), (0, 10)):
        notebook["SHIFT"] = shift
        assert nsbench.run(env, notebook["Fixed"], runs=1, n_jobs=1).runs.regret[0] == regret
    assert notebook["Fixed"].__init__ is original


def test_reset_draws_a_problem_for_each_seed():
    class Drawn:
        def reset(self, rng):
            self.values = rng.random(2)

        def means(self, t):
            return self.values

    first, again = (play({Drawn: {"horizon": 1}}, "ucb1", seeds)["totals"][:, 0] for seeds in (range(9), [8]))
    assert len(set(first)) > 2
    assert again[0] == first[8]


def test_a_typo_in_only_is_refused(cli):
    write("c/experiment/e.yaml", "env: abrupt,static\npolicy: [moss, ucb1: {only: [abrubt]}]")
    assert "Did you mean 'abrupt'" in cli("run --config-dir c experiment=e")[2]


def test_runs_do_not_share_a_list_parameter():
    class Pops:
        def __init__(self, n_arms, horizon, arms: list):
            self.arm = arms.pop()

        def select(self, t, rng):
            return self.arm

        def update(self, t, arm, reward):
            pass

    job = cell({"piecewise": {"means": [[0, 1]], "horizon": 10}}, {Pops: {"arms": [0, 0, 1]}}).job
    assert simulate(job, [0, 1, 2]).arrays["totals"][:, 0].tolist() == [0, 0, 0]


def test_cache_false_replaces_what_the_cache_held(cli):
    write("helper.py", "SHIFT = 0")
    write("fixed.py", FIXED.replace("arm + SHIFT", "int(open('arm.txt').read())"))
    words = f"{TWO_ARMS} policy=custom policy.target=fixed.py:Fixed n_jobs=1"
    write("arm.txt", "0")
    cli(f"{words} runs=3")
    write("arm.txt", "1")
    cli(f"{words} runs=1 cache=false")
    cli(f"{words} runs=3 out=o")
    assert list(stored("o").regret) == [0, 0, 0]


def test_whole_results_survive_another_file_and_a_broken_edit(cli):
    write("helper.py", "SHIFT = 0")
    write("a.py", FIXED)
    write("b.py", FIXED)
    words = f"{TWO_ARMS} policy=custom,uniform n_jobs=1 out=o policy.target="
    assert [cli(f"{words}{name}.py:Fixed")[0] for name in "ab"] == [0, 2]
    write("helper.py", "SHIFT = 9")
    assert cli(f"{words}a.py:Fixed")[0] == 1
    assert len(stored("o")) == 4


def test_a_predictor_can_be_plugged_into_uep():
    write(
        "p.py",
        "class Half:\n    def __init__(self, n_arms, window=8): self.window = window\n"
        "    def observe(self, arm, reward): pass\n"
        "    def forecast(self, arm): return 1 / self.window, 1.0\n",
    )
    results = nsbench.run("static", {"uep": {"predictor": "p.py:Half"}}, runs=1, trace=True, n_jobs=1)
    assert set(results.traces.forecast) == {0.125}


def test_the_cache_follows_a_files_content_and_not_its_name(cli):
    words = "run env=table policy=best_fixed_arm runs=1 n_jobs=1 env.path="
    write("a.csv", "x,y\n1,0\n1,0\n0,1\n")
    write("b (é).csv", "x,y\n1,0\n1,0\n0,1\n")
    cli(f"{words}a.csv out=first")
    assert "1 cached" in cli(f"{words}'b (é).csv'")[2]
    write("a.csv", "x,y\n1,0\n1,0\n0,0.5\n")
    cli(f"{words}a.csv out=second")
    assert (stored("first").regret[0], stored("second").regret[0]) == (1, 0.5)
