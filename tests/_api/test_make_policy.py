import copy
import math
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from support import NEED_A_CLOCK, NEED_A_CONTEXT, cell, play

from nsbench import UsageError, make_policy
from nsbench._api import live_policy
from nsbench._config.catalog import Catalog
from nsbench._engine.seeds import ENVIRONMENT, generator

HORIZON = 60
ENV = {"abrupt": {"horizon": HORIZON}}
NAMES = sorted(
    Catalog().files["policy"].keys()
    - {"custom", "best_fixed_arm", "restart_oracle", *NEED_A_CLOCK, *NEED_A_CONTEXT}
)
MINE = """
from typing import NamedTuple
from nsbench.policies import Composed, discounted

class Fixed(NamedTuple):
    arm: int
    def choose(self, tally, t, rng):
        return self.arm + int(tally.pulls[self.arm % 4] > 0)

def fixed(n_arms, horizon, arm=0):
    return Composed(discounted(n_arms, horizon), Fixed(arm))
"""


def drive(policy, rounds, rng):
    (block,) = cell(ENV).env.blocks(generator(0, ENVIRONMENT))
    arms = []
    for t in rounds:
        arms.append(policy.select(t, rng))
        policy.update(t, arms[-1], block.reward(t, arms[-1]))
    return arms


def runs_generator():
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(0, spawn_key=(1,))))  # As documented.


@pytest.mark.parametrize("name", NAMES)
def test_a_policy_and_its_copies_make_a_runs_choices(name):
    compiled = name in ("auto", "sw_ucb", "thompson")  # Compiling them all would take minutes.
    policy, rng = make_policy(name, 4, HORIZON, compiled=compiled), runs_generator()
    first = drive(policy, range(40), rng)
    expected = list(play(ENV, name, compiled=False)["arm"][0])
    for twin in (pickle.loads(pickle.dumps(policy)), copy.deepcopy(policy), policy):
        assert first + drive(twin, range(40, HORIZON), copy.deepcopy(rng)) == expected


def test_a_users_policy_is_built_by_file_or_by_name_and_pickles_without_its_file():
    Path("mine.py").write_text(MINE)
    Path("conf/policy").mkdir(parents=True)
    Path("conf/policy/mine.yaml").write_text("target: mine.py:fixed\narm: 7\n")
    rng = runs_generator()
    with pytest.raises(UsageError, match="select returns must be an integer from 0 to 3, not 7"):
        make_policy("mine", 4, HORIZON, config_dir="conf", compiled=False).select(0, rng)
    policy = make_policy("mine.py:fixed", 4, HORIZON, arm=2)
    assert drive(policy, [0], rng) == [2]
    Path("mine.py").unlink()
    assert drive(pickle.loads(pickle.dumps(policy)), [1], rng) == [3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *((("update", 1, arm, 0.5), "arm must be") for arm in (-1, 3, 1.0, True, None, 2**70)),
        *((("update", 1, 0, reward), "finite number") for reward in (math.nan, math.inf, "1", None, [1])),
        *((("update", t, 0, 0.5), "next is for round 1") for t in (0, 2)),
        *((("update", t, 0, 0.5), "t, the round") for t in (-1, 2**63, 1.0)),
        *((("select", 1, rng), "NumPy Generator") for rng in (None, 0, np.random, np.random.RandomState(0))),
        (("update", 1, 0, 10**400), "finite number"),
        (("observe", 1, 10**400), "must be a datetime"),
        (("feed", [0], [10**400]), "finite numbers"),
        (("select", 1, runs_generator(), [True, [True], False]), "available has rows of different lengths"),
        (("feed", [0, 1], [1, 0], None, [[True] * 3, [True]]), "available has rows of different lengths"),
        (("feed", [0, [1]], [1, 0]), "arms has rows of different lengths"),
        (("feed", [0, 1], [1, 0], None, None, [0, [1]]), "times has rows of different lengths"),
        (("select", 0, runs_generator()), "has had its update"),
        (("select", -1, runs_generator()), "t, the round"),
    ],
)
def test_a_bad_call_is_refused_and_changes_nothing(call, message):
    policy = make_policy("sw_ucb", 3, 10)
    policy.update(np.int32(0), np.uint8(0), np.True_)
    before = pickle.dumps(policy)
    with pytest.raises(UsageError, match=message):
        getattr(policy, call[0])(*call[1:])
    assert pickle.dumps(policy) == before


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("best_fixed_arm", {}, "told the means"),
        ("restart_oracle", {}, "told the change points"),
        ("sw_ucb", {"changes": "env"}, "changes=env needs an environment"),
        ("fdsw_ucb", {"recent.changes": "env"}, "recent.changes=env needs"),
        ("sw_ucb", {"alpha": "${env.sigma}"}, "there is no environment"),
        ("sw_ucb", {"window": [5, 6]}, "window must be"),
        ("sw_ucb", {"sweep": {"window": [5, 6]}}, "one policy"),
        ("sw_ucb", {"windw": 5}, "Did you mean"),
        ("sw_ucb", {"n_arms": 1}, "n_arms must be"),
        ("swucb", {}, "Did you mean 'sw_ucb'"),
        (["ucb1"], {}, "one name"),
    ],
)
def test_what_cannot_be_built_is_refused(name, params, message):
    with pytest.raises(UsageError, match=message):
        make_policy(name, **{"n_arms": 3, "horizon": 10, **params})


@pytest.mark.parametrize(
    ("name", "rewards", "wild"),
    [
        ("thompson", [0, 1, -0.4, 9, 50, 60, 1e6], [50, 1e6]),
        ("auto", [0, 1, 0, 1e6], [1e6]),
        ("auto", [1e6, 1], [1e6]),
        ("auto_context", [0, 250, 40, 9000, 0], []),
    ],
)
def test_a_wild_reward_draws_a_warning(name, rewards, wild, recwarn):
    policy = make_policy(name, 2, 100, compiled=False)
    for t, reward in enumerate(rewards):
        policy.update(t, t % 2, reward)
    make_policy(name, 2, 100, compiled=False).feed([0] * len(rewards), rewards)
    assert [float(str(warning.message).split()[3]) for warning in recwarn] == wild + wild[:1]
    assert {warning.filename for warning in recwarn} <= {__file__}


def test_calls_keep_no_reference_to_the_generator():
    policy, rng = make_policy("thompson", 4, HORIZON), runs_generator()
    references = sys.getrefcount(rng)
    drive(policy, range(HORIZON), rng)
    assert sys.getrefcount(rng) == references


def test_a_pickle_from_other_code_is_refused(monkeypatch):
    pickled = pickle.dumps(make_policy("ucb1", 2, 10, compiled=False))
    monkeypatch.setattr(live_policy, "package_digest", lambda module: "another")
    with pytest.raises(UsageError, match="another version"):
        pickle.loads(pickled)
