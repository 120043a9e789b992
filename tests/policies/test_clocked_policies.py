"""What every built-in policy that reads the clock must do, and hourly_ts by hand."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import NEED_A_CLOCK, cell, play

import nsbench
from nsbench._common.clock import DAY, HOUR
from nsbench._engine.seeds import ENVIRONMENT, POLICY, generator
from nsbench.policies.hourly import hourly_thompson

NAMES = ("auto_context", *NEED_A_CLOCK)
ENV = {"cycles": {"days": 2, "n_arms": 3, "horizon": 80}}


@pytest.mark.parametrize("name", NAMES)
def test_no_choice_depends_on_a_reward_that_has_not_arrived(name):
    """Two worlds part at round 40. With these batches and delay, that can first be known in round 49."""
    arms = []
    for later in ([0.9, 0.1, 0.5], [0.0, 1.0, 0.0]):
        hours = pd.date_range("2024-01-01", periods=7, freq="h")
        pd.DataFrame([[0.3, 0.6, 0.4]] * 4 + [later] * 3, hours, [*"abc"]).to_csv(
            path := Path(f"{later[0]}.csv")
        )
        env = {"table": {"path": str(path), "horizon": 70, "batch": 7, "delay": 5}}
        arms.append(play(env, name, compiled=False)["arm"][0])
    assert np.array_equal(arms[0][:49], arms[1][:49]) and not np.array_equal(*arms)


@pytest.mark.parametrize("name", NAMES)
def test_a_live_policy_and_its_copies_make_a_runs_choices(name):
    (block,) = cell(ENV).env.blocks(generator(0, ENVIRONMENT))
    stamps = pd.to_datetime(block.times, unit="s").tz_localize("Asia/Tokyo")  # Only the wall clock counts.

    def drive(policy, rounds, rng):
        for t in rounds:
            policy.observe(t, stamps[t])
            yield (arm := policy.select(t, rng))
            policy.update(t, arm, block.reward(t, arm))

    policy, fed = (nsbench.make_policy(name, 3, 80, compiled=name == "hourly_ts") for _ in range(2))
    first = list(drive(policy, range(50), rng := generator(0, POLICY)))
    rewards = [block.reward(t, arm) for t, arm in enumerate(first)]
    fed.feed(first[:20], rewards[:20], times=stamps[:20])
    fed.feed(
        first[20:], rewards[20:], available=np.ones((30, 3), bool), times=stamps[20:50].tz_localize(None)
    )
    expected = list(play(ENV, name, compiled=False)["arm"][0])
    for twin in (pickle.loads(pickle.dumps(policy)), copy.deepcopy(policy), fed, policy):
        assert first + list(drive(twin, range(50, 80), copy.deepcopy(rng))) == expected


def test_hourly_ts_counts_a_late_reward_for_the_hour_of_its_choice():
    policy, rng = hourly_thompson(2, 10, 1.0, 1.0, gamma=0.5), np.random.default_rng(0)
    for t, time in enumerate([5 * HOUR, DAY + 6 * HOUR - 1, DAY + 6 * HOUR]):
        policy.observe(t, time, np.zeros(0))
        policy.select(t, rng)
    for t, (arm, reward) in enumerate([(0, 1.0), (1, 0.0), (1, 0.25)]):
        policy.update(t, arm, reward)
    assert policy.successes[5:7].tolist() == [[0.5, 0], [0, 0.25]]
    assert policy.failures[5:7].tolist() == [[0, 1], [0, 0.75]]
    assert policy.successes.sum() + policy.failures.sum() == 2.5
