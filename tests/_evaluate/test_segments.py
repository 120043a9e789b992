"""evaluate --context"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_logs import arrivals, visits

import nsbench
from nsbench._data.logs.log_format import LogFormat
from nsbench._evaluate.checks.withholding import reason_to_withhold
from nsbench._evaluate.log.reading import read
from nsbench._evaluate.model.rates import RateModel
from nsbench._evaluate.ranking import Ranking
from nsbench._evaluate.significance.crossover_test import crossover_p_value
from nsbench._evaluate.simulation.worlds import Worlds

CROSSED = [[0.10, 0.05], [0.20, 0.30]]


def totals(rates, trials=10_000):
    """With no noise. Both are [device, arm]."""
    trials = np.broadcast_to(trials, np.shape(rates))
    rows = [(f"d{d}", "abc"[arm], n, round(n * rates[d][arm])) for (d, arm), n in np.ndenumerate(trials)]
    return pd.DataFrame(rows, columns=["device", "arm", "trials", "reward"])


def reading_of(log, context=("device",), **options):
    log.to_csv("log.csv", index=False)
    trials = "trials" if "trials" in log else None
    form = LogFormat("arm", "reward", trials=trials, context=context, guess_time=True, **options)
    return read([Path("log.csv")], form)


def p_value(log):
    return crossover_p_value(reading_of(log).history, 1.0)


def test_the_p_value_is_that_of_the_weaker_reversal_times_the_comparisons():
    """In d0, 130 of 1000 against 100 of 1000 gives z = 2.10, and a one-sided p of 0.0178."""
    assert p_value(totals([[0.13, 0.10], [0.2, 0.4]], 1000)) == pytest.approx(2 * 0.0178, rel=0.03)


@pytest.mark.parametrize(
    "log",
    [
        totals([[0.02, 0.02], [0.3, 0.3]]),
        totals([[0.02, 0.04], [0.3, 0.31]]),  # The lead differs, and the leader does not.
        totals([[0.02, 0.02], [0.3, 0.3]], [[9000, 1000], [1000, 9000]]),
        totals([[0.10, 0.05, 0.3], [0.10, 0.05, 0.3]], [[90_000, 90_000, 200]]),  # The best has little data.
        totals([[0.10, 0.05, 0.4], [0.05, 0.10, 0.4]]),  # Only the losers change places.
        totals([[0.06, 0.04, 0.09], [0.04, 0.05, 0.08]], [[100_000, 100_000, 500]]),  # Both at once.
    ],
)
def test_no_gain_where_one_arm_is_best_everywhere(log):
    assert p_value(log) > 0.5


def daily(early, late, late_trials):
    days = [totals(early, [[3000], [1000]])] * 14 + [totals(late, late_trials)] * 14
    return pd.concat(one.assign(day=f"2024-01-{day:02}") for day, one in enumerate(days, 1))


def test_arms_that_change_places_over_time_are_not_taken_for_segments_that_disagree():
    before, after = [[0.06, 0.04], [0.072, 0.048]], [[0.04, 0.06], [0.048, 0.072]]
    assert p_value(daily(before, after, [[1000], [3000]])) > 0.5
    assert p_value(daily(CROSSED, CROSSED, [[1000], [3000]])) < 1e-6
    apart = daily(before, after, 3000).query("(device == 'd0') == (day < '2024-01-15')")
    assert p_value(apart) == 1


def test_each_segment_has_its_own_running_totals():
    log = daily(CROSSED, CROSSED, 500).reset_index(drop=True)
    plain = reading_of(log).history.rows
    log[["trials", "reward"]] = log.groupby(["device", "arm"])[["trials", "reward"]].cumsum()
    for found, expected in zip(reading_of(log, cumulative=True).history.rows, plain, strict=True):
        assert np.array_equal(found, expected)


def test_arms_are_compared_within_segments():
    """Arm b met the keen visitors, and so looks far better in the totals."""
    reading = reading_of(totals([[0.03, 0.02], [0.3, 0.2]], [[18_000, 2000], [2000, 18_000]]))
    table = Ranking(RateModel(reading.history)).table().set_index("arm")
    assert not reason_to_withhold(reading)
    assert table["rate"].to_dict() == pytest.approx({"a": 0.165, "b": 0.11}, rel=0.05)


def test_no_verdict_on_an_arm_that_a_large_segment_never_saw():
    log = totals([[0.12, 0.07], [0.06, 0.12]], [[7000, 0], [2400, 2400]]).query("trials > 0")
    assert "arm 'b' was hardly ever shown where device is 'd0'" in reason_to_withhold(reading_of(log))


def test_a_small_segments_interval_is_as_wide_as_its_own_counts_make_it():
    """Wilson's interval for 24 in 1,200 is 1.35% to 2.96%."""
    model = RateModel(reading_of(totals([[0.05, 0.05], [0.02, 0.02]], [[100_000], [600]])).history)
    rates = Ranking(model, 1).rates.mean(axis=1)
    assert np.quantile(rates, [0.025, 0.975]) == pytest.approx([0.0135, 0.0296], rel=0.1)


def test_worlds_give_each_segment_its_share_and_its_rates():
    model = RateModel(reading_of(totals(CROSSED, [[30_000], [10_000]])).history)
    (block,) = Worlds(model, 1000, show_segments=True).blocks(np.random.default_rng(0))
    is_second, by_name = block.contexts[:, 0, 1] == 1, np.argsort(model.arms)
    assert is_second.mean() == pytest.approx(0.25, abs=0.003)
    assert block.means[:, by_name] == pytest.approx(np.array(CROSSED)[1 * is_second], rel=0.12)


def test_numbers_come_in_bands_and_rare_values_are_pooled():
    rng = np.random.default_rng(0)
    log = visits(rng, arrivals(rng, 400, 1), np.arange(400) % 2, 0.3, age=np.arange(400) // 4)
    log["country"] = ["DE"] * 250 + [""] * 148 + ["FR", "IT"]
    assert reading_of(log, ("age",)).history.segments.names[::3] == ["age 0 to 24", "age 75 to 99"]
    assert "If its numbers are codes" in reading_of(log, ("age",)).notes[-1]
    assert len(reading_of(log.assign(store=100 + log["age"] // 5), ("store",)).history.segments.names) == 20
    assert reading_of(log, ("Country",)).history.segments.names == ["DE", "(blank)", "(others)"]
    log["user_id"], log["site"] = np.arange(400), "ours"
    for column, message in {
        "user_id": "'user_id' has 400 different values",
        "site": "the same in every row",
        "arm": "is the arm",
        "contry": "Did you mean 'country'",
    }.items():
        with pytest.raises(nsbench.UsageError, match=message):
            reading_of(log, (column,))
    assert "If the arm decides" in reason_to_withhold(reading_of(log.assign(page=log["arm"]), ("page",)))


@pytest.mark.slow
def test_the_command_names_each_segments_arm_and_the_gain(cli):
    words = "evaluate log.csv --arm arm --reward reward --trials trials runs=4 env.horizon=500 n_jobs=1 out=o"
    totals(CROSSED).to_csv("log.csv", index=False)
    status, printed, _ = cli(f"{words} --context device policy=lin_ucb")
    assert status == 0 and "Verdict: choose by device, and ship arm a for 'd0'; arm b for 'd1'." in printed
    best = pd.read_csv("o/evaluation.csv").query("recommended").squeeze()
    assert (best["policy"], best["over_best_arm"]) == (
        "ship_by_segment",
        pytest.approx(0.2 / 0.175 - 1, abs=0.01),
    )
    assert pd.read_csv("o/segments.csv").query("chosen")[["segment", "arm"]].values.tolist() == [
        ["d0", "a"],
        ["d1", "b"],
    ]

    totals([[0.05, 0.06], [0.2, 0.24]]).to_csv("log.csv", index=False)
    printed = cli(f"{words} --context device policy=lin_ucb overwrite=true")[1]
    assert "not shown to pay" in printed and "Verdict: ship arm b" in printed
    assert "name their columns in --context" in cli(f"{words} policy=lin_ucb overwrite=true")[2]
    assert cli(f"{words} policy=uniform overwrite=true")[0] == 0
    assert not Path("o/segments.csv").exists()
