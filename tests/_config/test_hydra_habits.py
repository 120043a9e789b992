"""What a Hydra user types without thinking."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import make, stored

import nsbench
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog

PRIMARY = "defaults:\n  - env: abrupt\n  - policy: sw_ucb\n  - _self_\n"
QUICK = "runs=2 compiled=false n_jobs=1 env.horizon=200"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.fixture
def composed(cli):
    def compose(words):
        status, out, err = cli(f"run {words} --cfg job")
        assert status == 0, err
        return yaml.safe_load(out)

    return compose


@pytest.mark.parametrize(
    "flags",
    [
        "--config-path conf --config-name main",
        "-cp conf -cn main.yaml",
        "-cn main",
        "-cd conf -cn main",
        "-cn conf/main",
    ],
)
def test_a_primary_config(composed, flags):
    write(
        "conf/main.yaml",
        "defaults: [env: abrupt, policy: uep]\nruns: 3\nenv: {horizon: 70}\npolicy: {c_w: 5}",
    )
    config = composed(flags)
    assert (config["env"]["abrupt"]["horizon"], config["env"]["abrupt"]["runs"]) == (70, 3)
    assert (list(config["policy"]), config["policy"]["uep"]["c_w"]) == (["uep"], 5)


def test_the_command_line_overrides_a_primary_config_and_keeps_its_settings(composed):
    write("c/config.yaml", f"{PRIMARY}env: {{horizon: 1000}}\npolicy: {{window: 7, alpha: 0.5}}")
    write("c/policy/mine.yaml", "defaults: [discounted_ucb]")
    config = composed("-cp c env=switching policy=mine,moss policy.gamma=0.9")
    assert config["env"]["switching"]["horizon"] == 1000
    assert (config["policy"]["mine"]["alpha"], config["policy"]["mine"]["gamma"]) == (0.5, 0.9)
    assert composed("-cp c policy.window=8")["policy"]["sw_ucb"]["window"] == 8


def test_the_place_of_self_decides_who_wins(composed):
    write("c/config.yaml", "defaults: [_self_, env: abrupt, policy: ucb1]\nenv: {horizon: 70}")
    assert composed("-cp c")["env"]["abrupt"]["horizon"] == 1000


def test_own_groups_variables_missing_choices_and_sweeper_params(composed):
    write("c/size/small.yaml", "rounds: 50")
    write("c/size/large.yaml", "rounds: 90")
    write(
        "c/config.yaml",
        "defaults:\n  - env: ???\n  - policy: sw_ucb\n  - size: small\n"
        "  - override hydra/job_logging: disabled\n"
        "  - _self_\nbase: 2\nout: at_${env.horizon}\nenv:\n  horizon: ${size.rounds}\n"
        "policy:\n  alpha: ${base}\n"
        "hydra:\n  sweeper:\n    params:\n      policy.window: 5,6",
    )
    config = composed("-cp c env=static size=large base=3")
    assert (config["env"]["static"]["horizon"], config["out"]) == (90, "at_90")
    assert {label: settings["alpha"] for label, settings in config["policy"].items()} == {
        "sw_ucb[window=5]": 3,
        "sw_ucb[window=6]": 3,
    }


@pytest.mark.parametrize("primary", ["", "-cp c"])
@pytest.mark.parametrize("sign", ["", "+"])
def test_an_experiment_that_overrides_groups(composed, primary, sign):
    write("c/config.yaml", PRIMARY)
    write(
        "c/experiment/e.yaml",
        "# @package _global_\ndefaults:\n  - override /env: smooth\n  - override /policy: discounted_ucb\n"
        "runs: 4\nenv:\n  horizon: 60\npolicy:\n  gamma: 0.8",
    )
    config = composed(f"-cd c {primary} {sign}experiment=e")
    assert (config["env"]["smooth"]["horizon"], config["env"]["smooth"]["runs"]) == (60, 4)
    assert (config["experiment"], config["policy"]["discounted_ucb"]["gamma"]) == ("e", 0.8)


def test_interpolation_follows_each_cell(composed):
    write(
        "c/policy/mine.yaml", "defaults: [sw_ucb]\nwindow: ${env.horizon}\nalpha: 2\nwindow_scale: ${alpha}"
    )
    config = composed("-cd c env=static env.horizon=30,40 policy=mine policy.alpha=3")["policy"]["mine"]
    assert [(settings["window"], settings["window_scale"]) for settings in config.values()] == [
        (30, 3),
        (40, 3),
    ]
    assert (
        composed("env=obd_abrupt policy=sw_ucb 'policy.window=${env.n_arms}'")["policy"]["sw_ucb"]["window"]
        == 80
    )


def test_a_policy_that_interpolates_the_environments_secrets_is_marked(cli):
    words = f"run env=abrupt policy=ucb1 {QUICK}"
    assert "* told env.noise" in cli(f"{words} 'policy.alpha=${{env.noise}}'")[1]
    assert "told" not in cli(f"{words} 'policy.alpha=${{env.n_arms}}'")[1]


def test_deleting(composed):
    write("p.py", "class P:\n def __init__(s, rate=1): pass\n select = update = None")
    write("c/policy/mine.yaml", "target: p.py:P\nrate: 5")
    assert composed("-cd c env=static policy=mine '~policy.rate'")["policy"]["mine"] == {"rate": 1}
    config = composed(
        "experiment=piecewise '~policy.window' '~runs' '~policy=thompson,exp3s' '~env=piecewise_2'"
    )
    assert (config["policy"]["sw_klucb"]["window"], config["env"]["piecewise_1"]["runs"]) == ("sqrt", 100)
    assert not {"thompson", "exp3s", "piecewise_2"} & {*config["policy"], *config["env"]}


NESTED = """
_target_: nsbench.policies.Composed
memory:
  _target_: nsbench.policies.discounted
  gamma: 0.9
rule:
  _target_: nsbench.policies.ucb
  alpha: 0.5
"""


def test_nested_targets_build_sweep_and_tune(cli):
    write("c/policy/nested.yaml", NESTED)
    assert cli(f"run -cd c env=abrupt policy=nested policy.memory.gamma=0.9,0.99 {QUICK} out=a")[0] == 0
    assert (
        cli(f"run env=abrupt policy=discounted_ucb policy.gamma=0.9,0.99 policy.alpha=0.5 {QUICK} out=b")[0]
        == 0
    )
    assert list(stored("a").policy[1:3]) == ["nested[memory.gamma=0.9]", "nested[memory.gamma=0.99]"]
    assert list(stored("a").regret) == list(stored("b").regret)

    write("c/config.yaml", yaml.safe_dump({"env": "abrupt", "policy": yaml.safe_load(NESTED)}))
    assert cli(f"tune -cp c policy.memory.gamma=0.5,0.99 {QUICK} out=t")[0] == 0
    assert list(stored("t").regret) == list(stored("b").regret)
    assert cli("run -cd t/conf experiment=tuned compiled=false n_jobs=1 out=again")[0] == 0
    assert stored("again").equals(stored("t"))


def test_a_users_objects_nest_in_lists_and_as_partials():
    write(
        "parts.py",
        "class Vote:\n"
        "    def __init__(self, arm, n_arms): self.arm = arm % n_arms\n"
        "class Poll:\n"
        "    def __init__(self, votes, pick, raw: dict):\n"
        "        assert raw == {'_target_': 'kept'}\n"
        "        self.arm = pick(vote.arm for vote in votes)\n"
        "    def select(self, t, rng): return self.arm\n"
        "    def update(self, t, arm, reward): pass\n",
    )
    votes = "[{_target_: parts.Vote, arm: 0}, {_target_: parts.Vote, arm: 2}]"
    pick = "{_target_: builtins.max, _partial_: true}"
    write(
        "c/policy/poll.yaml", f"_target_: parts.Poll\nvotes: {votes}\npick: {pick}\nraw: {{_target_: kept}}"
    )
    env = {"piecewise": {"means": [[0, 1]], "horizon": 10}}
    results = nsbench.run(
        env, "poll", params={"policy.votes.1.arm": [2, 3]}, config_dir="c", runs=1, n_jobs=1
    )
    assert list(results.runs.regret) == [10, 0]


def test_two_parts_can_differ_in_a_parameter_of_one_name():
    parts = "parts: {long: '.memories:discounted', recent: '.memories:discounted', rule: '.rules.ucb:ucb'}"
    policy = make("fdsw_ucb", horizon=10_000, **{"recent.changes": 100, "gamma": "auto"})
    assert (policy.long.gamma, policy.recent.rewards.shape[1]) == (1 - 0.02 / 4, 60)

    write(
        "c/policy/two.yaml",
        f"target: .views:dual_view\n{parts}\n"
        "aggregate: max\nalpha: 1\nclock: round\nchanges: 4\nlong: {gamma: 0.99}",
    )
    for extra, recent in (({}, 1 - 0.02 / 4), ({"recent.gamma": 0.5}, 0.5)):
        grid = build_grid({"env": "static", "policy": {"two": extra}}, Catalog([Path("c")]))
        policy = grid.cells[0].job.policy.builder()(n_arms=2, horizon=10_000)
        assert (policy.long.gamma, policy.recent.gamma) == (0.99, recent)


@pytest.mark.parametrize(
    ("files", "words", "advice"),
    [
        ({"conf/policy/mine.yaml": "a: 1"}, "env=static policy=mine", "add --config-dir conf"),
        ({}, "-cp nowhere", "no config.yaml in nowhere"),
        ({"c/config.yaml": f"{PRIMARY}rnus: 3"}, "-cp c", "Did you mean 'runs'"),
        ({"c/config.yaml": f"{PRIMARY}policy: {{windw: 3}}"}, "-cp c", "Did you mean 'policy.window'"),
        (
            {"c/config.yaml": f"{PRIMARY}policy:\n  window: ???"},
            "-cp c policy=sw_klucb '~policy.widow'",
            "policy.window",
        ),
        ({"c/config.yaml": "defaults: [env: abrubt]"}, "-cp c", "abrubt"),
        (
            {"c/policy/n.yaml": NESTED},
            "-cd c env=static policy=n policy.memory.gama=1",
            "Did you mean 'gamma'",
        ),
        (
            {"c/policy/n.yaml": NESTED},
            "-cd c env=static policy=n policy.memory.gamma=2",
            "policy.memory.gamma must be",
        ),
        (
            {"c/policy/m.yaml": "target: .exponential:gradient_bandit\nstep: ???"},
            "-cd c env=static policy=m",
            "needs a value for policy.step",
        ),
        ({}, "env=static policy=sw_ucb 'policy.window=${env.horizn}'", "cannot resolve policy.window"),
        ({}, "experiment=piecewise '~policy=tompson'", "Did you mean 'thompson'"),
    ],
)
def test_a_slip_is_named(cli, files, words, advice):
    for name, text in files.items():
        write(name, text)
    status, _, err = cli(f"run {words}")
    assert (status, len(err.splitlines())) == (2, 1)
    assert advice in err


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("nsbench re", "report reproduce"),
        ("nsbench run env=ab", "env=abrupt"),
        ("nsbench run policy=ucb1,mo", "policy=ucb1,moss"),
        ("nsbench run -cd c policy=mi", "policy=mine"),
        ("nsbench run cach", "cache= cache_dir="),
        ("nsbench tune policy=sw_ucb policy.win", "policy.window= policy.window_scale="),
        ("nsbench run -cd c policy=mine policy.", "policy.rate="),
        ("nsbench run experiment=piecewise env.hor", "env.horizon="),
        ("nsbench check --ex", "--exact"),
        ("nsbench run policy=nothing policy.", ""),
    ],
)
def test_completion(cli, monkeypatch, line, expected):
    write("c/policy/mine.yaml", "target: never_loaded.py:P\nrate: 1")
    monkeypatch.setenv("COMP_LINE", line)
    assert cli("-sc query=bash") == (0, f"{expected}\n", "")


def test_completion_in_bash():
    script = 'eval "$(nsbench -sc install=bash)"; COMP_LINE="nsbench run env=smo"; COMP_CWORD=2; '
    script += 'hydra_bash_completion; echo "${COMPREPLY[@]}"; complete -p nsbench'
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    reply, registered = subprocess.check_output(["bash", "-c", script], env=env, text=True).splitlines()
    assert (reply, "hydra_bash_completion" in registered) == ("env=smooth", True)
