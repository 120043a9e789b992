"""A table's dates and traffic."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cell

from nsbench import UsageError
from nsbench._data.datasets import MeanTable
from nsbench.envs.tables import Table


def table(stamps, header="time", **keys):
    Path("t.csv").write_text("\n".join([f"{header},a,b", *(f"{stamp},0.2,0.6" for stamp in stamps)]))
    return {"table": {"path": "t.csv", **keys}}


def clock_of(env):
    found = cell(env, "auto_context", compiled=False).env
    return [str(time)[5:16] for time in found.times(np.arange(found.horizon)).astype("datetime64[s]")]


@pytest.mark.parametrize(
    ("stamps", "keys"),
    [
        (["2024-03-12 23:00", "2024-03-13 05:00"], {}),
        (["2024-03-12T23:00:00+09:00", "2024-03-13T05:00:00+09:00"], {}),
        (["12/03/2024 23:00", "13/03/2024 05:00"], {}),
        (["3/12/2024 11:00 PM", "3/13/2024 5:00 AM"], {}),
        (["1710284400", "1710306000"], {}),
        (["1710284400000", "1710306000000"], {}),
        (["2024-03-12,23", "2024-03-13,5"], {"header": "date,hour"}),
        (["23,2024-03-12", "5,2024-03-13"], {"header": "hour,date"}),
        (["2024-03-12,Tue,11 PM", "2024-03-13,Wed,5 am"], {"header": "date,weekday,hour"}),
        (["2024-03-12,23:00 - 23:59", "2024-03-13,05:00 - 05:59"], {"header": "Day,Time of day"}),
        (["2024-03-12T00:00+09:00,23", "2024-03-13T00:00+09:00,5"], {"header": "date,hour"}),
        (["2024-03-12T23:00:00Z", "2024-03-13T05:00:00+01:00"], {}),
        (["45363.95833", "45364.20833"], {"header": "date"}),
        (["45363.95833", "45364.20833"], {}),
    ],
)
def test_every_way_to_write_the_times_gives_one_clock(stamps, keys):
    assert clock_of(table(stamps, **keys)) == ["03-12T23:00", "03-13T05:00"]


@pytest.mark.parametrize(
    "times",
    [
        ["01:30", "03:00", "03:30"],  # Summer time starts.
        ["02:00", "02:30", "02:00", "02:30", "03:00"],  # It ends.
        ["02:00", "02:00", "03:00"],
        ["02:00+02:00", "02:30+02:00", "02:00+01:00", "03:00+01:00"],
    ],
)
def test_repeats_and_summer_time_keep_the_wall_clock(times):
    assert clock_of(table(f"2024-10-27 {time}" for time in times)) == [f"10-27T{time[:5]}" for time in times]


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        (["2024-01-02", "2024-01-03", "2024-01-01"], "line 4: .*before the row above"),
        (["2024-01-01 14:30", "2024-01-01 14:00"], "line 3: .*before the row above"),
        ([f"2024-01-0{day} 02:{minute}" for day in (1, 2) for minute in ("30", "00")], "line 5: .*before"),
        (["2024-01-01", "", "2024-01-03"], "line 3: .*Fill it in"),
        (["", "2024-01-02", "2024-01-03"], "line 2: .*Fill it in"),
        (["2024-01-01", "2024-01-32", "2024-01-03"], "line 3: .*not a date"),
        (["01/02/2024", "02/02/2024"], "line 2: .*env.date_order=dmy"),
    ],
)
def test_bad_times_are_refused_by_line_but_only_to_a_policy_that_reads_them(caplog, stamps, message):
    with pytest.raises(UsageError, match=f"{message}.*env.clock=false"):
        cell(table(stamps), "auto_context")
    assert not cell(table(stamps), "ucb1").env.has_clock
    assert "there is no clock" in caplog.text
    assert not cell(table(stamps, clock=False), "auto_context").env.has_clock


def test_a_zone_in_parquet_keeps_its_wall_clock():
    times = pd.date_range("2024-10-27 01:00", periods=3, freq="h", tz="Europe/Berlin")
    pd.DataFrame({"time": times, "a": 0.1, "b": 0.2}).to_parquet("t.parquet")
    assert clock_of({"table": {"path": "t.parquet"}}) == ["10-27T01:00", "10-27T02:00", "10-27T02:00"]


def test_epoch_numbers_may_repeat():
    assert clock_of(table([1710284400] * 2, "timestamp")) == ["03-12T23:00"] * 2


@pytest.mark.parametrize("bad", ["", "12h00", "25:00", "13 PM"])
@pytest.mark.parametrize("row", [0, 2])
def test_one_bad_time_of_day_is_refused_by_line(bad, row):
    stamps = [f"2024-01-01,{bad if hour == 9 + row else f'{hour}:00'}" for hour in range(9, 13)]
    with pytest.raises(UsageError, match=f"line {row + 2}: .*column 'time'"):
        clock_of(table(stamps, "date,time"))


@pytest.mark.parametrize(("second", "arms"), [("2024-01-02,3", 3), ("2024-01-01,3", 3), ("2024-01-01,8", 2)])
def test_a_column_named_hr_is_an_arm_unless_it_counts_through_a_day(second, arms):
    assert cell(table(["2024-01-01,7", second], "date,HR", reward="gaussian")).env.n_arms == arms


def test_traffic_has_the_files_decimal_mark_and_a_quiet_row_needs_no_means():
    Path("t.csv").write_text(
        "day;a;b;n\n01.02.2024;0,3;0,5;1.000\n02.02.2024;#DIV/0!;;0\n03.02.2024;0,3;0,5;500"
    )
    env = {"table": {"path": "t.csv", "traffic": "n"}}
    assert clock_of(env) == ["02-01T00:00"] * 2 + ["02-03T00:00"]
    assert not cell(env).env.has_absent_arms


def test_rows_that_get_no_round_are_reported():
    assert "2 rows have too little traffic" in cell(table([1000, 10, 10], "n", traffic="n")).env_warnings[0]
    assert not cell(table([1000, 10, 10], "n", traffic="n", horizon=500)).env_warnings


def test_the_order_of_a_date_can_be_given():
    assert clock_of(table(["01/02/2024", "02/02/2024"], date_order="mdy")) == ["01-02T00:00", "02-02T00:00"]


def test_rounds_follow_the_traffic():
    env = table(["2024-01-01,10", "2024-01-02,0", "2024-01-03,30"], "day,visits", traffic="visits", horizon=4)
    assert cell(env).env.arm_names == ["a", "b"]
    assert clock_of(env) == ["01-01T00:00"] + ["01-03T00:00"] * 3


@pytest.mark.parametrize(
    ("volumes", "message"),
    [((1, -1), "line 3: .*negative"), ((1, ""), "line 3: .*with 0"), ((0, 0), "all 0"), ((1, "x"), "line 3")],
)
def test_bad_traffic_is_refused(volumes, message):
    with pytest.raises(UsageError, match=message):
        cell(table(volumes, "n", traffic="n"))


@given(st.lists(st.just(0) | st.floats(1e-3, 1e6), min_size=1, max_size=30).filter(any), st.integers(1, 9000))
def test_each_row_gets_its_share_to_within_a_round(traffic, horizon):
    rows, traffic = np.arange(len(traffic)), np.array(traffic, float)
    data = MeanTable(["a", "b"], np.full((len(rows), 2), 0.5), "", rows, traffic, 1.0 * rows)
    blocks = Table(data, horizon, "bernoulli", 0, None).blocks(np.random.default_rng(0))
    rounds = np.bincount(np.concatenate([block.times for block in blocks]).astype(int), minlength=len(rows))
    assert rounds.sum() == horizon and not rounds[traffic == 0].any()
    assert np.abs(rounds - horizon * traffic / traffic.sum()).max() <= 1 + 1e-6
