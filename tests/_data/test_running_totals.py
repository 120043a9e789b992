"""Logs whose counts are running totals."""

from collections import Counter
from pathlib import Path

import pytest
from data_forms import FORMS, table, text
from hypothesis import given, settings
from hypothesis import strategies as st

DAILY = "--arm ad --reward clicks --trials views"
RUNNING = f"{DAILY} --cumulative"
HEADER = ["day", "ad", "views", "clicks"]
LOG = "day,ad,views,clicks\n1,a,100,5\n1,b,50,1\n2,a,250,9\n2,b,70,4\n"


@pytest.mark.parametrize("form", FORMS)
def test_the_last_totals_are_the_whole(data_log, each_parser, form):
    assert data_log(RUNNING, FORMS[form](table(LOG)))[0] == {"a": (250, 9), "b": (70, 4)}


@pytest.mark.slow
@settings(max_examples=25)
@given(
    days=st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 3), st.integers(0, 3)), max_size=12),
    random=st.randoms(),
)
def test_shuffled_snapshots_give_the_pools_of_the_days(data_log, days, random):
    daily, running, so_far = [], [], Counter()
    for day, (ad, hits, misses) in enumerate([("a", 1, 1), ("b", 1, 1), *days]):
        so_far.update({(ad, "views"): hits + misses, (ad, "clicks"): hits})
        daily.append([day, ad, hits + misses, hits])
        running += [[day, ad, so_far[ad, "views"], so_far[ad, "clicks"]]] * random.randint(1, 2)
    random.shuffle(running)
    data_log(f"{DAILY} --time day", text([HEADER, *daily]))
    expected = Path("pools.csv").read_text()
    data_log(f"{RUNNING} --time day", text([HEADER, *running[::2]]), text([HEADER, *running[1::2]]))
    assert Path("pools.csv").read_text() == expected


def test_late_rewards_go_to_earlier_trials(data_log):
    sums, err = data_log(f"{RUNNING} --time day", LOG + "3,b,71,9\n4,b,71,10\n")
    assert sums == {"a": (250, 9), "b": (71, 10)} and "line 6: arm 'b' gains more rewards than trials" in err


@pytest.mark.parametrize(
    ("options", "row", "message"),
    [
        (
            RUNNING,
            "0,a,20,1",
            "line 6: arm 'a' falls from 250 to 20 in column 'views', which a running total",
        ),
        (RUNNING, "0,a,20,1", "Give --time"),
        (f"{RUNNING} --time day", "3,b,0,0", "line 6: arm 'b' falls from 70 to 0"),
        (f"{RUNNING} --time day", "3,b,80,3", "line 6: arm 'b' falls from 4 to 3 in column 'clicks'"),
        (
            f"{RUNNING} --time day",
            "2,a,260,9",
            "line 6: arm 'a' has other totals at the same time in 0.csv, line 4",
        ),
        ("--arm ad --reward clicks --cumulative", "", "add --trials COL"),
    ],
)
def test_refusals(data_log, each_parser, options, row, message):
    assert message in data_log(options, LOG + row, status=2)
