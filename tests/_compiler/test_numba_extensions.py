"""What nsbench adds to Numba changes no result, and nothing outside nsbench."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import play

RUNS = """
import sys, numba.core.event
from nsbench._compiler import numba_pipelines
from support import play

numba_pipelines.ENABLED = {enabled}
with numba.core.event.install_recorder("numba:compile") as compiled:
    print([play("{env}", policy)["totals"].tolist() for policy in {policies}])
names = [event.data["dispatcher"].py_func.__qualname__ for _, event in compiled.buffer if event.is_start]
print(sum(name == "Composed.select" for name in names))
"""
# Every function and class of these libraries, before nsbench is used and while a user's code runs.
UNTOUCHED = """
import importlib, inspect, os, random, sys
from typing import NamedTuple
import cloudpickle, fontTools.subset, hydra.core.override_parser.overrides_parser, numba, optuna
import dask.sizeof, distributed.comm.core, distributed.utils_comm
from numba.core.datamodel import default_manager

LIBRARIES = {"os", "random", "cloudpickle", "fontTools", "hydra", "numba", "optuna", "dask", "distributed"}
numba.njit(lambda: 0)()

def state():
    modules = [module for name, module in list(sys.modules.items()) if name.split(".")[0] in LIBRARIES]
    owners = modules + [one for each in modules for one in vars(each).values() if isinstance(one, type)]
    found = {
        (id(owner), name): value
        for owner in owners
        for name, value in vars(owner).items()
        if inspect.isroutine(value) or inspect.ismodule(value)
    }
    return found | dict(default_manager._handlers) | {"verbosity": optuna.logging.get_verbosity()}

before = state()

def changed():
    now = state()
    return [(key, now.get(key)) for key, value in before.items() if now.get(key) is not value]

class Theirs(NamedTuple):
    x: int
    def double(self):
        return 2 * self.x

import nsbench
from nsbench._cli.main import main
assert main("tune env=static env.horizon=20 policy=ucb1 trials=2 runs=2 n_jobs=1 out=tuned".split()) == 0
assert not changed(), changed()
try:
    numba.njit(lambda theirs: theirs.double())(Theirs(1))
except numba.TypingError:
    print("as without nsbench")
"""


def python(script):
    env = {
        **os.environ,
        "XDG_CACHE_HOME": str(Path("cache").absolute()),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.slow
@pytest.mark.parametrize(("env", "policies"), [("abrupt", ["ucb1", "glr_klucb"]), ("turnover", ["auto"])])
def test_numbas_own_pipeline_gives_the_same_runs(env, policies):
    totals, _ = python(RUNS.format(enabled=False, env=env, policies=policies))
    assert totals == str([play(env, policy)["totals"].tolist() for policy in policies])


@pytest.mark.slow
def test_select_is_compiled_once():
    assert python(RUNS.format(enabled=True, env="abrupt", policies=["ucb1"]))[-1] == "1"


@pytest.mark.slow
def test_using_nsbench_changes_no_other_library():
    assert python(UNTOUCHED)[-1] == "as without nsbench"
