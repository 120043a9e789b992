"""env=stream: a labelled table as a problem."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cell, play

import nsbench
from nsbench._data.stream_file import standardised
from nsbench._report.analysis.comparisons import pairwise
from nsbench._report.analysis.merged_results import MergedResults

TABLE = "price,device,bought\n1,phone,hat\n3,desk,cap\n2,phone,hat\n"


def stream(text, **settings):
    Path("s.csv").write_text(text)
    return {"stream": {"path": "s.csv", "label": "bought", **settings}}


def block_of(env):
    return next(cell(env).env.blocks(np.random.default_rng(0)))


def test_a_table_by_hand():
    found, block = cell(stream(TABLE)), block_of(stream(TABLE))
    assert (found.env_label, found.env.arm_names, found.env.has_clock) == ("stream", ["cap", "hat"], False)
    assert block.contexts[:, 0].tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert block.draws.tolist() == [[0, 1], [1, 0], [0, 1]]
    assert play(stream(TABLE), "best_fixed_arm")["totals"][0, 0] == 1
    assert "ends after 3 rounds" in cell(stream(TABLE, horizon=9)).env.warnings()[0]


@pytest.mark.parametrize(
    "text",
    [
        ",price,device,bought\n0,1,phone,hat\n1,3,desk,cap\n2,2,phone,hat\n",
        "Price;device;Bought\r\n1,5; phone;hat\r\n3,5;desk;cap\r\n2,5;phone ;hat\r\n",
        "price,device,bought\n$10.00,phone,hat\n$30.00,desk,cap\n$20.00,phone,hat\n",
    ],
)
def test_as_users_save_it(text):
    assert block_of(stream(text)).contexts == pytest.approx(block_of(stream(TABLE)).contexts)


@given(st.lists(st.floats(-1e6, 1e6).map(round), min_size=2, max_size=30))
def test_a_score_uses_only_the_rows_down_to_its_own(values):
    expected = [(x - np.mean(values[:n])) / (np.std(values[:n]) or 1) for n, x in enumerate(values, 1)]
    assert standardised(1e9 + np.array([values], float).T)[:, 0] == pytest.approx(np.clip(expected, -5, 5))


def test_a_column_of_dates_is_the_clock_unless_it_is_ignored():
    text = "when,x,bought\n2024-01-01 10:00,1,a\n2024-01-01 11:00,2,b\n"
    for settings in ({}, {"time": "when"}):
        block = block_of(stream(text, **settings))
        assert (np.diff(block.times).tolist(), block.contexts.shape) == ([3600], (2, 1, 1))
    assert not cell(stream(text, ignore="when")).env.has_clock


def test_the_weekday_and_the_hour_stay_features_beside_the_clock():
    text = "day,weekday,{},bought\n2024-01-01,Monday,{},a\n2024-01-02,Tuesday,{},b\n"
    for cells, features in ((("hour", 9, 10), 3), (("at", "09:00", "10:00"), 2)):
        block = block_of(stream(text.format(*cells)))
        assert (np.diff(block.times).tolist(), block.contexts.shape[2]) == ([25 * 3600], features)


def rows(count, cells):
    return "user,bought\n" + "".join(f"{cells(row)},{'ab'[row % 2]}\n" for row in range(count))


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (
            rows(9000, lambda row: f"u{row % 3000}"),
            {},
            "column 'user' has 3,000 different values.*env.ignore",
        ),
        (rows(50, lambda row: f"u{row}"), {}, "column 'user' has 50 different values"),
        (rows(50, str), {"label": "user"}, "50 different values, and each would be an arm"),
        (TABLE.replace("3,", "NaN,"), {}, "line 3: 'NaN' in column 'price' is not a number"),
        (TABLE.replace("3,", ","), {}, "line 3: column 'price' is empty"),
        (TABLE.replace("3,", "3o,"), {}, "'3o' in column 'price'"),
        (TABLE.replace("cap", ""), {}, "line 3: column 'bought' is empty"),
        (TABLE, {"label": "bougth"}, "Did you mean 'bought'"),
        (TABLE, {"label": None}, "set env.label=COL"),
        (TABLE, {"time": "price"}, "is not a date"),
        ("day,bought\n2024-01-02,a\n2024-01-01,b\n", {}, "line 3.*Sort the rows"),
    ],
    ids=range(11),
)
def test_a_bad_table_is_named(text, settings, message):
    with pytest.raises(nsbench.UsageError, match=message):
        cell(stream(text, **settings))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("x,bought\n" + "1,a\n" * 30 + "2,b\n" * 30, "is sorted by 'bought'"),
        ("user_id,bought\nu1,a\nu1,b\n", "'user_id' is part of the context"),
    ],
)
def test_a_doubtful_table_gets_a_warning(text, warning, caplog):
    cell(stream(text))
    assert warning in caplog.text


@pytest.mark.parametrize("last", ["Total,2", "3,Total"])
def test_a_last_row_of_totals_is_refused(last):
    with pytest.raises(nsbench.UsageError, match=r"line 4: 'Total' .* looks like a row of totals"):
        cell(stream(f"x,bought\n1,a\n2,b\n{last}\n"))


def test_copies_of_one_run_are_compared_exactly_and_their_tuning_is_called_hindsight(cli):
    words = "env=context_rain env.horizon=200 runs=3 compiled=false n_jobs=1"
    assert cli(f"run {words} policy=ucb1,lin_ucb,uniform out=o")[0] == 0
    pairs = pairwise(MergedResults(["o"]), "context_rain")
    is_random = (pairs[["policy", "against"]] == "uniform").any(axis=1)
    assert pairs.loc[~is_random, ["test", "significant"]].values.tolist() == [["exact", True]]
    assert set(pairs["test"][is_random]) == {"paired"}
    assert "that tuning is hindsight" in cli(f"tune {words} policy=sw_ucb policy.window=9,50 out=t")[2]


def test_the_bundled_streams():
    """Always guessing the commonest class makes this many mistakes."""
    for name, shape, mistakes in (("context_rain", (8,), 5698), ("context_smog", (8,), 10_257)):
        assert (cell(name).env.context_shape, cell(name).env.has_clock) == (shape, "smog" in name)
        assert play(name, "best_fixed_arm")["totals"][0, 0] == mistakes


def test_a_tuned_experiment_keeps_the_column_of_labels(cli):
    stream(TABLE)
    words = (
        "env=stream env.path=s.csv env.label=bought policy=lin_ucb policy.alpha=0.1,1 compiled=false n_jobs=1"
    )
    assert cli(f"tune {words} out=o")[0] == 0
    assert cli("run --config-dir o/conf experiment=tuned compiled=false n_jobs=1 out=again")[0] == 0
    assert nsbench.load("again").runs.equals(nsbench.load("o").runs)
    assert set(nsbench.load("o").runs["env"]) == {"stream"}
