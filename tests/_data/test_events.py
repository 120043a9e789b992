"""Logs with a row per event."""

from pathlib import Path

import pytest
from data_forms import FORMS, rows_of, saved, table, text

from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import LogReader
from nsbench._data.pools_file import read_pools

OPTIONS = "--arm variant --reward kind --event buy --unit user"
EVENTS = """at,user,variant,kind
2025-06-02,u1,old,visit
2025-06-02,u2,new,visit
2025-06-02,u3,new,visit
2025-06-03,u1,old,buy
2025-06-03,u4,old,visit
2025-06-03,u5,new,visit
2025-06-03,u6,new,visit
2025-06-04,u5,new,buy
2025-06-09,u5,new,buy
"""


@pytest.mark.parametrize("form", FORMS)
def test_a_unit_is_one_trial(data_log, each_parser, form):
    assert data_log(OPTIONS, FORMS[form](table(EVENTS)))[0] == {"new": (4, 1), "old": (2, 1)}


def test_a_trial_has_the_time_of_its_first_event(data_log, each_parser):
    header, *rows = table(EVENTS.replace("buy", " Buy", 1))
    data_log(f"{OPTIONS} --time at", text([header, *rows[:3:-1]]), text([header, *rows[3::-1]]))
    assert rows_of(read_pools(Path("pools.csv"))) == [
        (0, "new", 0, 2),
        (0, "old", 1, 1),
        (1, "new", 0, 1),
        (1, "new", 1, 1),
        (1, "old", 0, 1),
    ]


@pytest.mark.parametrize(
    ("rows", "sums", "warning"),
    [
        (["u2,,buy"], {"new": (4, 2)}, ""),
        (["u7,NULL,buy", "u7,new,visit"], {"new": (5, 2)}, ""),
        (["u7,None,visit"], {"None": (1, 0)}, ""),
        (["u7,,buy"], {}, "skipped rows: 1 with no arm for their unit"),
        (["u2,old,visit", "u2,,buy"], {"old": (3, 2)}, "more than one arm was shown to 1 of the units"),
        ([",old,visit", ",old,visit"], {"old": (4, 1)}, "the unit is blank in 2 of the events"),
    ],
)
def test_blank_and_changing_arms(data_log, each_parser, rows, sums, warning):
    found, err = data_log(OPTIONS, EVENTS + "".join(f"2025-06-10,{row}\n" for row in rows))
    assert found == {"new": (4, 1), "old": (2, 1)} | sums and warning in err


def test_one_event_of_a_unit_gives_its_propensity(tmp_path):
    path = saved(tmp_path, "user,arm,kind,p\n1,,start,\n1,a,see,0.25\n2,b,see,0.75\n1,,buy,\n")
    (rows,) = LogReader([path], LogFormat("arm", "kind", unit="user", event="buy", propensity="p")).batches()
    assert (rows.propensity.tolist(), rows.reward.tolist()) == ([0.25, 0.75], [1, 0])


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        (OPTIONS.replace("buy", "pay"), EVENTS, "no event is 'pay'. Column 'kind' has 'visit' and 'buy'"),
        (OPTIONS, "user,variant,kind\n1,,buy", "no rows are left after skipping 1 with no arm"),
        ("--arm variant --reward kind", EVENTS, "give --event NAME and --unit COL"),
        ("--arm variant --reward kind --event buy", EVENTS, "add --unit COL"),
        ("--arm variant --reward kind --unit user", EVENTS, "Add --event NAME"),
        (f"{OPTIONS} --trials at", EVENTS, "Drop --trials"),
        ("--wide --event buy", EVENTS, "Drop --event"),
    ],
)
def test_refusals(data_log, options, content, message):
    assert message in data_log(options, content, status=2)
