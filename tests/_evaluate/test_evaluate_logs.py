"""Logs that mislead: what `evaluate` concludes from each before it plays any policy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_logs import KINDS, arrivals, totals, visits

from nsbench._data.logs.log_format import LogFormat
from nsbench._evaluate.checks.withholding import reason_to_withhold
from nsbench._evaluate.log.reading import read
from nsbench._evaluate.model.rates import RateModel
from nsbench._evaluate.ranking import Ranking
from nsbench._evaluate.significance.difference_test import difference_of
from nsbench._evaluate.simulation.worlds import Worlds


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def reading_of(log, ignored=(), **options):
    log.to_csv("log.csv", index=False)
    usual = {"trials": "trials" if "trials" in log else None, "guess_time": True}
    return read([Path("log.csv")], LogFormat("arm", "reward", **usual | options), ignored)


def outcome(log, ignored=(), **options):
    reading = reading_of(log, ignored, **options)
    return reason_to_withhold(reading) or ("differ" if difference_of(reading.history).is_shown else "same")


def by_device(rng, shares, lift=1.0):
    """Phones click more, and `shares` of the desktops and of the phones see arm 1."""
    day = arrivals(rng, 8000, 7)
    is_phone = rng.random(len(day)) < 0.5
    chance = np.array(shares)[1 * is_phone]
    arm = rng.random(len(day)) < chance
    log = visits(rng, day, arm, np.where(is_phone, 0.2, 0.05) * lift**arm)
    return log, np.where(is_phone, "phone", "desktop"), np.where(arm, chance, 1 - chance)


@pytest.mark.parametrize("kind", ["many_thin", "weekend_split", "evening_split", "ramp"])
def test_equal_arms_give_no_winner(kind):
    assert outcome(KINDS[kind](0).log) == "same"


@pytest.mark.parametrize(
    ("kind", "fix"), [("repeat_visitors", "--unit user_id"), ("running_totals", "--cumulative")]
)
def test_the_verdict_is_withheld_until_the_option_that_it_names_is_given(kind, fix):
    case = KINDS[kind](0)
    assert fix in outcome(case.log)
    assert outcome(case.log, **case.needs) == "same"


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", ["small_difference", "paused", "refund", "from_a_bandit", "lone_winner", "daily_cycle"]
)
def test_real_gains_are_found(kind):
    case = KINDS[kind](0)
    reading = reading_of(case.log)
    model = RateModel(reading.history)
    ranking, env = Ranking(model), Worlds(model, model.volume)
    assert (reason_to_withhold(reading), model.difference.is_shown) == ("", True)
    if case.best_arm is not None:
        assert (ranking.arms[ranking.best], ranking.chance_best.max() > 0.95) == (str(case.best_arm), True)
    even, best = (case.truth.rounds @ each(case.truth.means, axis=1) for each in (np.nanmean, np.nanmax))
    reward, regret = np.array([env.baselines(number) for number in range(200)]).T
    assert np.median(regret / reward) == pytest.approx(best / even - 1, rel=0.1 if model.has_cycles else 0.4)


def test_the_cookie_cats_test_has_a_winner():
    """Players who came back after seven days, from the public test of where to put the game's first gate."""
    log = pd.DataFrame({"arm": ["gate_30", "gate_40"], "trials": [44_700, 45_489], "reward": [8502, 8279]})
    ranking = Ranking(RateModel(reading_of(log).history))
    assert (outcome(log), ranking.arms[ranking.best]) == ("differ", "gate_30")
    assert 0 < ranking.lead.low < 0.1902 / 0.1820 - 1 < ranking.lead.high


def test_the_one_column_of_dates_is_the_time():
    log = KINDS["ramp"](0).log
    assert "column 'time' is taken as the time" in reading_of(log).notes[0]
    assert outcome(log, guess_time=False) == "differ"
    coarser = log.assign(saved="2025-06-01", month=log["time"].dt.strftime("%Y-%m"))
    assert reading_of(coarser[coarser.columns[::-1]]).form.time == "time"
    unrelated = log.assign(joined=log["time"].sample(frac=1, random_state=0).to_numpy())
    assert "several columns hold dates ('time' and 'joined')" in outcome(unrelated)
    assert outcome(unrelated, ["joined"]) == "same"
    for fault in ("", "soon"):
        times = log["time"].astype(str).mask(log.index == 3, fault)
        assert "dates cannot be read" in outcome(log.assign(time=times))
    assert "--date-order" in outcome(log[:20].assign(time=log["time"].dt.strftime("%d/%m/%Y")))
    assert "give --time day" in outcome(log.assign(day=log.pop("time").dt.day))


def test_a_ramp_shows_in_the_order_of_the_rows(rng):
    late = np.linspace(0, 1, 8000)
    log = visits(rng, late, rng.random(8000) < 0.1 + 0.8 * late, 0.05 + 0.2 * late).drop(columns="time")
    assert "change down the file" in outcome(log)
    assert outcome(log.reset_index(), time="index") == "same"


@pytest.mark.parametrize(("name", "form"), [("clock", "%H:%M:%S"), ("Hour of day", "%H"), ("row", "")])
def test_the_time_of_day_may_have_a_column_of_its_own(rng, name, form):
    day = arrivals(rng, 8000, 7)
    is_evening = day % 1 >= 0.75
    log = visits(rng, day, rng.random(8000) < 0.3 + 0.5 * is_evening, 0.05 + 0.2 * is_evening)
    log = log.assign(**{name: log["time"].dt.strftime(form)}, time=log["time"].dt.date)
    assert ("same" if form else "change down the file") in outcome(log)


def test_thin_traffic_is_not_pooled_across_a_change_of_split(rng):
    day = arrivals(rng, 2200, 728)
    is_weekend = day % 7 >= 5
    log = visits(rng, day, rng.random(2200) < 0.1 + 0.8 * is_weekend, 0.1 + 0.6 * is_weekend)
    assert outcome(log) == "same"


def test_a_few_stores_that_keep_their_arms_are_units(rng):
    store = rng.integers(10, size=8000)
    rates = np.array([0.02, 0.05, 0.1, 0.12, 0.2, 0.03, 0.1, 0.15, 0.2, 0.25])
    log = visits(rng, arrivals(rng, 8000, 7), store // 5, rates[store])
    assert "--unit store" in outcome(log.assign(store=store))
    assert outcome(log.assign(store=store), unit="store") == "same"
    assert outcome(log.assign(creative=store)) == "differ"


def test_visitors_may_have_ids_with_a_point():
    log = KINDS["repeat_visitors"](0).log
    assert "--unit user_id" in outcome(log.assign(user_id=log["user_id"].map("1{:06}.17000014".format)))


def test_totals_that_were_read_as_single_trials_are_withheld(rng):
    assert "give --trials trials" in outcome(totals(rng, [700, 300], np.full((14, 2), 0.05)), trials=None)


def test_segments_are_found_in_totals_and_events_and_beside_one_that_never_clicks(rng):
    log, device, _ = by_device(rng, [0.25, 0.75])
    days = log.groupby([log["time"].dt.date, "arm", pd.Series(device == "phone", name="mobile")])["reward"]
    assert "differs by 'mobile'" in outcome(days.agg(reward="sum", trials="size").reset_index())
    log = log.assign(device=device, user=log.index)
    events = pd.concat([log.assign(reward="view"), log[log["reward"] == 1].assign(reward="buy")])
    assert "differs by 'device'" in outcome(events, event="buy", unit="user")
    log.loc[log.index % 60 == 0, ["device", "reward"]] = "tv", 0
    assert "differs by 'device'" in outcome(log)


def test_arms_that_took_turns_cannot_be_compared(rng):
    trials = np.repeat([[500, 0], [0, 500]], 5, axis=0)
    assert "hardly ever shown at the same time" in outcome(
        totals(rng, trials, np.tile([0.03, 0.06], (10, 1)))
    )


def test_a_split_that_depended_on_the_visitor_is_found(rng):
    log, device, propensity = by_device(rng, [0.25, 0.75])
    assert "differs by 'device'" in outcome(log.assign(device=device))
    assert outcome(log.assign(device=device), ["device"]) == "differ"
    assert "Give --propensity p" in outcome(log.assign(p=propensity))
    assert outcome(log.assign(device=device, p=propensity), propensity="p") == "same"
    assert "differs by 'p'" in outcome(KINDS["wrong_propensity"](0).log)


def test_other_columns_of_a_fair_test_raise_no_alarm(rng):
    log, device, propensity = by_device(rng, [0.5, 0.5], lift=1.6)
    clicked, n = log["reward"], len(log)
    others = {
        "device": device,
        "p": propensity,
        "format": np.where(log["arm"], "video", "image"),
        "row_id": np.arange(n),
        "user": rng.integers(2000, size=n),  # Each visit gets an arm afresh.
        "bought": clicked * (rng.random(n) < 0.3),
        "came_back": rng.random(n) < 0.1 + 0.5 * clicked,
        "cost": clicked * rng.gamma(3, 1, n).round(2),
    }
    assert outcome(log.assign(**others)) == "differ"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda log, p: np.where(log["arm"], p, 1 - p), "imply"),
        (lambda log, p: np.ones(len(p)), "imply"),
        (lambda log, p: p / 2, "imply"),
        (lambda log, p: np.append(p[:-1], 1e-300), "a chance of 1e-300"),
    ],
)
def test_propensities_that_cannot_be_right_withhold_the_verdict(rng, cli, change, cause):
    log, _, propensity = by_device(rng, [0.25, 0.75])
    log.assign(p=change(log, propensity)).to_csv("log.csv", index=False)
    status, printed, _ = cli("evaluate log.csv --arm arm --reward reward --propensity p")
    assert (status, "the propensities cannot be right" in printed, cause in printed) == (0, True, True)


@pytest.mark.parametrize("traffic", [500 * 1.2 ** np.arange(28), 5000 * np.arange(1, 29)])
def test_growing_traffic_is_not_a_running_total(rng, traffic):
    log = totals(rng, traffic[:, None], np.full((28, 3), 0.04))
    assert reason_to_withhold(reading_of(log)) == ""
    assert "running totals" in outcome(log.assign(**log.groupby("arm")[["trials", "reward"]].cumsum()))


def test_a_stray_date_is_left_out(rng):
    log = totals(rng, 1000, np.tile([0.03, 0.05], (14, 1)))
    stray = pd.concat([log, log[:1].assign(time=pd.Timestamp("1970-01-01"))])
    clean, reading = reading_of(log, periods=7), reading_of(stray, periods=7)
    assert RateModel(reading.history).digest == RateModel(clean.history).digest
    assert "left out 1 row whose time is far from the rest of the log, such as 1970-01-01." in reading.notes
