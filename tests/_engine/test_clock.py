"""What `observe` is told, and by whom."""

import datetime
import pickle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from support import cell, means_of, play

import nsbench
from nsbench._common.clock import DAY, HOUR
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.simulate import simulate

TABLE = (
    "time,a,b,c,n\n2024-01-01 00:00,.1,.2,.3,2\n2024-01-01 01:00,.1,.2,{0},1\n2024-01-03 08:00,{0},.2,.3,3\n"
)


class ByHour(NamedTuple):
    """Plays the hour, modulo 3, or arm 1 without a clock."""

    seen: np.ndarray

    def observe(self, t, time, context):
        self.seen[0], self.seen[1] = t + len(context), 1 if np.isnan(time) else time // 3600 % 24 % 3

    def select(self, t, rng, available=None):
        return int(self.seen[1]) if self.seen[0] == t else -1

    def update(self, t, arm, reward):
        pass


def by_hour(n_arms, horizon):
    return ByHour(np.zeros(2))


@pytest.mark.parametrize(
    ("gap", "keys", "compiled"),
    [(".5", {}, False), ("", {"batch": 4, "delay": 1}, False), ("", {"batch": 4, "delay": 1}, True)],
)
def test_each_round_is_told_its_own_time_before_it_chooses(gap, keys, compiled):
    Path("t.csv").write_text(TABLE.format(gap))
    env = {"table": {"path": "t.csv", "traffic": "n", "horizon": 12, "empty": "absent", **keys}}
    outcome = simulate(cell(env, by_hour, compiled=compiled).job, [0])
    assert outcome.arrays["arm"][0].tolist() == [0] * 4 + [1] * 2 + [2] * 6
    assert (outcome.timings["timed_on"][0, 0] == b"compiled") == compiled


def test_without_a_clock_the_time_is_nan():
    assert set(play({"abrupt": {"horizon": 20}}, by_hour, compiled=False)["arm"][0]) == {1}


def test_a_users_environment_gives_the_time():
    class Shop:
        def means(self, t):
            return [0.1, 0.2, 0.3]

        def local_time(self, t):
            return datetime.datetime(2024, 1, 1, 2 * t, tzinfo=datetime.timezone(datetime.timedelta(hours=4)))

    assert play({Shop: {"horizon": 4}}, by_hour, compiled=False)["arm"][0].tolist() == [0, 2, 1, 0]


def test_an_older_observe_that_takes_a_reward_is_left_alone():
    class Older:
        def select(self, t, rng):
            return 0

        def update(self, t, arm, reward):
            self.observe(arm, t, reward)

        def observe(self, arm, time, r):
            assert arm == 0

    found = cell({"retail": {"horizon": 5}}, Older)
    assert not simulate(found.job, [0]).failures and not found.policy_warnings


@pytest.mark.parametrize("observe", [lambda self, t, time: 1 / 0, lambda self, t, time, value, weight: 1 / 0])
def test_an_observe_with_other_arguments_is_not_called_and_the_user_is_told(observe):
    methods = {
        "observe": observe,
        "select": lambda self, t, rng: 0,
        "update": lambda self, t, arm, reward: None,
    }
    found = cell({"retail": {"horizon": 5}}, type("Other", (), methods))
    assert not simulate(found.job, [0]).failures and "does not call" in found.policy_warnings[0]


def test_a_policy_that_needs_a_clock_is_refused_or_left_out_of_a_glob(cli):
    with pytest.raises(nsbench.UsageError, match="hourly_ts needs the time of day, and env=abrupt") as error:
        cell("abrupt", "hourly_ts")
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)
    keys = (
        "env=abrupt,retail env.horizon=20 'policy=glob([hourly_ts,thompson])' runs=2 compiled=false n_jobs=1"
    )
    status, _, said = cli(f"tune {keys} policy.prior=1,2 out=o")
    assert status == 0 and "left out on abrupt, as they need a clock" in said
    assert set(nsbench.load("o").runs.query("policy == 'hourly_ts_tuned'")["env"]) == {"retail"}


def test_a_live_policy_checks_its_times():
    policy, rng = nsbench.make_policy("hourly_ts", 2, 10, compiled=False), np.random.default_rng(0)
    for call, message in [
        (lambda: policy.select(0, rng), "Call observe"),
        (lambda: policy.feed([0], [1]), "Give feed the rounds' times"),
        (lambda: policy.feed([0], [1], times=[0, 1]), "a time for each of the 1 rounds"),
        (lambda: policy.observe(0, "noon"), "must be a datetime"),
        (lambda: policy.observe(0, 1.7e12), "not milliseconds"),
    ]:
        with pytest.raises(nsbench.UsageError, match=message):
            call()
    blind = nsbench.make_policy("ucb1", 2, 10, compiled=False)
    blind.observe(0, datetime.date(2024, 1, 1))
    assert blind.select(0, rng) == 0


def test_check_policy_tries_awkward_clocks():
    class Forwards:
        time = -np.inf

        def observe(self, t, time, context):
            assert not time < self.time
            self.time = time

        def select(self, t, rng):
            return 0

        def update(self, t, arm, reward):
            pass

    with pytest.raises(AssertionError, match="on a clock that goes back"):
        nsbench.check_policy(Forwards, learns=False)


def test_cycles_on_a_clock_follow_the_day_under_uneven_traffic():
    env = cell({"cycles": {"days": 4, "horizon": 20_000, "waves": 1, "changes": 0, "peak": 10}}).env
    times, means = env.times(np.arange(20_000)), means_of(env)
    assert times[5000:] - times[:-5000] == pytest.approx(DAY)
    assert means[5000:] == pytest.approx(means[:-5000], abs=1e-6)
    by_hour = np.bincount((times // HOUR % 24).astype(int))
    assert by_hour[15:17].sum() / by_hour[3:5].sum() == pytest.approx(10, rel=0.05)


def test_the_real_series_have_a_clock_and_no_arm_for_their_traffic():
    cells = build_grid({"experiment": "real", "policy": "uniform"}, Catalog()).cells
    assert [found.env.n_arms for found in cells] == [4, 6, 8, 5, 5, 6, 8, 10, 12]
    assert {(found.env.has_clock, found.env.horizon) for found in cells} == {(True, 50_000)}
