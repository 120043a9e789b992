import dataclasses
import re
import sqlite3
from datetime import UTC, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_services import SERVICES, START, Service, serve

import nsbench
from nsbench._data.logs.log_format import LogFormat
from nsbench._evaluate.checks.withholding import reason_to_withhold
from nsbench._evaluate.earnings import earnings_of
from nsbench._evaluate.log import history
from nsbench._evaluate.log.reading import read
from nsbench._evaluate.significance.difference_test import difference_of

QUICK = "compiled=false n_jobs=1 runs=20 curve_points=20 env.horizon=600"
FORM = LogFormat("arm", "reward", "time", is_journal=True)


def served(rates, visitors=1500, context=lambda device, rng: None, **settings):
    settings = {"policy": "thompson", "explore": 0.3, "wait": 50} | settings
    return serve(Service(rates, settings, visitors, context), "a.db", 0)


def swapping(time, device):
    return {"total": 0.6, "NA": 0.1} if time < 0.5 else {"total": 0.1, "NA": 0.6, '<b>"': 0.2}


def program(printed):
    return re.search(r"import nsbench\n.*?\n\n", printed, re.DOTALL)[0]


def test_earnings_match_a_worked_case():
    # The even split's mean is (0.8 + 0.2) / 2, and the bandit's is (720 + 20) / 1000.
    reward, propensity = np.repeat([1.0, 0, 1, 0], [720, 180, 20, 80]), np.repeat([0.9, 0.1], [900, 100])
    _, total, (middle, low, high), even = earnings_of(reward, propensity, np.full(1000, 2))
    assert (middle, total, even) == pytest.approx((0.48, 740, 500))
    # The second arm's mean has an error of 0.04, half of which is in the even split's.
    assert (low, high) == pytest.approx((0.74 / 0.54 - 1, 0.74 / 0.46 - 1), abs=0.04)
    assert earnings_of(reward[::150], propensity[::150], np.full(7, 2)).uplift is None
    assert earnings_of(-reward, propensity, np.full(1000, 2)).uplift is None


@pytest.mark.parametrize(
    ("rates", "spread"), [([0.03, 0.05, 0.08], 0), ([0.85, 0.9, 0.97], 0), ([0.05] * 3, 0), ([0.05] * 3, 2)]
)
def test_the_interval_of_earnings_covers(rates, spread):
    rng, rates, covered = np.random.default_rng(0), np.array(rates), []
    for _ in range(300):
        arm = rng.choice(3, 5000, p=(chances := np.array([0.03, 0.03, 0.94])))
        reward = (rng.random(5000) < rates[arm]) * rng.lognormal(0, spread, 5000)
        if uplift := earnings_of(reward, chances[arm], np.full(5000, 3)).uplift:
            covered.append(uplift.low <= rates[arm].mean() / rates.mean() - 1 <= uplift.high)
    assert len(covered) > 250 and np.mean(covered) > 0.93


@pytest.mark.slow
def test_a_journal_needs_no_options_while_it_serves(cli, blank_figures):
    truth = served(swapping, policy="auto")
    with nsbench.Bandit("a.db") as bandit:
        silent = bandit.log().query("reward == 0")["id"].iloc[0]
        assert not bandit.reward(silent, 1, START)
        status, printed, _ = cli(
            f"evaluate a.db {QUICK} policy=sw_ucb policy.window=50 policy.alpha=0.3 out=out"
        )
        settled = bandit.log()["reward"].isna().argmax()
        clicks = bandit.log()["reward"][:settled].sum() - 1
    assert status == 0 and 1494 <= settled < 1500
    assert f"{settled:,} trials of 3 arms and {clicks:,.0f} successes" in printed
    assert f"left out the last {1500 - settled} choices" in printed and "counted 1 reward as 0" in printed
    assert {*pd.read_csv("out/arms.csv", na_filter=False)["arm"]} == {"total", "NA", '<b>"'}
    table = pd.read_csv("out/evaluation.csv").set_index(["method", "policy"])
    ran = table.loc["observed", "bandit_that_ran"]
    assert 0 < ran["uplift_low"] < truth.uplift(settled) < ran["uplift_high"]
    assert ("replay", "sw_ucb") in table.index
    assert nsbench.load("out").manifest["envs"]["log"]["settings"]["delay"] in (4, 5)  # A click is sooner.

    assert printed.splitlines()[-1].startswith("Verdict: deploy sw_ucb.")
    exec(program(printed), names := {})
    assert names["bandit"].estimates()["arm"].tolist() == ["total", "NA", '<b>"']
    assert "&lt;b&gt;" in re.search("<pre>.*</pre>", Path("out/report.html").read_text(), re.DOTALL)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "stored"),
    [
        ("policy=sw_ucb policy.window=60 policy.alpha=0.3", {"params": {"window": 60, "alpha": 0.3}}),
        ("policy=mine --config-dir conf", {"policy": "mine"}),
        ("policy=custom policy.target=mine.py:mine", {"policy": "mine", "is_own_code": True}),
    ],
)
def test_the_printed_program_deploys_the_policy_that_was_tried(cli, blank_figures, keys, stored):
    Path("conf/policy").mkdir(parents=True)
    Path("conf/policy/mine.yaml").write_text("defaults: [sw_ucb, _self_]\nwindow: 60\nalpha: 0.3\n")
    Path("mine.py").write_text(
        "from nsbench.policies import *\n"
        "def mine(n_arms, horizon):\n    return Composed(sliding_window(n_arms, horizon, 60), ucb(0.3))\n"
    )
    rows = [f"{day},{ad},200,{140 if (day < 4) == (ad == 'a') else 20}" for day in range(8) for ad in "ab"]
    Path("ads.csv").write_text("\n".join(["day,ad,shown,clicks", *rows]))
    printed = cli(f"evaluate ads.csv --arm ad --reward clicks --trials shown --time day {QUICK} {keys}")[1]
    exec(program(printed), names := {})
    assert names["bandit"]._journal.settings.items() >= (stored | {"arms": ["a", "b"]}).items()
    assert names["bandit"].choose().id == 1


@pytest.mark.slow
def test_a_bandit_that_beats_all_the_options_is_kept(cli, blank_figures):
    served(swapping, policy="auto")
    printed = cli(f"evaluate a.db {QUICK} policy=uniform out=out")[1]
    assert printed.splitlines()[-1].startswith("Verdict: keep the bandit that ran.")
    assert pd.read_csv("out/evaluation.csv").query("recommended")["policy"].tolist() == ["bandit_that_ran"]


@pytest.mark.slow
def test_to_deploy_the_policy_that_ran_is_to_reopen_its_journal(cli, blank_figures):
    served(swapping, policy="auto")
    lines = program(cli(f"evaluate a.db {QUICK} policy=auto")[1])
    exec(lines, names := {})
    assert "choose(arms=live_arms)" in lines and names["bandit"].choose(["NA"]).id == 1501


@pytest.mark.slow
def test_without_exploration_no_gain_is_claimed(cli, blank_figures):
    served(swapping, explore=0)
    printed = cli(f"evaluate a.db {QUICK} policy=uniform")[1]
    assert "cannot be told, as it ran with explore=0" in printed


def test_an_arm_that_was_live_and_not_chosen_is_not_absent():
    served(lambda time, device: {"a": 0.9, "b": 0.0} | ({"c": 0.0} if 0.3 <= time < 0.4 else {}), explore=0)
    found = read([Path("a.db")], FORM).history
    assert dict(zip(found.arms, found.timeline.traffic @ found.timeline.live, strict=True)) == {
        **dict.fromkeys("ab", len(found.step)),
        "c": 150,
    }


@pytest.mark.slow
def test_an_arm_for_better_visitors_is_no_better_for_that_and_cannot_be_simulated(cli, blank_figures):
    served(SERVICES["An arm for phones only"].rates, 6000, lambda device, rng: {"device": device})
    found = read([Path("a.db")], FORM).history
    rates = pd.Series(found.rows.reward).groupby(found.rows.arm).mean()
    assert rates[found.arms.index("app")] > 1.5 * rates.min()
    assert not difference_of(found).is_shown
    printed = cli("evaluate a.db out=out")[1]
    assert "who were offered 'app' respond unlike the others" in printed.splitlines()[-1]
    ran = pd.read_csv("out/evaluation.csv").dropna(subset="uplift").squeeze()
    assert ran["uplift_low"] < 0 < ran["uplift_high"] and not ran["recommended"]


def test_an_audience_is_found_although_the_policy_keeps_it_to_its_own_arm():
    def rates(time, device):
        return {"a": 0.3, "b": 0.3, "app": 0.6} if device == "phone" else {"a": 0.1, "b": 0.1}

    served(rates, 4000, explore=0.1)
    assert "who were offered 'app'" in reason_to_withhold(read([Path("a.db")], FORM))


def test_an_audience_that_clicks_as_often_but_buys_more_is_found():
    rng = np.random.default_rng(0)
    with nsbench.Bandit("a.db", policy="uniform", wait=1, reward_range=(0, 50)) as bandit:
        for visitor, is_member in enumerate(rng.random(6000) < 0.5):
            time = START + timedelta(seconds=10 * visitor)
            choice = bandit.choose(["a", "b", "app"] if is_member else ["a", "b"], time)
            if rng.random() < 0.3:
                bandit.reward(choice.id, 50 if rng.random() < (0.14 if is_member else 0.01) else 1, time)
    assert "who were offered 'app'" in reason_to_withhold(read([Path("a.db")], FORM))


@pytest.mark.parametrize("on_phones", [[], ["app"]])
def test_rates_that_jump_as_an_arm_arrives_are_no_audience(on_phones):
    def rates(time, device):
        arms = ["a", "b", f"new {int(time * 3)}", *(on_phones if device == "phone" else [])]
        return dict.fromkeys(arms, 0.1 if int(time * 3) % 2 else 0.9)

    served(rates, 3000, policy="uniform")
    assert not reason_to_withhold(read([Path("a.db")], FORM))


@pytest.mark.slow
def test_arms_that_are_live_at_random_and_in_any_order_are_compared(monkeypatch):
    rng, rates = np.random.default_rng(1), {"a": 0.1, "b": 0.1, "c": 0.1, "d": 0.1, "e": 0.3}
    served(lambda time, device: {arm: rates[arm] for arm in rng.permutation([*rates])[:3]}, 3000)
    reading = read([Path("a.db")], FORM)
    assert reading.served.live_arms.shape == (10, 5)
    assert difference_of(reading.history).is_shown and not reason_to_withhold(reading)
    monkeypatch.setattr(history, "_MOST_CELLS", 10)
    assert "in too many ways" in reason_to_withhold(read([Path("a.db")], FORM))


@pytest.mark.slow
def test_visitors_in_other_time_zones_are_not_compared():
    rng, zones = np.random.default_rng(0), [timezone(timedelta(hours=hours)) for hours in (1, -5)]
    with nsbench.Bandit("a.db", "auto", ["a", "b", "c"]) as bandit:
        for visitor, zone in enumerate(rng.integers(2, size=5000)):
            time = (START.replace(tzinfo=UTC) + timedelta(seconds=10 * visitor)).astimezone(zones[zone])
            bandit.reward(bandit.choose(time=time).id, rng.random() < (0.3, 0.03)[zone], time)
    assert not difference_of(read([Path("a.db")], FORM).history).is_shown


@pytest.mark.slow
@pytest.mark.parametrize(("policy", "numbers"), [("lin_ucb", False), ("lin_ucb", True), ("thompson", True)])
def test_rows_are_weighted_if_the_policy_saw_more_than_the_segments(policy, numbers):
    def context(device, rng):
        return {"device": device, "site": "shop"} | {"age": rng.random()} if numbers else {"device": device}

    served(SERVICES["Devices disagree"].rates, 400, context, policy=policy)
    reading = read([Path("a.db")], FORM)
    assert reading.form.context == ("age", "device")[not numbers :]
    assert (reading.history.rows.propensity is not None) == (policy == "lin_ucb" and numbers)
    assert read([Path("a.db")], FORM, ignored=reading.form.context).history.segments is None


def test_a_context_can_name_the_visitor():
    served(swapping, 200, lambda device, rng: {"user_id": int(rng.integers(7)), "reward": device})
    reading = read([Path("a.db")], dataclasses.replace(FORM, unit="user_id"))
    assert (reading.history.rows.unit.max(), reading.form.context) == (6, ("context.reward",))


def test_what_cannot_be_evaluated_is_refused(cli):
    sqlite3.connect("shop.db").execute("CREATE TABLE orders (id)").connection.close()
    nsbench.Bandit("empty.db", "thompson").close()
    with nsbench.Bandit("waiting.db", "thompson") as waiting, nsbench.Bandit("one.db", "thompson") as one:
        waiting.choose(["a", "b"])
        one.reward(one.choose(["a"]).id, 1)
    serve(Service(lambda time, device: {"a": 0, "b": 0}, {"policy": "thompson"}, 99), "silent.db", 0)
    for words, message in {
        "evaluate shop.db": "not the journal of an nsbench.Bandit",
        "evaluate empty.db": "no choices yet",
        "evaluate waiting.db": "spans less than the wait of 1,800 seconds",
        "evaluate one.db": "a single arm, 'a'",
        "evaluate silent.db": "Check that reward() is called",
        "evaluate one.db --time none": "Drop --time",
        "evaluate none.db": "no such file",
        "evaluate one.db empty.db": "evaluated alone",
        "evaluate one.db --arm banner": "Drop --arm",
        "data log one.db --arm arm --reward reward --out pools.csv": "is a SQLite database",
    }.items():
        status, _, errors = cli(words)
        assert (status, message in errors) == (2, True), errors
