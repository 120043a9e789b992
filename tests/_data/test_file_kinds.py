"""JSON lines, workbooks and folders of Parquet give what the same rows give as CSV."""

import datetime as dt
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data_forms import json_lines, parquet, saved, text, workbook

from nsbench._common.errors import UsageError
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import read_log

OPTIONS = "--arm ad --reward paid"
HEADER = ["day", "ad", "paid", "won"]
ROWS = [
    [dt.date(2025, 6, 2), "a/b", 1.234, True],
    [dt.date(2025, 6, 2), "007", 0, False],
    [dt.date(2025, 6, 3), "a/b", 1200, True],
    [dt.date(2025, 6, 5), "007", -0.5, True],
]
FORMATS = [LogFormat("ad", "paid", "day"), LogFormat("ad", "won")]


def same_as_csv(tmp_path, source):
    plain = saved(tmp_path, text([HEADER, *ROWS]))
    return all(read_log([source], form).digest == read_log([plain], form).digest for form in FORMATS)


def test_json_values(data_log, each_parser):
    content = """{"ad": {"id": 12345678901234567890}, "tags": [1]}
        {"paid": true, "ad": {"id": "b"}}
        {"ad": {"id": "b"}, "paid": null}

        {"ad": {"id": "12345678901234567890"}, "paid": 2.5e0}
        {"ad": {"id": "b"}, "paid": false}"""
    options = "--arm ad.id --reward paid"
    assert data_log(f"{options} --blank zero", content)[0] == {"12345678901234567890": (2, 2.5), "b": (3, 1)}
    assert "line 1: column 'paid' is empty" in data_log(options, content, status=2)


def test_json_keys_that_come_late(data_log, each_parser):
    content = '{"ad": "a"}\n' * 5 + '{"ad": "b", "paid": 1}'
    assert data_log(f"{OPTIONS} --blank zero", content)[0] == {"a": (5, 0), "b": (1, 1)}
    sums, err = data_log("--wide --blank skip", '{"a": 1, "b": 0}\n' * 5 + '{"c": 1}')
    assert "c" in sums or "'c' is not in the first rows" in err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"ad": "a", "paid": 1}\n\n{"ad": "b", "pa', "line 3: not a JSON object (Unterminated string"),
        ('{"ad": "a", "paid": 1}\n[1]', "line 2: not a JSON object"),
        ('# May\n{"ad": "a", "paid": 1}', "line 1: not a JSON object"),
        ('[\n{"ad": "a"},\n{"ad": "b"}\n]', "one whole object on each line"),
        ('[{"ad": "a", "paid": 1}]', "one whole object on each line"),
        ('[\n  {\n    "ad": "a"\n  }\n]', "one whole object on each line"),
        ('{"ad": "a", "cost": 1}', "no column 'paid' among 'ad' and 'cost'"),
    ],
)
def test_bad_json(data_log, content, message):
    assert message in data_log(OPTIONS, content, status=2)


def test_a_csv_may_have_json_for_a_title(data_log):
    content = json_lines([["exported"], ["today"]]) + "ad,paid\na,1\nb,0"
    assert data_log(OPTIONS, content)[0] == {"a": (1, 1), "b": (1, 0)}


def test_a_typed_workbook_with_titles_and_other_sheets(tmp_path):
    rows = [[], ["Spring\nreport"], [], *([None, *row] for row in [HEADER, *ROWS])]
    content = workbook("old", notes=[["ad"], ["Read me"]], old=rows[:-1], data=rows)
    assert same_as_csv(tmp_path, saved(tmp_path, content, "log.xlsx"))


def test_workbooks_with_numbers_for_arms_and_times_of_day(data_log):
    rows = [["at", "ad", "paid"], [dt.datetime(2025, 6, 2), 1, 1], [dt.datetime(2025, 6, 2, 9, 30), 2, 0]]
    sums, err = data_log(f"{OPTIONS} --time at", workbook(data=rows))
    assert sums == {"1": (1, 1), "2": (1, 0)} and "from 2025-06-02 to 2025-06-02 09:30:00" in err


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        (
            {"May": [HEADER, *ROWS], "June": [HEADER, *ROWS]},
            "sheets 'May' and 'June' each have the columns. Hide",
        ),
        ({"notes": [["x"]], "data": [["ad", "cost"], ["a", 1]]}, "sheet 'data', row 1: no column 'paid'"),
        (
            {"data": [[], ["ad", "paid"], ["a\nb", 1], ["c", "?"]]},
            "sheet 'data', row 4: '?' in column 'paid'",
        ),
        ({}, "is empty"),
    ],
)
def test_bad_workbooks(data_log, sheets, message):
    assert message in data_log(OPTIONS, workbook(**sheets), status=2)


@pytest.mark.parametrize("partitions", [[], ["day"], ["day", "ad"], ["day", "ad", "won"]])
def test_a_folder_of_parts(tmp_path, caplog, partitions):
    folder, rows = tmp_path / "log", pa.table(dict(zip(HEADER, zip(*ROWS, strict=True), strict=True)))
    for part in (rows[:3], rows[3:]):
        pq.write_to_dataset(part, folder, partitions)
    pq.write_table(rows[:0], folder / "empty.parquet")
    (folder / "_temporary").mkdir()
    for name in ("_SUCCESS", ".part-0.parquet.crc", "part-0.crc", "_temporary/part-0.parquet"):
        saved(folder, parquet([HEADER, *ROWS]), name)
    assert same_as_csv(tmp_path, folder) and "skipped" not in caplog.text


def test_bad_folders(tmp_path, caplog):
    folder, form = tmp_path / "log", FORMATS[0]
    folder.mkdir()
    saved(folder, text([HEADER, *ROWS]), "more.csv")
    with pytest.raises(UsageError, match="a folder with no Parquet files"):
        read_log([folder], form)
    part = saved(folder, parquet([HEADER, *ROWS]), "part-0")
    assert same_as_csv(tmp_path, folder) and "skipped 'more.csv'" in caplog.text
    with pytest.raises(UsageError, match="part-0 is named twice"):
        read_log([folder, part], form)
    saved(folder, parquet([HEADER[:2], ROWS[0][:2]]), "part-1.parquet")
    with pytest.raises(UsageError, match=r"part-1\.parquet, row 1: column 'paid' is empty"):
        read_log([folder], form)
    saved(folder, b"", "part-1.parquet")
    with pytest.raises(UsageError, match=r"part-1\.parquet is truncated"):
        read_log([folder], form)
    Path(folder, "_delta_log").mkdir()
    with pytest.raises(UsageError, match="Delta table"):
        read_log([folder], form)
