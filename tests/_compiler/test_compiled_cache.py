"""Machine code is reused wherever it is the same, and nowhere else."""

import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numba
import numpy as np
import pytest
from support import NEED_A_CONTEXT, cell, make

import nsbench
from nsbench._compiler.call_graph import CallGraph
from nsbench._config.catalog import Catalog
from nsbench._engine import loop, single_steps
from nsbench._engine.oracle import Oracle

# Plays a policy in a process of its own, and prints whether Numba compiled anything, and the last arms.
PLAY = """
import sys, numba.core.event, nsbench
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.simulate import simulate

def play(policy):
    job = build_grid({"env": {"static": {"horizon": 30}}, "policy": policy}, Catalog()).cells[0].job
    with numba.core.event.install_recorder("numba:compile") as compiled:
        outcome = simulate(job, [0])
    assert not outcome.failures, outcome.failures
    assert outcome.timings["timed_on"][0, 0] == b"compiled"
    print("compiled" if compiled.buffer else "cached", outcome.arrays["arm"][0, -1])
"""
POLICY = """
import os, numba, numpy as np
from typing import NamedTuple
import helper
{top}
class Mine(NamedTuple):
    n_arms: int
    def select(self, t, rng):
        return {choice}
    def update(self, t, arm, reward):
        pass
"""
MINE = "play({'custom': {'target': 'mine.py:Mine'}})"


def run(call, folder=".", **variables):
    env = {**os.environ, "XDG_CACHE_HOME": str(Path("cache").absolute()), **variables}
    done = subprocess.run(
        [sys.executable, "-c", PLAY + call], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write(choice, top="", helper="def arm():\n    return 1"):
    Path("mine.py").write_text(POLICY.format(top=top, choice=choice))
    Path("helper.py").write_text(helper)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


@pytest.mark.slow
def test_built_in_code_survives_a_move_and_unrelated_edits_but_no_other():
    assert run("play('ucb1')").startswith("compiled")
    shutil.copytree(Path(nsbench.__file__).parent, "copy/nsbench")
    edit("copy/nsbench/_common/errors.py", "import difflib", "# A comment.\nimport difflib")
    edit("copy/nsbench/policies/rules/ucb.py", "class Ucb(", "# A comment.\nclass Ucb(")
    edit("copy/nsbench/policies/rules/ucb.py", "self.zeta * ", "2 * self.zeta * ")  # Another rule's.
    assert run("assert 'copy' in nsbench.__file__; play('ucb1')", "copy").startswith("cached")
    edit("copy/nsbench/policies/rules/ucb.py", "return bound if", "return -arm if")
    assert run("play('ucb1')", "copy") == "compiled 0"


@pytest.mark.slow
def test_a_users_policy_is_cached_until_its_helper_changes_or_the_entry_is_damaged():
    write("helper.arm() + int(np.random.random() > 1)")
    assert [run(MINE), run(MINE)] == ["compiled 1", "cached 1"]
    for entry in Path("cache").rglob("*.nbc"):
        entry.write_bytes(entry.read_bytes()[:-9] + bytes(9))
    assert run(MINE) == "compiled 1"
    edit("helper.py", "return 1", "return 2")
    assert run(MINE) == "compiled 2"


@pytest.mark.slow
def test_a_value_that_is_not_in_the_source_is_never_stale():
    write("arm()", top="ARM = int(os.environ['ARM'])\n@numba.njit\ndef arm():\n    return ARM")
    assert [run(MINE, ARM=arm) for arm in "121"] == ["compiled 1", "compiled 2", "cached 1"]


@pytest.mark.slow
def test_a_value_that_only_an_overload_reads_is_never_stale():
    overload = "@numba.extending.overload(helper.arm)\ndef arm():\n    return lambda: ARM"
    write("helper.arm()", top=f"ARM = int(os.environ['ARM'])\n{overload}")
    assert [run(MINE, ARM=arm) for arm in "12"] == ["compiled 1", "compiled 2"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "second"),
    [
        ("print(1.5)", "cached 1"),
        ("print(np.zeros(2))", "compiled 1"),
        ("with numba.objmode(): os.getpid()", "compiled 1"),
    ],
)
def test_code_that_calls_into_python_runs_again(line, second):
    write("arm()", top=f"@numba.njit\ndef arm():\n    {line}\n    return 1")
    first, again = (run(f"import gc; gc.set_threshold(100); {MINE}").splitlines() for _ in range(2))
    assert again == [*first[:-1], second]


@pytest.mark.slow
def test_two_stored_versions_of_a_notebooks_class_do_not_mix():
    def notebook(arm):
        return (
            POLICY.format(top=f"@numba.njit\ndef arm():\n    return {arm}", choice="arm()") + "play(Mine)\n"
        )

    write("0")
    assert [run(notebook(1)), run(notebook(2))] == ["compiled 1", "compiled 2"]
    assert [line[-1] for line in run(notebook(1) + notebook(2)).splitlines()] == ["1", "2"]


def test_a_global_that_changes_between_cells_is_not_frozen(caplog, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    write("ARM", top="def mine(n_arms, arm):\n    global ARM\n    ARM = arm\n    return Mine(n_arms)")
    policies = [nsbench.make_policy("mine.py:mine", 4, 10, arm=1)]
    chosen = [policies[0].select(0, np.random.default_rng(0))]
    chosen.append(nsbench.make_policy("mine.py:mine", 4, 10, arm=3).select(0, np.random.default_rng(0)))
    assert chosen == [1, 3] and "reads a global that has changed" in caplog.text


def test_pruning_removes_compiled_code_of_this_release_and_of_earlier_ones(cli, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    earlier = Path("cache/nsbench/compiled", 24 * "0", "_engine_1f", "loop.play-9.py311.nbi")
    earlier.parent.mkdir(parents=True)
    earlier.touch()
    write("2", top="# Unlike any that this process has compiled.")
    nsbench.make_policy("mine.py:Mine", 4, 10)
    assert list(Path("cache").rglob("loop.nbc")) and cli("cache prune --all")[0] == 0
    assert not list(Path("cache/nsbench/compiled").iterdir())


def graph_of(body, **scope):
    source = f"class Mine(NamedTuple):\n    x: int\n    def select(self, t, rng):\n        {body}"
    exec(source, scope := {"NamedTuple": NamedTuple, "np": np, "__name__": "notebook", **scope})
    return CallGraph(single_steps.select, (scope["Mine"](0), 0, None))


def closure(value):
    return lambda: value


def module(**names):
    made = ModuleType("settings")
    vars(made).update(names)
    return made


@pytest.mark.parametrize(
    ("body", "one", "other"),
    [
        ("return G", 1, 2),
        ("return G", 1, 1.0),
        ("return G", 0.0, -0.0),
        ("return G[0]", (1, 2), (1, 3)),
        ("return G[500]", np.zeros(2000), np.eye(1, 2000, 500)[0]),
        ("return G[0]", np.zeros(2, np.int64), np.zeros(2)),
        ("return G()", closure(1), closure(2)),
        ("return G()", lambda k=1: k, lambda k=2: k),
        ("return G(t)", np.floor, np.ceil),
        ("return [G for _ in range(2)][0]", 1, 2),
        ("return G(t)", numba.int64, numba.uint8),
        ("return G.inner.ARM", module(inner=module(ARM=1)), module(inner=module(ARM=2))),
        ("return G.ARM", module(__getattr__={"ARM": 1}.get), module(__getattr__={"ARM": 2}.get)),
    ],
)
def test_the_digest_follows_every_value_that_is_read(body, one, other):
    graphs = [graph_of(body, G=value) for value in (one, one, other)]
    assert all(graph.is_complete for graph in graphs)
    assert graphs[0].digest == graphs[1].digest != graphs[2].digest


def test_only_an_unknown_object_that_is_read_keeps_code_off_the_disk():
    assert not graph_of("return G.arm", G=object()).is_complete
    assert graph_of("return self.x", x=object()).is_complete


@pytest.mark.parametrize("body", ["pick(G)", "getattr(G, 'ARM')", "(G if t else np).ARM"])
def test_a_module_that_is_used_whole_keeps_code_off_the_disk(body):
    assert not graph_of(f"return {body}", G=module(ARM=1), pick=lambda settings: settings.ARM).is_complete


def test_every_built_in_policy_can_be_stored():
    for name in Catalog().files["policy"].keys() - {"custom"}:
        envs = [] if name == "hourly_ts" else ["linear_drift"]  # That has no clock.
        envs += [] if name in NEED_A_CONTEXT else [{"cycles": {"days": 3}}]
        for found in (cell(env, name) for env in envs):
            policy = found.job.policy.builder()(**found.env.common_knowledge, oracle=Oracle(found.env, 0))
            assert CallGraph(loop.play, (policy,)).is_complete, name


def test_a_policy_is_keyed_on_what_it_calls_and_not_on_what_it_imports():
    modules = {inspect.getmodule(f).__name__ for f in CallGraph(loop.play, (make("uep"),)).functions}
    assert "nsbench.policies.uep.network" in modules
    assert not [name for name in modules if "foresight" in name or "torch" in name]
