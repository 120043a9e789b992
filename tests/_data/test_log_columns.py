"""What a log gives besides its rewards: visitors, other columns and dates."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data_forms import saved, text

from nsbench._data.logs.date_columns import date_columns
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import LogReader, read_log


def whole(log, field):
    return np.concatenate([getattr(rows, field) for rows in log.batches()]).tolist()


def test_units_are_equal_when_their_text_is(tmp_path, each_parser):
    first = saved(tmp_path, "arm,click,who\na,1,7\nb,0,007\na,0,\nb,1, 7 \na,0,NULL\n", "1.csv")
    second = saved(tmp_path, "WHO;arm;click\n;a;1\n007;b;1\n", "2.csv")
    units = whole(LogReader([first, second], LogFormat("arm", "click", unit="who")), "unit")
    assert [units.index(unit) for unit in units] == [0, 1, 2, 0, 4, 5, 1]


def test_other_columns_follow_the_rows_that_count(tmp_path, each_parser):
    content = ",arm,n,hits,Device,note\n0,a,2,1,phone,x\n1,b,0,0,watch,y\n2,b,3,,tv,z\n3,b,4,1,desk,w\n"
    columns = {"arm": ["a"], "n": [5], "hits": [0], "device": ["pad"], "note": [[1]]}
    pq.write_table(pa.table(columns), tmp_path / "2.parquet")
    form = LogFormat("arm", "hits", trials="n", blank="skip")
    log = LogReader([saved(tmp_path, content), tmp_path / "2.parquet"], form, keep_others=True)
    assert whole(log, "trials") == [2, 4, 5]
    assert list(log.others) == ["Device"]
    assert [log.others["Device"].text(row) for row in range(3)] == ["phone", "desk", "pad"]


@pytest.mark.parametrize("ticks", [1, 10**3, 10**6, 10**9])
def test_epoch_numbers_are_dates(tmp_path, ticks):
    content = f"arm,click,t\na,1,{1_700_000_000 * ticks}\nb,0,{1_700_003_600 * ticks}"
    log = LogReader([saved(tmp_path, content)], LogFormat("arm", "click", "t"))
    assert whole(log, "time") == list(log.span) == [1_700_000_000, 1_700_003_600] and log.dated


@pytest.mark.parametrize(
    ("name", "cells", "dated"),
    [
        ("x", ["2024-01-31", "2024-02-01 10:00"], True),
        ("x", ["01/02/2024", "01/03/2024"], True),
        ("x", ["31.01.24", "01.02.24"], True),
        ("day", ["20240131", "20240201"], True),
        ("createdAt", ["1700000000123", "1700000000456"], True),
        ("event_ts", ["1700000000", "1700000001"], True),
        ("order_id", ["20240131", "20240201"], False),
        ("user", ["1700000000", "1700000001"], False),
        ("candidate_id", ["1700000000", "1700000001"], False),
        ("week", ["202452", "202501"], True),
        ("time", ["12", "15"], False),
        ("version", ["1.2.10", "1.2.11"], False),
        ("paid_at", ["2024-01-31", ""], False),
        ("page", ["p1", "p2"], False),
    ],
)
def test_columns_of_dates(tmp_path, caplog, name, cells, dated):
    rows = [["Title"], ["arm", "click", name], ["a", 1, cells[0]], ["b", 0, cells[1]], ["Total", 1, "--"]]
    path = saved(tmp_path, text(rows))
    assert date_columns(path, LogFormat("arm", "click")) == [name] * dated
    assert date_columns(path, LogFormat("arm", "click", name)) == []
    assert not caplog.text


def test_a_label_that_recurs_among_single_pulls_is_an_arm(tmp_path):
    path = saved(tmp_path, "arm,reward\nSubtotal,1\nplain,0\nSubtotal,0\nplain,1\nother,1\n")
    assert read_log([path], LogFormat("arm", "reward")).arms == ["other", "plain", "Subtotal"]


def test_days_with_a_short_year_are_not_weeks(tmp_path):
    log = LogReader(
        [saved(tmp_path, "arm,reward,t\na,1,201129\nb,0,201201\n")], LogFormat("arm", "reward", "t")
    )
    assert [rows.time.tolist() for rows in log.batches()] == [[201129, 201201]]
