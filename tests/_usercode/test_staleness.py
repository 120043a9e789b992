"""A result follows all of the user's code, repeats for a seed, and records every setting."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import NSBENCH, cell, play, stored

import nsbench
from nsbench._config.catalog import Catalog
from nsbench._config.parse.overrides import parse_overrides
from nsbench._report.analysis.merged_results import MergedResults

POLICY = """{top}
class P:
    def __init__(self, n_arms, horizon, rate=0.5, pair=(1, 2), squash=abs):
        {init}

    def select(self, t, rng):
        return {select}

    def update(self, t, arm, reward):
        pass
"""
TWO_ARMS = {"piecewise": {"means": [[0, 1]], "horizon": 10}}
RUN = "run env=piecewise env.means=[[0,1]] env.horizon=10 runs=1 policy=custom policy.target=p.py:P n_jobs=1"


def source(top="", init="pass", select="0"):
    return POLICY.format(top=top, init=init, select=select)


@pytest.fixture
def helper(monkeypatch, request):
    """Writes lib/NAME.py, under a name that no other test has imported."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    name = f"helper_{abs(hash(request.node.name))}"
    Path("lib").mkdir()
    Path("lib", f"{name}_arm.py").touch()
    Path("lib", f"{name}.py").write_text(f"from {name}_arm import ARM")
    return name, lambda arm: Path("lib", f"{name}_arm.py").write_text(f"ARM = {arm}")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("on_path", "top", "init"),
    [
        (True, "from NAME import ARM", "self.arm = ARM"),
        (True, "", "import NAME; self.arm = NAME.ARM"),
        (False, "import sys; sys.path.insert(0, 'lib'); from NAME import ARM", "self.arm = ARM"),
        (
            False,
            "import sys; sys.path.insert(0, 'lib'); from NAME import ARM; del sys.path[0]",
            "self.arm = ARM",
        ),
        (False, "import sys", "sys.path.append('lib'); import NAME; self.arm = NAME.ARM"),
        (True, "import importlib", "self.arm = importlib.import_module(''.join(['NAME'])).ARM"),
    ],
)
def test_an_edit_to_a_helper_elsewhere_is_noticed(cli, helper, on_path, top, init):
    name, set_arm = helper
    sys.path += [str(Path("lib").absolute())] * on_path
    Path("p.py").write_text(source(top, init, "self.arm").replace("NAME", name))
    for arm, regret in ((0, 10), (1, 0)):
        set_arm(arm)
        assert cli(f"{RUN} out=o")[0] == 0
        assert stored("o").regret[0] == regret
    assert "1 cached" in cli(RUN)[2]


def test_a_helper_of_a_notebooks_class_is_noticed(helper):
    name, set_arm = helper
    sys.path.append(str(Path("lib").absolute()))
    notebook = {"__name__": "notebook"}
    exec(source(init=f"import {name}; self.arm = {name}.ARM", select="self.arm"), notebook)
    for arm, regret in ((0, 10), (1, 0)):
        set_arm(arm)
        assert nsbench.run(TWO_ARMS, notebook["P"], runs=1, n_jobs=1).runs.regret[0] == regret


def test_a_package_that_pip_put_on_the_path_is_not_shipped(helper):
    name, _ = helper
    sys.path.append(str(Path("lib").absolute()))
    Path("lib/installed_here.py").touch()
    Path("lib/installed_here-1.dist-info").mkdir()
    Path("lib/installed_here-1.dist-info/RECORD").write_text("installed_here.py,,\n")
    Path("p.py").write_text(source(f"import installed_here, {name}_arm"))
    shipped = cell("static", {"custom": {"target": "p.py:P"}}).job.policy.parts["target"].shipped
    assert {source.path.stem for source in shipped.values()} == {"p", f"{name}_arm"}


COMPILED = """
import random
from typing import NamedTuple
import numpy as np

class Compiled(NamedTuple):
    unused: int

    def select(self, t, rng):
        return {}

    def update(self, t, arm, reward):
        pass

def P(n_arms, horizon):
    return Compiled(0)
"""


@pytest.mark.parametrize(
    "text",
    [
        source("import random", select="random.randrange(2)"),
        source(
            "import numpy as np\nFLIP = np.random.randint(2, size=99)",
            select="np.random.randint(2) ^ FLIP[t]",
        ),
        source(init="import torch; self.draw = torch.rand", select="int(2 * self.draw(1))"),
        COMPILED.format("np.random.randint(0, 2) ^ random.randrange(2)"),
    ],
    ids=["python", "numpy", "torch", "numba"],
)
def test_global_generators_follow_the_seed(text):
    env, policy = {"piecewise": {"means": [[0, 1]], "horizon": 99}}, {"custom": {"target": "p.py:P"}}
    Path("p.py").write_text(text)
    states = random.getstate(), np.random.get_state()[1].tolist()
    together = play(env, policy, [0, 1])["arm"]
    assert (random.getstate(), np.random.get_state()[1].tolist()) == states
    random.random(), np.random.random()
    Path("p.py").write_text(f"{text}\n# Imported afresh.")
    assert together[1].tolist() == play(env, policy, [1])["arm"][0].tolist() != together[0].tolist()


def test_an_environment_on_the_global_generator_gives_every_policy_the_same_draws():
    class Noise:
        def means(self, t):
            return [0.5] * 2000  # So many arms that the run takes several blocks.

        def rewards(self, t, rng):
            return [np.random.random()] * 2000

    Path("p.py").write_text(source("import numpy as np", select="np.random.randint(2)"))
    policies = ["uniform", {"custom": {"target": "p.py:P"}}]
    first, second = (play({Noise: {"horizon": 40}}, p, [0, 1])["totals"][:, 2] for p in policies)
    assert first[0] == second[0] != second[1] == first[1]


@pytest.mark.parametrize(
    ("choice", "found"),
    [
        ("1.7 if t == 3 else 0", "round 3: select returned the invalid arm 1.7"),
        ("t > 3", "invalid arm False"),
    ],
)
def test_a_compiled_choice_that_is_no_integer_is_an_invalid_arm(cli, choice, found):
    Path("p.py").write_text(COMPILED.format(choice))
    status, _, err = cli(RUN)
    assert status == 1
    assert found in err


def test_the_defaults_of_a_users_class_are_recorded(cli):
    Path("p.py").write_text(source())
    expected = {"rate": 0.5, "pair": [1, 2], "squash": "abs"}
    assert yaml.safe_load(cli(f"{RUN} --cfg")[1])["policy"]["custom"] == expected
    cli(f"{RUN} out=a")
    assert nsbench.load("a").manifest["cells"][0]["settings"].items() >= expected.items()
    cli(f"{RUN} policy.rate=0.5 runs=2 out=b")
    (only_cell,) = MergedResults([Path("a"), Path("b")]).cells.values()
    assert only_cell["settings"]["rate"] == 0.5


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("sort(range(100,155,20),reverse=true)", [140, 120, 100]),
        ("sort(sweep=range(10,0,-3))", [1, 4, 7, 10]),
        ("sort(range(0.1,0.45,0.1),reverse=true)", [0.4, 0.3, 0.2, 0.1]),
        ("sort(3,1,2)", [1, 2, 3]),
    ],
)
def test_sorting_keeps_a_sweeps_values(text, values):
    assert parse_overrides([f"policy.x={text}"], Catalog())["policy.x"].values == values


@pytest.mark.parametrize(
    ("text", "status", "found"),
    [
        ('defaults: [piecewise]\nhorizon: "3000"\nmeans: [["0.5", 1]]', 0, "horizon: 3000"),
        ('defaults: [piecewise]\nhorizon: "3,000"', 2, "not the text '3,000'"),
        ("", 2, "mine.yaml is empty"),
        ("# To do\n", 2, "mine.yaml is empty"),
    ],
)
def test_yaml_as_people_type_it(cli, text, status, found):
    Path("c/env").mkdir(parents=True)
    Path("c/env/mine.yaml").write_text(text)
    done = cli("run --config-dir c env=mine policy=ucb1 --cfg")
    assert done[0] == status
    assert found in done[1] + done[2]


@pytest.mark.slow
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(("regret", "status"), [(1, 0), (9, 1)])
def test_a_closed_pipe_does_not_change_the_status(monkeypatch, unbuffered, regret, status):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    Path("a.csv").write_text("env,policy,seed,regret\ne,p,0,1\n")
    Path("b.csv").write_text(f"env,policy,seed,regret\ne,p,0,{regret}\n")
    words = [*NSBENCH, "check", "a.csv", "--against", "b.csv"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
        assert process.wait(120) == status
