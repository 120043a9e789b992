import math
import os
import pickle
import sqlite3
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import NEED_A_CLOCK, NEED_A_CONTEXT, cell, play

from nsbench import Bandit, RunError, UsageError
from nsbench._compiler import numba_compiler
from nsbench._config.catalog import Catalog
from nsbench._engine.seeds import ENVIRONMENT, generator
from nsbench._service import plans, served_policy
from nsbench._store.journal import Journal

START = datetime(2025, 3, 3)
POLICIES = sorted({*Catalog().files["policy"]} - {"custom", "best_fixed_arm", "restart_oracle"})
SPY = """
import builtins

class Spy:
    def __init__(self, n_arms, horizon, context_shape, pick=None):
        self.pick, self.updates, self.seen, self.size = pick, [], [], (n_arms, horizon)
        builtins.spy = self

    def observe(self, t, time, context):
        self.seen.append((time, context.tolist()))

    def select(self, t, rng, available):
        return available.argmax() if self.pick is None else self.pick

    def update(self, t, arm, reward):
        self.updates.append((t, arm, reward))
"""


def at(seconds):
    return START + timedelta(seconds=seconds)


@pytest.fixture
def spied(monkeypatch):
    """A Bandit that always picks its first live arm, and a way to see its latest policy."""
    import builtins

    monkeypatch.setattr(builtins, "spy", None, raising=False)
    Path("spy.py").write_text(SPY)
    settings = {"policy": "spy.py:Spy", "arms": ["a", "b"], "wait": 10, "explore": 0}
    return lambda path=None, **changes: (Bandit(path, **settings | changes), lambda: builtins.spy)


def test_rewards_are_learnt_in_the_order_of_the_choices(spied):
    bandit, spy = spied()
    ids = [bandit.choose(time=at(second)).id for second in range(3)]
    assert [bandit.reward(ids[2], 0.25, at(3)), bandit.reward(ids[0], True, at(3))] == [True, True]
    bandit.choose(time=at(11))  # The second choice's wait ends just now.
    assert spy().updates == [(0, 0, 1.0)]
    assert bandit.log()["reward"].fillna(-1).tolist() == [1, -1, 0.25, -1]
    bandit.choose(time=at(11.001))
    assert spy().updates == [(0, 0, 1.0), (1, 0, 0.0), (2, 0, 0.25)]
    assert bandit.log()["reward"].fillna(-1).tolist() == [1, 0, 0.25, -1, -1]


def test_a_late_reward_is_logged_and_a_repeated_one_is_not(spied):
    bandit, spy = spied()
    ids = [bandit.choose(time=at(0)).id for _ in range(3)]
    assert bandit.reward(str(ids[0]), 0.5, at(10))
    assert not bandit.reward(ids[0], 1, at(10))
    assert not bandit.reward(ids[1], 1, at(11))
    bandit.choose(time=at(20))
    assert not bandit.reward(ids[2], 1, at(5))  # It was held up until the policy had learnt a 0.
    assert [reward for *_, reward in spy().updates] == [0.5, 0, 0]
    assert bandit.log()[["reward", "late"]][:3].to_numpy().tolist() == [[0.5, False], [1, True], [1, True]]
    assert bandit.estimates().loc[0, ["arm", "choices", "waiting", "rate"]].tolist() == ["a", 4, 1, 0.5 / 3]


def test_a_few_stale_times_end_no_other_wait(spied):
    bandit, _ = spied()
    first, stale, *_ = (bandit.choose(time=at(second)).id for second in (0, -86_400, -80_000, 1, -5, -11))
    assert bandit.reward(first, 1, at(-5))
    assert bandit.reward(stale, 1, at(-86_399))


def test_learning_goes_on_after_the_clock_is_set_back_for_good(spied):
    bandit, spy = spied()
    bandit.choose(time=datetime(2099, 1, 1))
    for second in range(101):
        bandit.choose(time=at(second))
    assert spy().updates == []
    waiting = bandit.choose(time=at(101))
    assert len(spy().updates) == 1 + 91
    for second in (95, 89):  # The old step has no say in these.
        bandit.choose(time=at(second))
    assert bandit.reward(waiting.id, 1, at(102))


def test_the_policy_gets_the_wall_clock_and_the_wait_is_in_real_time(spied):
    bandit, spy = spied(wait=timedelta(minutes=2))
    summer, winter = (timezone(timedelta(hours=hours)) for hours in (2, 1))
    ids = [bandit.choose(time=datetime(1970, 1, 2, 2, 59, tzinfo=summer)).id for _ in range(2)]
    assert spy().seen[0][0] == 86_400 + 2 * 3600 + 59 * 60
    assert bandit.reward(ids[0], 1, pd.Timestamp("1970-01-02 01:01", tz=UTC))
    assert not bandit.reward(ids[1], 1, datetime(1970, 1, 2, 2, 2, tzinfo=winter))
    assert bandit.log()["time"][0] == pd.Timestamp("1970-01-02 02:59")


def test_rewards_are_scaled_so_that_none_is_0(spied):
    bandit, spy = spied(reward_range=(1, 5))
    bandit.reward(bandit.choose(time=at(0)).id, 4, at(0))
    bandit.choose(time=at(0))
    bandit.choose(time=at(20))
    assert [reward for *_, reward in spy().updates] == [0.8, 0]


def test_contexts_become_features_as_they_appear(spied):
    bandit, spy = spied()
    contexts = [None, {"device": "phone", "age": 30}, {"device": "pc", "age": None}, {"time": True}]
    for context in contexts:
        bandit.choose(context=context)
    assert [row for _, row in spy().seen] == [[0, 0, 0, 0], [30, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    assert list(bandit.log()[1:2].dropna(axis=1).iloc[0][-2:]) == [30, "phone"]
    assert list(bandit.log().columns[-3:]) == ["age", "device", "context.time"]


def test_a_context_of_ids_is_cut_off_with_one_warning(spied, caplog):
    bandit, spy = spied()
    for visitor in range(80):
        bandit.choose(context={"visitor": f"v{visitor}"})
    assert [sum(row) for _, row in spy().seen] == [1] * 30 + [0] * 50
    assert caplog.text.count("ignores further values of 'visitor'") == 1


def test_a_new_arm_needs_no_room_and_the_old_ones_keep_their_rewards(spied):
    bandit, spy = spied()
    for arms in (["b"], ["a", "b"], ["c"], [7], ["a"]):
        choice = bandit.choose(arms)
        assert choice.arm in arms
        bandit.reward(choice.id, choice.id / 10)
    assert spy().updates == [(0, 0, 0.1), (1, 0, 0.2), (2, 2, 0.3), (3, 3, 0.4)]
    assert bandit.log()["arm"].tolist() == ["b", "b", "c", 7, "a"]


def test_arms_that_left_long_ago_give_up_their_places(spied, monkeypatch):
    monkeypatch.setattr(plans, "FED_REWARDS", 5)
    bandit, spy = spied("a.db")
    for arm in range(200):
        bandit.reward(bandit.choose([arm, arm + 1]).id, 1)
    bandit.choose([200])
    before = vars(spy())
    assert before["size"][0] <= 10
    assert len(before["updates"]) >= 5
    spied("a.db")
    assert vars(spy()) == before


def test_the_horizon_stays_ahead(spied):
    horizons = [plans.horizon_for(id, None) for id in (1, 900, 901, 162_917, 162_918, 10**10)]
    assert horizons == [1000, 1000, 1414, 181_019, 1_024_000, 1_024_000]
    bandit, spy = spied(horizon=3)
    horizons = [bandit.choose() and spy().size[1] for _ in range(4)]
    assert horizons == [3, 3, 3, 1000]
    assert len(spy().seen) == 4


def test_a_policy_is_not_kept_waiting_longer_than_it_can_be(spied):
    Path("spy.py").write_text(SPY + "    longest_wait = 2\n")
    bandit, spy = spied()
    ids = [bandit.choose(time=at(0)).id for _ in range(3)]
    assert spy().updates == [(0, 0, 0.0)]
    assert [bandit.reward(id, 1, at(0)) for id in ids] == [False, True, True]


def test_propensities_are_the_chances_of_the_choices(spied):
    bandit, _ = spied(explore=0.3, arms=["a", "b", "c"])
    log = pd.DataFrame([bandit.choose() for _ in range(1500)])
    assert log.groupby("arm")["propensity"].unique().explode().tolist() == pytest.approx([0.8, 0.1, 0.1])
    assert log["arm"].value_counts(normalize=True).sort_index().tolist() == pytest.approx(
        [0.8, 0.1, 0.1], abs=0.03
    )
    assert bandit.choose(["b"]).propensity == 1


def test_estimates_match_a_worked_interval(spied):
    bandit, _ = spied()
    for second in range(20):
        bandit.reward(bandit.choose(time=at(second)).id, second >= 15, at(second))
    # Agresti and Coull's interval for 5 of 20.
    assert bandit.estimates().iloc[0, 3:].tolist() == pytest.approx([0.25, 0.1081, 0.4725], abs=1e-4)
    assert bandit.estimates().iloc[1, 1:].tolist() == pytest.approx([0, 0, math.nan, 0, 1], nan_ok=True)
    assert bandit.estimates(since=at(14)).loc[0, ["choices", "rate"]].tolist() == [6, 5 / 6]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *((f"reward({id}, 1)", "no choice has the ID") for id in (0, 2, "'x'", None, True, 1.0, 10**400)),
        *(
            (f"reward(1, {value})", "finite number")
            for value in ("math.nan", 10**400, "'1'", None, "[1]", "1j")
        ),
        ("reward(1, 1e6)", r"1e\+06 is outside reward_range=\(0, 1\)"),
        ("reward(1, -0.1)", "outside"),
        *((f"reward(1, 1, {time})", "must be a datetime") for time in (1.7e9, "'noon'", "pd.NaT")),
        ("choose(time=np.datetime64('NaT'))", "must be a datetime"),
        ("choose([])", "no live arm"),
        ("choose('a')", "list of names"),
        ("choose({'device': 'phone'})", "list of names"),
        ("choose(['a', 'b', 'a'])", "'a' twice"),
        *((f"choose([{arm}])", "arm's name") for arm in (None, "' '", True, 1.5, ["a"], r"'\ud800'")),
        *((f"choose(context={context})", "dict by name") for context in ([1.0], {1: 2})),
        *((f"choose(context={{'x': {x}}})", "finite number") for x in ("math.nan", 10**400, 1e200, [1])),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_call_is_refused_and_changes_nothing(call, message):
    bandit, twin = (Bandit(policy="thompson", arms=["a", "b"], explore=0.5) for _ in range(2))
    assert bandit.choose(time=START) == twin.choose(time=START)
    with pytest.raises(UsageError, match=message):
        eval(f"bandit.{call}")
    assert [bandit.choose(time=START) for _ in range(20)] == [twin.choose(time=START) for _ in range(20)]
    assert bandit.log().equals(twin.log())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no such file"),
        ({"policy": "thomson"}, "Did you mean 'thompson'"),
        ({"policy": "best_fixed_arm"}, "only a run knows"),
        ({"policy": "exp3", "arms": ["a"]}, "two or more"),
        ({"policy": "ucb1", "wiat": 3}, "wiat"),
        ({"explor": 0.1}, "Did you mean 'explore'"),
        ({"wait": 0}, "wait must be"),
        ({"wait": math.inf}, "wait must be"),
        ({"explore": 2}, "explore must be"),
        ({"seed": -1}, "seed must be"),
        ({"reward_range": (1, 0)}, "lowest reward and then"),
        ({"arms": []}, "no live arm"),
    ],
)
def test_bad_settings_make_no_file(settings, message):
    with pytest.raises(UsageError, match=message):
        Bandit("a.db", **settings)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"policy": "ucb1"}, "policy=thompson, not ucb1"),
        ({"policy": "thompson", "prior": 1}, "policy.prior=2, not 1"),
        ({"sharpness": 2}, "policy.sharpness=.*, not 2"),
        ({"wait": 60}, "wait=1800, not 60"),
        ({"explore": 0}, "explore=0.05, not 0"),
        ({"seed": 1}, "seed=0, not 1"),
        ({"reward_range": (0, 2)}, r"reward_range=\[0,1\], not \[0,2\]"),
        ({"arms": ["x"]}, "none of these"),
    ],
)
def test_a_journal_keeps_its_settings(settings, message):
    Bandit("a.db", "thompson", ["a", "b"], prior=2).close()
    before = Path("a.db").read_bytes()
    with pytest.raises(UsageError, match=message):
        Bandit("a.db", **settings)
    assert Path("a.db").read_bytes() == before
    Bandit("a.db", {"thompson": {"prior": 2}}, ["b", "c"], wait=1800).close()
    assert Bandit("a.db").estimates()["arm"].tolist() == ["b", "c"]


def test_a_journal_opens_without_the_settings_that_are_newer_than_it():
    with Bandit("a.db", "sw_ucb", ["a", "b"], window=50, alpha=0.3) as bandit:
        params = bandit._journal.settings["all_params"]
        bandit._journal.store_settings({"all_params": {key: params[key] for key in ("window", "alpha")}})
        bandit._journal.rows("DELETE FROM settings WHERE name = 'horizon'")
    assert len(params) > 2
    assert Bandit("a.db", window=50).choose().id == 1


def test_a_journal_is_read_in_a_folder_that_cannot_be_written_to(monkeypatch):
    with Bandit("a ?#%20.db", "thompson", ["a"]) as bandit:
        bandit.choose()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert len(Journal(Path("a ?#%20.db")).table()) == 1
    assert os.listdir() == ["a ?#%20.db"]  # noqa: PTH208
    with pytest.raises(UsageError, match="writable folder"):
        Bandit("a ?#%20.db").choose()


def test_other_files_are_refused_and_left_alone():
    Bandit("later.db", "thompson").close()
    for name, statement in ("later.db", "PRAGMA user_version = 2"), ("shop.db", "CREATE TABLE orders (id)"):
        database = sqlite3.connect(name)
        database.execute(statement)
        database.close()
    Path("log.csv").write_text("arm,reward\n" * 100)
    Path("byte").write_text("x")
    Path("cut.db").write_bytes(Path("later.db").read_bytes()[:5000])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for path in before:
        message = {"later.db": "from a later nsbench", "cut.db": "damaged"}.get(path.name, "not the journal")
        with pytest.raises(UsageError, match=message):
            Bandit(path, "thompson")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    for path, message in (".", "must be a file"), ("no/a.db", "no folder"), (3, "must name a file"):
        with pytest.raises(UsageError, match=message):
            Bandit(path, "thompson")


def test_a_users_policy_must_be_given_again_and_must_choose_a_live_arm(spied):
    bandit, _ = spied("a.db", pick=1)
    with pytest.raises(RunError, match="invalid or absent"):
        bandit.choose(["a"])
    with pytest.raises(RunError, match="invalid or absent"):
        spied(pick=9)[0].choose()
    assert bandit.choose() == (1, "b", 1.0)
    with pytest.raises(UsageError, match="your own Spy"):
        Bandit("a.db")


def test_a_closed_bandit_says_so_and_none_is_pickled():
    with (
        Bandit(policy="thompson", arms=["a"]) as bandit,
        pytest.raises(UsageError, match="cannot be pickled"),
    ):
        pickle.dumps(bandit)
    with pytest.raises(UsageError, match="closed"):
        bandit.choose()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "batch", "wait"), [("auto", 10, 3), ("thompson", 1, 7), ("sw_ucb", 5, 1)])
def test_shuffled_and_missing_rewards_give_the_choices_of_a_run_with_that_delay(name, batch, wait):
    """A batch of visitors comes each second. Only their clicks are reported, as their wait ends."""
    means, lateness = [[0.2, 0.5, 0.3], [0.6, 0.2, 0.3]], {"batch": batch, "delay": batch * wait}
    env = {"piecewise": {"means": means, "horizon": 600, **lateness}}
    blocks = cell(env).env.blocks(generator(3, ENVIRONMENT))
    paid = [[block.reward(i, arm) for arm in range(3)] for block in blocks for i in range(len(block.draws))]
    bandit, arms = Bandit(None, name, [0, 1, 2], wait=wait, explore=0, seed=3, horizon=600), []
    for second in range(600 // batch):
        arms += [bandit.choose(time=at(second)).arm for _ in range(batch)]
        for t in np.random.default_rng(second).permutation(batch) + (second - wait) * batch:
            if t >= 0 and paid[t][arms[t]]:
                assert bandit.reward(t + 1, 1, at(second))
    assert arms == play(env, name, seeds=(3,), curve_points=600)["arm"][0].tolist()


@pytest.mark.slow
def test_no_call_after_the_constructor_compiles(monkeypatch):
    bandit = Bandit(policy="auto_context", arms=["a"], horizon=5)
    monkeypatch.setattr(numba_compiler, "CallGraph", None)
    for visitor in range(40):
        context = {"kind": str(visitor % 7), "age": visitor} if visitor > 10 else None
        bandit.reward(bandit.choose(range(visitor // 3 + 1), context=context).id, visitor % 2)
    assert bandit.estimates()["choices"].sum() == 40


@pytest.mark.parametrize("name", POLICIES)
def test_every_policy_serves_with_the_code_of_its_constructor(name, monkeypatch):
    from nsbench._compiler.numba_state import built_in_type_of

    compiled = []

    def note_types(loop, args, *_, **__):
        compiled.append(tuple(map(built_in_type_of, args)))
        return loop

    monkeypatch.setattr(served_policy, "compile_for", note_types)
    bandit, ahead = Bandit("a.db", name, ["a", "b"], horizon=10, wait=3), set(compiled)
    grows = bandit._policy.can.takes_mask

    def visit(bandit, t):
        context = {"kind": str(t // 4)} if t > 3 or name in NEED_A_CONTEXT + NEED_A_CLOCK else None
        choice = bandit.choose(["a", t // 3] if grows else None, at(t), context)
        bandit.reward(choice.id, t % 3 / 2, at(t + t % 5))
        return choice

    twin = Bandit(None, name, ["a", "b"], horizon=10, wait=3)
    assert [visit(bandit, t) for t in range(15)] == [visit(twin, t) for t in range(15)]
    bandit._policy.built(50, 9, plans.horizon_for(10**7, None))
    assert set(compiled) == ahead
    bandit = Bandit("a.db")
    assert [visit(bandit, t) for t in range(15, 25)] == [visit(twin, t) for t in range(15, 25)]
