"""Logs and tables in the shapes that real systems export."""

import datetime as dt
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from data_forms import FORMS, rows_of, saved, table
from hypothesis import given
from hypothesis import strategies as st
from support import cell, play

from nsbench._common.errors import UsageError
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import LogReader, read_log
from nsbench._data.means_file import read_means
from nsbench._data.pools_file import read_pools

TOTALS = "day,ad,impressions,clicks\n2024-05-01,big,8000,80\n2024-05-01,small,200,9\n2024-05-02,big,2000,20\n"
TOTALS += "2024-05-02,small,300,11\n"
BY_AD = "--arm ad --reward clicks"
TRIALS = f"{BY_AD} --trials impressions"


@pytest.mark.parametrize("form", FORMS)
def test_totals_and_wide_logs_in_every_form(tmp_path, each_parser, form):
    totals = read_log(
        [saved(tmp_path, FORMS[form](table(TOTALS)))], LogFormat("ad", "clicks", trials="impressions")
    )
    assert rows_of(totals) == [
        (0, "big", 0, 9900),
        (0, "big", 1, 100),
        (0, "small", 0, 480),
        (0, "small", 1, 20),
    ]
    wide = read_log([saved(tmp_path, FORMS[form](table("é,b,c\n1,0.5,0\n0,0.5,0")))], LogFormat(wide=True))
    assert rows_of(wide) == [(0, "b", 0.5, 2), (0, "c", 0, 2), (0, "é", 0, 1), (0, "é", 1, 1)]


@given(
    rows=st.lists(st.tuples(st.integers(0, 5), st.sampled_from("ab"), st.integers(0, 4), st.integers(0, 4)))
)
def test_totals_give_the_pools_of_their_pulls(tmp_path, rows):
    rows = [*rows, (0, "a", 1, 0), (5, "b", 0, 1)]
    totals = "".join(f"{day},{arm},{hits},{hits + misses}\n" for day, arm, hits, misses in rows)
    pulls = "".join(
        f"{day},{arm},1\n" * hits + f"{day},{arm},0\n" * misses for day, arm, hits, misses in rows
    )
    summed, listed = (
        read_log([saved(tmp_path, content)], LogFormat("2", "3", "1", trials=trials, header=False))
        for content, trials in ((totals, "4"), (pulls, None))
    )
    assert summed.digest == listed.digest


def test_totals_are_not_expanded(data_log):
    sums, _ = data_log(TRIALS, 'ad,impressions,clicks\na,"900,000,000,000","1,500"\nb,10,10')
    assert sums == {"a": (9e11, 1500), "b": (10, 10)}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,6", "'6' in column 'clicks' is more than its 'impressions'"),
        ("0,1", "'1' in column 'clicks' is more than"),
        ("5,-1", "'-1' in column 'clicks' is negative"),
        ("-5,0", "'-5' in column 'impressions' must be a whole number from 0"),
        ("5.5,0", "'5.5' in column 'impressions' must be a whole"),
        (
            "50,12.99",
            "'12.99' in column 'clicks' is not a whole number. With --trials, the reward is a count",
        ),
        ("5000,1.234", "'1.234' in column 'clicks' is not a whole number"),
        ("5,", "column 'clicks' is empty. If that means 0, give --blank zero"),
        ("5,NA", "'NA' in column 'clicks' is not a number. If that means 0, give --blank zero"),
    ],
)
def test_impossible_totals_are_named(data_log, each_parser, row, message):
    assert f"0.csv, line 6: {message}" in data_log(TRIALS, f"{TOTALS}2024-05-03,big,{row}", status=2)


@pytest.mark.parametrize(
    ("content", "unused"),
    [
        (TOTALS, "impressions"),
        (TOTALS.replace("impressions", "Einblendungen"), "Einblendungen"),
        ("ad,Impr.,clicks\na,30,0\nb,40,1", "Impr."),
        ("ad,impressions,clicks\na,1,0\nb,1,1", None),
        ("ad,user,clicks\na,6040,5\nb,77,3", None),
        ("ad,order_id,clicks\na,6040,50\nb,7700,30", None),
    ],
)
def test_an_unused_column_of_trials_is_named(data_log, content, unused):
    _, err = data_log(BY_AD, content)
    assert f"give --trials {unused!r}" in err if unused else "--trials" not in err


@pytest.mark.parametrize("mark", ["", "NA", "--"])
def test_blanks_are_zero_or_unknown(data_log, each_parser, mark):
    content = f"ad,impressions,clicks\na,30,{mark}\nb,20,1\na,70,7\nb,80,{mark}\nc,{mark},{mark}"
    sums, err = data_log(f"{TRIALS} --blank zero", content)
    assert sums == {"a": (100, 7), "b": (100, 1)}
    assert "skipped rows: 1 with no trials" in err and "no rows are left of 'c'" in err
    sums, err = data_log(f"{TRIALS} --blank skip", content)
    assert sums == {"a": (70, 7), "b": (20, 1)} and "skipped rows: 3 with an empty cell" in err
    assert "no rows are left" in data_log(f"{BY_AD} --blank skip", f"ad,clicks\na,{mark}", status=2)


def test_wide_logs(data_log, each_parser):
    sparse = "a,b\n,\n1,\n,\n,2.5\n,\n"
    assert data_log("--wide --blank zero", sparse)[0] == {"a": (5, 1), "b": (5, 2.5)}
    sums, err = data_log("--wide --blank skip", sparse)
    assert sums == {"a": (1, 1), "b": (1, 2.5)} and "skipped cells: 8 with" in err
    assert data_log("--wide --no-header --blank zero", ",\n1,0\n")[0] == {"1": (2, 1), "2": (2, 0)}
    labelled = "user_id,sent on,S,T,U\n71,2024-05-01,yes,no,\n,,,,\n9,2024-05-02,yes,yes,yes\n"
    sums, err = data_log("--wide --blank zero", labelled)
    assert sums == {"S": (2, 2), "T": (2, 1), "U": (2, 1)} and "'user_id' and 'sent on' for labels" in err
    assert data_log("--wide", "who,a,b\nAnn,1,0\nBo,1,1")[0] == {"a": (2, 2), "b": (2, 1)}
    data_log("--wide --time when", "a,when,b\n1,5,0\n0,6,1")
    assert rows_of(read_pools(Path("pools.csv"))) == [
        (0, "a", 1, 1),
        (0, "b", 0, 1),
        (1, "a", 0, 1),
        (1, "b", 1, 1),
    ]


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        ("--wide", "a,b\n1,0\n1,", "line 3: column 'b' is empty"),
        ("--wide", "a,b,Total\n1,0,1", "'Total' looks like a column of totals"),
        (
            "--wide",
            "plan,a,b\nBasic,1,0\nTotal,1,0",
            "line 3: 'Total' in column 'plan' looks like a row of totals",
        ),
        ("--wide", "0,1,0\n1,0,0", "--no-header"),
        ("--wide --arm a", "a,b\n1,0", "Drop --arm"),
        ("--arm a", "a,b\n1,0", "or --wide"),
        (BY_AD, "red,0\nblue,1", "--no-header"),
        (BY_AD, "ad day clicks\na 1 0\nb 1", "line 3: 2 cells"),
        (f"{BY_AD} --trials clicks", TOTALS, "their own column"),
    ],
)
def test_logs_that_are_refused(data_log, options, content, message):
    assert message in data_log(options, content, status=2)


@pytest.mark.parametrize(
    ("options", "content"),
    [
        (BY_AD, "ad clicks\nred 0\nblue 1\nred 0.5\n"),
        (BY_AD, '  ad     clicks\n  red    0\n "blue"  1\n  red    0,5 \n'),
        ("--no-header --arm 1 --reward 2", "red 0\nblue 1\nred 0.5"),
        ("--no-header --arm 2 --reward 1", "sep=;\n0;red\n1;blue\n0,5;red"),
        ("--no-header --arm 1 --reward 2 --blank zero", "red,\nblue,1\nred,0.5"),
    ],
)
def test_spaces_and_no_header(data_log, each_parser, options, content):
    assert data_log(options, content)[0] == {"blue": (1, 1), "red": (2, 0.5)}


def test_several_files(data_log, cli):
    first, second = "ad,clicks,day\na,0.5,01/02/2024\n", "Day;Clicks;Ad\n13/02/2024;1,5;b\n07/02/2024;1;a\n"
    data_log(f"{BY_AD} --time day", first, second.encode("utf-16"))
    assert rows_of(read_pools(Path("pools.csv"))) == [(0, "a", 0.5, 1), (1, "a", 1, 1), (2, "b", 1.5, 1)]
    assert "is named twice" in cli(f"data log 0.csv ./0.csv {BY_AD} --out x.csv")[2]
    assert "is the input" in cli(f"data log 0.csv 1.csv {BY_AD} --out 1.csv --overwrite")[2]
    assert "0.csv, line 3: 'Total'" in data_log(BY_AD, first + "Total,1,", second, status=2)
    assert "1.csv, line 1: no column 'clicks'" in data_log(BY_AD, first, "ad,other\nb,1", status=2)


def days(*numbers):
    return [dt.date(2023, 1, 1) + dt.timedelta(days=number) for number in numbers]


@pytest.mark.parametrize(
    ("times", "periods"),
    [
        (days(*range(8)), range(8)),
        (days(0, 7, 14), range(3)),
        ([dt.date(2023, month, 1) for month in range(1, 10)], range(9)),
        (days(0, 1, 3), [0, 1, 3]),
        (days(*range(20)), [day // 2 for day in range(20)]),
        ([0, 1, 1000], [0, 0, 9]),
    ],
)
def test_few_days_get_a_period_each(tmp_path, times, periods):
    content = "when,arm,click\n" + "".join(f"{time},{arm},1\n" for arm, time in enumerate(times))
    pools = read_log([saved(tmp_path, content)], LogFormat("arm", "click", "when"))
    assert pools.period.tolist() == list(periods)


def test_rows_stream_with_their_propensities(tmp_path, each_parser):
    content = "t,arm,n,hits,p\n20,z,4,1,0.25\n10,a,0,0,\n10,a,2,2,1\n"
    form = LogFormat("arm", "hits", "t", trials="n", propensity="p")
    log = LogReader([saved(tmp_path, content)], form)
    arm, *rest = (np.concatenate(column).tolist() for column in [*zip(*log.batches(), strict=True)][:-1])
    assert [log.arms[place] for place in log.place_of_code[arm]] == ["z", "a"]
    assert rest == [[1, 2], [4, 2], [0.25, 1], [20, 10], [1, 0]]
    assert (log.n_periods, log.span, log.left_out) == (2, (10, 20), Counter({"no trials": 1}))
    for bad in ("0", "1.5", "-0.1", ""):
        with pytest.raises(UsageError, match=r"line 5: .*column 'p'"):
            list(LogReader([saved(tmp_path, f"{content}10,a,1,1,{bad}")], form).batches())


@pytest.mark.parametrize(
    ("content", "options", "arms", "warning"),
    [
        ("S,T,U\n0.6,0.5,0.2\n0.5,0.3,0.2", {}, "S T U", ""),
        ("S,T,U\n0.6,0.1,0.2\n0.5,0.3,0.2", {}, "S T U", ""),
        ("S,T\n6,5\n5,3", {}, "S T", ""),
        ("day,night\n0.5,0.1\n0.4,0.2", {}, "day night", "took column 'day' for an arm"),
        ("time,a,b\n0.1,0.1,0.5\n0.2,0.2,0.5", {}, "a b", "took column 'time' for labels"),
        ("time,a,b\n0.1,0.1,0.5\n0.2,0.2,0.5", {"index": "none"}, "time a b", ""),
        ("month,year\n0.1,0.2\n0.3,0.4", {}, "month year", ""),
        ("month,year\n10,90\n12,95", {}, "month year", ""),
        ("a;b\n1.250;0,5\n2.500;1,5", {}, "a b", ""),
        ("month,a,b\nJan,0.1,0.2\nFeb,0.3,0.4", {}, "a b", ""),
        ("a,b,launch\n0.1,0.2,31/01/2024\n0.3,0.4,29/02/2024", {}, "a b", ""),
        (
            "date,a,b\n2024-02-01,0.1,0.2\n2024-01-01,0.3,0.4",
            {},
            "a b",
            "line 3: '2024-01-01' in column 'date' is before",
        ),
        ("day,a,b\n2,0.1,0.2\n1,0.3,0.4", {"index": "day"}, "a b", "not in rising order"),
        ("year,a,b\n2020,9.5,7\n2021,8,7", {}, "a b", ""),
        ("Jahr,a,b\n2020,9.5,7\n2021,8,7", {}, "a b", ""),
        ("year,month,a,b\n2020,11,9,7\n2020,12,8,7\n2021,1,8,7", {}, "a b", ""),
        ("a,b\n2020,2010\n2030,2005", {}, "a b", ""),
        ("phase,day,b\ncalm,1,2\nrush,2,2", {"index": "Phase"}, "day b", ""),
        ("0.1,0.2\n0.3,0.4", {"header": False}, "1 2", ""),
        ("7 0.1 0.2\n8 0.3 0.4", {"header": False, "index": 1}, "2 3", ""),
        ("a,b\n0,1\n1,1\n0,0\n1,0", {}, "a b", "nsbench data log --wide"),
        ("a,b\n0,1\n0,1\n1,0\n1,0", {}, "a b", ""),
    ],
)
def test_labels_of_rows(tmp_path, each_parser, caplog, content, options, arms, warning):
    means = read_means(saved(tmp_path, content), **options)
    assert means.arms == arms.split()
    assert len(means.means) == content.count("\n") + ("header" in options)
    warnings = " ".join(record.message for record in caplog.records if record.levelname == "WARNING")
    assert warning in warnings and bool(warnings) == bool(warning)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_empty_means(tmp_path, each_parser, delimiter):
    path = saved(tmp_path, "a,b\n,0.5\n0.25,NA\n0.75,\n1,\n".replace(",", delimiter))
    expected = [[np.nan, 0.5], [0.25, np.nan], [0.75, np.nan], [1, np.nan]]
    np.testing.assert_array_equal(read_means(path, empty="absent").means, expected)
    with pytest.raises(UsageError, match=r"line 2: column 'a' is empty.*env\.empty=absent"):
        read_means(path)
    with pytest.raises(UsageError, match="line 3: no arm is live"):
        read_means(saved(tmp_path, "t,a,b\n0,1,1\n1,,"), empty="absent")


def test_the_environments_keys_reach_the_reader(cli, tmp_path):
    saved(tmp_path, "2020,3,1\n2021,1,2\n")
    run = "run env=table env.path=data.csv env.reward=gaussian env.header=false env.horizon=100"
    assert cli(f"{run} env.index=1,none policy=best_fixed_arm runs=1 n_jobs=1 compiled=false out=o")[0] == 0
    assert [float(row[3]) for row in table(Path("o/runs.csv").read_text())[1:]] == [50, 0]


def test_an_empty_cell_is_an_absent_arm(tmp_path):
    saved(tmp_path, "a,b,c\n-2,-5,\n,-5,\n-4,-5,-1\n,,-1\n")
    keys = {"path": "data.csv", "empty": "absent", "reward": "gaussian", "horizon": 80}
    env = cell({"table": keys}).job.env.builder()(data=read_means(Path("data.csv"), empty="absent"))
    assert env.reward_range == (-5, -1)
    assert [(point, arms.tolist()) for point, arms in env.changes(None)] == [(40, [1, 0, 0])]
    run = play({"table": keys}, "uniform", compiled=False, curve_points=80)
    arms = run["arm"].reshape(4, 20)
    assert [set(row) for row in arms] == [{0, 1}, {1}, {0, 1, 2}, {2}]
    gaps = np.array([[0, 3, 0], [0, 0, 0], [3, 4, 0], [0, 0, 0]])
    assert run["regret"].ravel()[-1] == np.take_along_axis(gaps, arms, axis=1).sum()
