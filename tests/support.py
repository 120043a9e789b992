"""Shortcuts to the insides, for tests."""

import functools
import subprocess
import sys
import time

import numpy as np
import pandas as pd

from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.simulate import simulate

NSBENCH = [sys.executable, "-m", "nsbench"]
NEED_A_CLOCK = ("hourly_ts",)  # tests/policies/test_clocked_policies.py has the generic checks of these.
NEED_A_CONTEXT = tuple(name for name in Catalog().files["policy"] if "lin_" in name)


def cell(env, policy="uniform", **options):
    return build_grid({"env": env, "policy": policy, **options}, Catalog()).cells[0]


def play(env, policy, seeds=(0,), **options):
    outcome = simulate(cell(env, policy, **options).job, seeds)
    assert not outcome.failures
    return outcome.arrays


@functools.cache
def _builder(name, n_arms, horizon, **params):
    env = {"piecewise": {"means": [[0.5] * n_arms], "horizon": horizon}}
    return cell(env, {name: params}).job.policy.builder()


def make(name, n_arms=2, horizon=100, **params):
    return _builder(name, n_arms, horizon, **params)(n_arms=n_arms, horizon=horizon)


def fed(policy, history):
    for t, (arm, reward) in enumerate(history):
        policy.update(t, arm, reward)
    return policy


def means_of(env, seed=0):
    """Every round's noise-free means."""
    rows = []
    for block in env.blocks(np.random.default_rng(seed)):
        rows += [[block.mean(i, arm) for arm in range(env.n_arms)] for i in range(len(block.draws))]
    return np.array(rows)


def command(words, **options):
    return subprocess.run([*NSBENCH, *words.split()], capture_output=True, text=True, timeout=300, **options)


def stored(folder):
    return pd.read_csv(f"{folder}/runs.csv")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
