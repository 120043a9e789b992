"""Alarms against true changes, traces and CPU time: from a user's class to the folder and the report."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from support import cell, play

import nsbench
from nsbench._engine.oracle import Oracle
from nsbench._engine.simulate import simulate
from nsbench.policies import cusum, new_alarms, restarted

PLAIN = {"compiled": False, "n_jobs": 1}
NAN = np.nan
# Arms 0 and 1 change in round 20, arm 2 in round 50, and arm 0 in round 80.
MEANS = [[0.1, 0.2, 0.3], [0.5, 0.6, 0.3], [0.5, 0.6, 0.9], [0.2, 0.6, 0.9]]
STEPS = {"piecewise": {"means": MEANS, "change_points": [20, 50, 80], "horizon": 100}}


class Quiet:
    def select(self, t, rng):
        return 0

    def update(self, t, arm, reward):
        pass


class Scripted(Quiet):
    def __init__(self, alarms=()):
        self.alarms = alarms

    def alarms_raised(self):
        return self.alarms


def scored(env, alarms, seeds=(0,)):
    """For each seed: alarms, false alarms, changes, detected, delay, drifts."""
    return play(env, {Scripted: {"alarms": alarms}}, seeds, compiled=False)["detection"].tolist()


@pytest.mark.parametrize(
    ("alarms", "expected"),
    [
        ([], [0, 0, 3, 0, NAN]),
        ([19, 20, 21], [3, 2, 3, 1, 0]),
        ([24, 58], [2, 0, 3, 2, 6]),
        ([58, 24], [2, 0, 3, 2, 6]),
        ([(23, 0), (30, 1)], [2, 0, 3, 1, 3]),  # Each arm that changed may have its own.
        ([(23, 2), (30, 1), (31, 1)], [3, 2, 3, 1, 10]),
        ([(60, 1)], [1, 0, 3, 0, NAN]),  # Too late for one change, and on the wrong arm for the next.
        ([25, (30, 1)], [2, 1, 3, 1, 5]),
    ],
)
def test_alarms_are_matched_to_changes(alarms, expected):
    np.testing.assert_equal(scored(STEPS, alarms, (0, 1)), [[*expected, False]] * 2)


def test_each_run_of_a_random_family_has_its_own_changes():
    family = {"switching": {"horizon": 300, "changes": 3}}
    points = [np.unique(Oracle(cell(family).env, seed).changes()[0]) for seed in range(3)]
    assert len({own[-1] for own in points}) == 3
    assert scored(family, [299], range(3)) == [[1, 0, 3, 1, 299 - own[-1], False] for own in points]


class Undeclared:
    def means(self, t):
        return [0.5, 0.9 if t >= 60 else 0.1]


class Launch:
    def means(self, t):
        return [0.5, 0.9 if t >= 60 else None]

    def available(self, t):
        return [True, t >= 60]


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ("static", [1, 1, 0, 0, NAN, False]),
        ("smooth", [1, NAN, NAN, NAN, NAN, True]),
        ("random_walk", [1, NAN, NAN, NAN, NAN, True]),
        ("obd_gradual", [1, NAN, NAN, NAN, NAN, True]),
        ("obd_abrupt", [1, 0, 4, 1, 5, False]),
        ("abrupt", [1, 0, 4, 1, 5, True]),
        (Undeclared, [1, 0, 1, 1, 5, False]),
    ],
)
def test_what_counts_as_a_change(env, expected):
    np.testing.assert_equal(scored({env: {"horizon": 100}}, [65]), [expected])


def test_an_arm_that_arrives_has_not_changed():
    class Aware(Scripted):
        def select(self, t, rng, available):
            return 0

    assert play({Launch: {"horizon": 100}}, Aware, compiled=False)["detection"][0, 2] == 0


@pytest.mark.parametrize("alarm", [100, -1, 2.5, "x", (5, 3), (5, 0, 0)])
def test_an_alarm_that_is_no_round_fails_the_run(alarm):
    (failure,) = simulate(cell(STEPS, {Scripted: {"alarms": [alarm]}}, compiled=False).job, [0]).failures
    assert "not a round below 100 or (round, arm)" in failure.message


def test_a_class_that_holds_a_restarting_memory_reports_it_and_a_counter_is_no_record():
    class Holder(Quiet):
        def __init__(self, n_arms, horizon):
            self.memory = restarted(n_arms, cusum(n_arms, horizon, warm_up=5, tolerance=0.1, threshold=2.0))

        def update(self, t, arm, reward):
            self.memory.update(t, 0, float(t >= 20))

    class Counter(Quiet):
        def __init__(self):
            self.alarms = 3

    assert play(STEPS, Holder, compiled=False)["detection"].tolist() == [[1, 0, 3, 1, 2, False]]
    assert "detection" not in play(STEPS, Counter, compiled=False)


class Clockwork(NamedTuple):
    alarms: object

    def select(self, t, rng):
        return 0

    def update(self, t, arm, reward):
        if t == 57:
            self.alarms.sound(t, 2)


def test_a_compiled_policy_reports_alarms_and_its_compiling_is_not_timed():
    started = time.process_time()
    outcome = simulate(cell(STEPS, lambda: Clockwork(new_alarms())).job, [0])
    assert outcome.arrays["detection"].tolist() == [[1, 0, 3, 1, 7, False]]
    assert outcome.timings["timed_on"][0, 0] == b"compiled"
    assert outcome.timings["cpu_seconds"][0] < (time.process_time() - started) / 10


def test_only_playing_is_timed_and_a_cached_run_keeps_its_time(monkeypatch):
    class Slow(Quiet):
        def __init__(self):
            time.spent += 1

        def update(self, t, arm, reward):
            time.spent += 2e-6

    monkeypatch.setattr(time, "spent", 0, raising=False)
    monkeypatch.setattr(time, "process_time", lambda: time.spent)
    nsbench.run(STEPS, Slow, runs=2, out="a", **PLAIN)
    monkeypatch.setattr("nsbench._engine.timing._processor", lambda: "another")
    nsbench.run(STEPS, Slow, runs=3, out="b", **PLAIN)
    (first,), (cached, new) = (pd.read_csv(f"{name}/timing.csv").to_dict("records") for name in "ab")
    assert (first["ns_per_step"], first["runs"], first["mode"]) == (2000, 2, "plain Python")
    assert (cached, new["processor"], new["runs"]) == (first, "another", 1)


def test_runs_do_not_hold_times_and_a_users_file_of_the_same_name_stays(caplog):
    nsbench.run(STEPS, Scripted, runs=2, out="a", **PLAIN)
    Path("b").mkdir()
    Path("b/timing.csv").write_text("mine")
    for _ in range(2):
        nsbench.run(STEPS, Scripted, runs=2, out="b", cache=False, **PLAIN)
    for name in ("runs.csv", "summary.csv", "detection.csv"):
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()
    assert (Path("b/timing.csv").read_text(), "is not nsbench's" in caplog.text) == ("mine", True)
    nsbench.run(STEPS, Quiet, runs=2, out="a", overwrite=True, **PLAIN)
    assert not Path("a/detection.csv").exists()


def test_different_traces_share_a_folder_and_are_all_drawn(cli, figures):
    def tracing(name, trace):
        return {type(name, (Quiet,), {"trace": lambda self: trace}): {"label": name}}

    traces = {"a": {"estimate": [1, 2, 3]}, "b": {"mean": 7, "t": 8}, "c": {"x": 1}, "d": {}}
    policies = [*(tracing(*item) for item in traces.items()), "ucb1"]
    stored = nsbench.run(STEPS, policies, runs=1, trace=True, curve_points=2, out="a", **PLAIN).traces
    first = stored[stored.t == 50].set_index(["policy", "arm"])
    assert list(first.loc["a", "estimate"]) == [1, 2, 3]
    assert first.loc[("b", 1), ["mean", "policy_mean", "policy_t"]].tolist() == pytest.approx([0.6, 7, 8])
    assert first.loc["c", "estimate"].isna().all()
    assert cli("report a")[0] == 0
    labels = {
        name: [axes.get_ylabel() for axes in figures[f"trace_piecewise_{name}"].axes[1:]] for name in traces
    }
    assert labels == {"a": [], "b": ["policy_mean", "policy_t"], "c": ["x"], "d": []}


@pytest.mark.parametrize(
    ("trace", "message"), [([1], "a dict"), ({"x": [1, 2]}, "each of 3 arms"), ({"x": "a"}, "a number")]
)
def test_a_trace_of_another_form_is_explained(trace, message):
    policy = type("Odd", (Quiet,), {"trace": lambda self: trace})
    assert message in simulate(cell(STEPS, policy, trace=True, compiled=False).job, [0]).failures[0].message


def test_the_report_pools_changes_over_runs_and_says_where_there_are_none(cli, figures):
    envs = [STEPS, {"smooth": {"horizon": 100}}, {"static": {"horizon": 100}}]
    policies = [{Scripted: {"alarms": [10, 24, 58]}}, {Scripted: {"alarms": None, "label": "jumpy"}}]
    nsbench.run(envs, policies, runs=2, out="a", **PLAIN)
    nsbench.run(envs, policies, seed=[1, 2], out="b", **PLAIN)
    assert cli("report a b --out r")[0] == 0
    table = pd.read_csv("r/tables/detection.csv").set_index("env")[
        ["runs", "missed", "delay", "false_alarms", "alarms"]
    ]
    np.testing.assert_allclose(table, [[3, 1 / 3, 6, 1, 3], [3, NAN, NAN, NAN, 3], [3, NAN, NAN, 3, 3]])
    page = Path("r/report.html").read_text("utf-8")
    for fact in (
        "drift on smooth, with no change points",
        "static have no change",
        "9 runs of jumpy",
        "cached run",
    ):
        assert fact in page
