"""A report's rows of totals are left out, and nothing else is."""

import pytest
from data_forms import FORMS, table, text

from nsbench._data.logs import total_rows

OPTIONS = "--arm ad --reward clicks --trials views"
HEADER, *ROWS = table("""status,ad,day,views,clicks
on,shoes,2025-06-02,1500,30
on,hats,2025-06-02,500,40
on,shoes,2025-06-03,2500,50
on,hats,2025-06-03,1500,60""")
SUMS = {"hats": (2000, 100), "shoes": (4000, 80)}


def report(*rows):
    return text([HEADER, *ROWS]) + "\n".join(rows)


@pytest.mark.parametrize("form", FORMS)
def test_an_ads_report_in_every_form(data_log, each_parser, form):
    content = report('Total: Ads, --, --,"6,000",180', 'Total: Account, --, --,"9,000",200')
    sums, err = data_log(f"{OPTIONS} --time day", FORMS[form](table(content)))
    assert sums == SUMS and "skipped rows of totals: 'Total: Ads' (" in err and "'Total: Account' (" in err


@pytest.mark.parametrize("time", ["", "--time day"])
@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(
    "row",
    [
        "Total,,,6000,180",
        ",-,GRAND TOTAL,7000,9",
        ",Total,,6000,180",
        ",Total: Account,,7000,9",
        "Gesamt,—,,1,1",
    ],
)
def test_labels_in_any_column_and_row(data_log, each_parser, time, place, row):
    sums, err = data_log(f"{OPTIONS} {time}", text([HEADER, *ROWS[:place], row.split(","), *ROWS[place:]]))
    assert sums == SUMS and f"(line {place + 2})" in err


@pytest.mark.parametrize(
    "rows",
    [
        [",Total,2025-06-02,2000,70", ",Total,2025-06-03,4000,110"],
        [",Total,2025-06-02,2000,70", ",Total,2025-06-03,4000,110", ",Total,,6000,180"],
        [",shoes Total,,4000,80", ",hats Total,,2000,100", ",Grand Total,,6000,180"],
        [",shoes,Total,4000,80", ",hats,Total,2000,100", ",,Total,6000,180"],
    ],
)
def test_subtotals(data_log, each_parser, rows):
    assert data_log(OPTIONS, report(*rows))[0] == SUMS


@pytest.mark.parametrize(
    ("rows", "more"),
    [
        (["on,Total Rewards,2025-06-03,6000,180"], {"Total Rewards": (6000, 180)}),
        (["on,Colgate Total,2025-06-03,10,1"], {"Colgate Total": (10, 1)}),
        (["on,Total,2025-06-02,10,1", "on,Total,2025-06-03,10,1"], {"Total": (20, 2)}),
        (["total,caps,2025-06-03,10,1"], {"caps": (10, 1)}),
        (["total,caps,2025-06-03,10,1", "total,-,2025-06-03,9,1"], {"caps": (10, 1), "-": (9, 1)}),
    ],
)
def test_other_uses_of_the_word_are_kept(data_log, rows, more):
    sums, err = data_log(OPTIONS, report(*rows))
    assert sums == SUMS | more and "skipped" not in err


def test_doubtful_rows_are_refused(data_log):
    assert "line 6: 'Total' in column 'ad' looks like" in data_log(OPTIONS, report(",Total,,9,1"), status=2)
    assert "line 6: column 'ad' is empty" in data_log(OPTIONS, report("Total Rewards,,,9,1"), status=2)


def test_single_pulls(data_log, each_parser):
    options, sums = "--arm ad --reward paid", {"a": (1, 0.1), "b": (1, 0.2)}
    assert data_log(options, "ad,paid\nTotal,$0.30\na,$0.10\nb,$0.20")[0] == sums
    assert data_log(options, 'note,ad,paid\n"x\ny",a,0.1\n,b,0.2\nTotal,,5')[0] == sums
    assert data_log(options, "ad,paid\nTotal,1\nTotal,1\na,1\nb,1")[0]["Total"] == (2, 2)


def test_a_long_file_is_not_held_to_be_added_up(data_log, each_parser, monkeypatch):
    monkeypatch.setattr(total_rows, "MOST_ADDED", 2)
    assert data_log(OPTIONS, report("Total,,,6000,180"))[0] == SUMS
    assert "looks like a row of totals" in data_log(OPTIONS, report(",Total,,6000,180"), status=2)


def test_wide_logs(data_log, each_parser):
    sums, err = data_log("--wide", "day,a,b\nMon,1,0\nSubtotal,1,0\nTue,1,1\nTotal,2,1")
    assert sums == {"a": (2, 2), "b": (2, 1)} and "'Subtotal' (line 3), 'Total' (line 5)" in err
