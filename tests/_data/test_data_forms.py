"""Logs, pools files and tables of means read the same however they were saved."""

import gzip
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from data_forms import FORMS, rows_of, saved, table, text
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nsbench._common.errors import UsageError
from nsbench._data.formats import delimited
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import read_log
from nsbench._data.means_file import read_means
from nsbench._data.pools_file import read_pools, write_pools
from nsbench._data.readers import BUNDLED, locate

LOG = """when,arm,reward
2024-03-01,café,0.5
2024-03-01,007,1
2024-03-02,NA,0
2024-03-02,café,0.5
2024-03-09,7,-2.25
2024-03-10,café,1
"""
POOLS = """period,arm,reward,count
1,café,1,1
0,café,0.5,1
0,007,1,1
0,NA,0,1
0,NA,1,0
0,café,0.5,1
1,7,-2.25,1
"""
ROWS = [(0, "007", 1, 1), (0, "café", 0.5, 2), (0, "NA", 0, 1), (1, "7", -2.25, 1), (1, "café", 1, 1)]
MEANS = "café,007,NA\n0.5,0.125,1\n0.25,0,0.75\n"


def plain_log(path):
    return read_log([path], LogFormat("arm", "reward"))


def timed_log(path):
    return read_log([path], LogFormat("arm", "reward", "when", periods=2))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(tmp_path, each_parser, form):
    log = timed_log(saved(tmp_path, FORMS[form](table(LOG))))
    pools = read_pools(saved(tmp_path, FORMS[form](table(POOLS))))
    means = read_means(saved(tmp_path, FORMS[form](table(MEANS))))
    assert rows_of(log) == rows_of(pools) == ROWS
    assert log.digest == pools.digest == read_pools(saved(tmp_path, POOLS)).digest
    assert means.arms == ["café", "007", "NA"]
    assert means.means.tolist() == [[0.5, 0.125, 1], [0.25, 0, 0.75]]
    assert means.digest == read_means(saved(tmp_path, MEANS)).digest


@pytest.mark.parametrize("name", ["é", "€5", "À É", "“a”", "ÀÉÎÕÜ", "½ ° ±", "Größe", "日本", "x😀"])
def test_short_files_in_every_encoding(tmp_path, each_parser, name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        content = f"{name},b\n0,1"
        if content.encode(encoding, "replace").decode(encoding) == content:
            assert read_means(saved(tmp_path, content.encode(encoding))).arms == [name, "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    content = "arm,reward\n" + "plain,0\n" * 300_000 + "café €,1\n"
    pools = plain_log(saved(tmp_path, content.encode(encoding)))
    assert rows_of(pools) == [(0, "café €", 1, 1), (0, "plain", 0, 300_000)]


def test_half_of_an_emoji_in_json_is_no_error(tmp_path):
    content = '{"arm": "a\\ud83d", "reward": 1}\n{"arm": "b", "reward": 0}\n'
    assert plain_log(saved(tmp_path, content)).arms == ["a\\ud83d", "b"]


def test_headers_in_any_case_and_order(tmp_path):
    for content, read in ((LOG, timed_log), (POOLS, read_pools)):
        header, *rows = (row[::-1] for row in table(content))
        assert rows_of(read(saved(tmp_path, text([[name.upper() for name in header], *rows])))) == ROWS


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["TRUE", "no"], [1, 0]),
        (["Yes", "False"], [1, 0]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1\u00a0234,5", "−1"], [1234.5, -1]),
        (["7%", "1E-3"], [0.07, 0.001]),
        (["1.234", "+.5"], [1.234, 0.5]),
    ],
)
def test_spellings_of_rewards(tmp_path, each_parser, cells, values):
    rows = [["arm", "reward", "count"], ["a", cells[0], 1], ["b", cells[1], 1]]
    for read in (plain_log, read_pools):
        assert read(saved(tmp_path, text(rows))).reward.tolist() == values


def test_thousands_in_counts(tmp_path):
    assert read_pools(saved(tmp_path, "arm;reward;count\na;1;12.808\nb;1;1.000")).count.tolist() == [
        12808,
        1000,
    ]
    with pytest.raises(UsageError, match=r"line 2: '1,000' in column 'count' could be 1 or 1000"):
        read_pools(saved(tmp_path, "arm;reward;count\na;1;1,000\nb;1;5"))


@pytest.mark.parametrize(
    ("names", "order"),
    [(["10", "-1", "9"], ["-1", "9", "10"]), (["ad10", "Ad9", "7", "007"], ["007", "7", "Ad9", "ad10"])],
)
def test_order_of_arms(tmp_path, names, order):
    assert plain_log(saved(tmp_path, text([["arm", "reward"], *([name, 1] for name in names)]))).arms == order


@pytest.mark.parametrize("read", [plain_log, read_pools])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a,1,1\n\nb,,1\n", "line 4: column 'reward' is empty"),
        ("a,1,1\n,1,1\n", "line 3: column 'arm' is empty"),
        ("a,1,1\nb\n", "line 3: column 'reward' is empty"),
        ("a,1,1\nb,NaN,1\n", "line 3: 'NaN' in column 'reward' is not a number"),
        ("a,1,1\nb,1e999,1\n", "line 3: '1e999' in column 'reward' is not a number"),
        ('"a\nz",1,1\nb,n/a,1\n', "line 4: 'n/a' in column 'reward' is not a number"),
        ("a,1,1\nb,0,5,1\n", "line 3: 4 cells, but the table has 3"),
        ('a,1,1\n"b,1,1\nc,1,1\n', "line 3: a quotation mark is unclosed"),
        ('a,0.5,1\nb,"0,5",1\n', "line 3: '0,5' in column 'reward' does not fit the file's decimal mark"),
        ('a,1,1\nb,"1,234",1\n', "line 3: '1,234' in column 'reward' could be 1.234 or 1234"),
        ("a,1,1\nb,1,1\nTotal,1,2\n", "line 4: 'Total' in column 'arm' looks like a row of totals"),
        ("a,1,1\na,0,1\n", "has a single arm, 'a'"),
        ("\n", "line 1: there are no rows"),
    ],
)
def test_bad_rows_are_named(tmp_path, each_parser, read, body, message):
    with pytest.raises(UsageError, match=f"data.csv.*{message}"):
        read(saved(tmp_path, "arm,reward,count\n" + body))


@pytest.mark.parametrize("read", [plain_log, read_pools, read_means])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (gzip.compress(POOLS.encode())[:-12], "truncated or damaged"),
        (FORMS["parquet"](table(POOLS))[:-12], "truncated or damaged"),
        (POOLS.encode("utf-16")[:-1], "truncated or damaged"),
        (b"PK\x03\x04\x14\x00", "save the sheet as CSV"),
        (b"\x01\x00\x02\x00", "is not text"),
        (POOLS.encode("utf-16-le"), "is not text"),
        (POOLS.encode("utf-32"), "is not text"),
        (POOLS.replace("é", "、").encode("shift-jis"), "is not text"),
    ],
    ids=[
        "empty",
        "gzip",
        "parquet",
        "utf-16",
        "workbook",
        "binary",
        "unmarked utf-16",
        "utf-32",
        "shift-jis",
    ],
)
def test_bad_files_are_named(tmp_path, read, content, message):
    with pytest.raises(UsageError, match=f"data.csv.*{message}"):
        read(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (plain_log, "Title\narm;rewards\na;1", "line 2: no column 'reward' .* Did you mean 'rewards'"),
        (plain_log, "arm,Reward,REWARD\na,1,1", "line 1: 2 columns are named 'reward'"),
        (read_pools, "arm,reward\na,1", "line 1: no column 'count'.*nsbench data log"),
        (read_pools, "arm,reward,count\na,1,1\nb,1,-1", "line 3: '-1' in column 'count' must be a whole"),
        (read_pools, "arm,reward,count\na,1,1\nb,1,0", "every count of arm 'b' is 0"),
        (read_means, "a,b\n0.1,0.2\n0.3,", "line 3: column 'b' is empty"),
        (read_means, "a,b\nx,0.2\n0.3,0.4", "line 2: 'x' in column 'a' is not a number"),
        (read_means, "a,b,notes\n0,1,x\n0,1,y", "line 2: .* delete any column of notes"),
        (read_means, "t,a\n0,0.1\n1,0.2", "line 1: the header names a single arm"),
        (read_means, "a,a\n0.1,0.2", "line 1: two arms are named 'a'"),
        (read_means, "a,,b\n0.1,0.2,0.3", "line 1: column 2 has no name"),
        (read_means, "0.1,0.2\n0.3,0.4", "line 1: the header, '0.1' and '0.2', is numbers"),
        (read_means, "t,a,b\n2,0.2,0.3\n1,0.2,0.3", "line 3: '1' in column 't' does not rise"),
        (read_means, "day,a,b\nMon,0,1\nTotal,0,1", "line 3: 'Total' .* row of totals"),
    ],
)
def test_bad_tables_are_named(tmp_path, each_parser, read, content, message):
    with pytest.raises(UsageError, match=f"data.csv.*{message}"):
        read(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("read", "content", "warning"),
    [
        (plain_log, "arm,reward\nRed,1\nred,0", "'Red' and 'red' are separate arms"),
        (plain_log, 'arm,reward,note\na,1,"\nb,0,"\nc,1,', "lines 2 to 3 one row"),
        (plain_log, "c,1\narm,reward\na,1\nb,0", "skipped 'c,1' above it"),
        (plain_log, "arm,reward\né,1\n".encode() + b"\xe9,0", "looks garbled"),
        (plain_log, POOLS, "If it is a pools file already"),
        (read_means, "x,a,b\n1,0,0\n2,0,0\n3,0,0", "arm 'x' counts up"),
        (read_means, "x,a,b\n45304,1,0\n45335,1,0\n45364,1,0", "arm 'x' counts up"),
        (read_means, "t,a,b\n0,0,0\n1,0,0\n50,0,0", "rises unevenly"),
        (read_means, "3,5\n4,7", "took '3' and '5' for the arms' names"),
    ],
)
def test_doubtful_files_get_a_warning(tmp_path, caplog, read, content, warning):
    read(saved(tmp_path, content))
    assert warning in caplog.text


@pytest.mark.parametrize("label", ["t", "Round", "", "Unnamed: 0", "time_step"])
def test_a_column_of_rounds_is_no_arm(tmp_path, label):
    means = read_means(saved(tmp_path, f"{label},0,1\n\n0,0.1,0.2\n1,0.3,0.4\n"))
    assert (means.arms, means.means.tolist()) == (["0", "1"], [[0.1, 0.2], [0.3, 0.4]])
    assert means.lines.tolist() == [3, 4]


def test_a_large_file_names_the_right_line(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK", 400_000)
    lines = ["arm,reward", *["a,0.25", "b,1"] * 150_000]
    lines[100_000:100_000] = ["", '"c\nd",1']
    path = saved(tmp_path, "\n".join(lines))
    assert rows_of(plain_log(path)) == [(0, "a", 0.25, 150_000), (0, "b", 1, 150_000), (0, "c d", 1, 1)]
    lines[200_000] = "a,?"
    with pytest.raises(UsageError, match=r"line 200002: '\?'"):
        plain_log(saved(tmp_path, "\n".join(lines)))


NAMES = ["007", "7", "NA", "a,b", 'say "hi"', "=1+1", "'=x", "-5", "x;y|z", "é", "total", "reward"]


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    pulls=st.lists(st.tuples(st.sampled_from(NAMES), st.floats(-1e9, 1e9) | st.sampled_from([0.0, 1.0]))),
    form=st.sampled_from(["clean", "crlf", "utf-16", "all quoted", "title", "empty rows", "parquet"]),
)
def test_a_log_survives_shuffling_saving_and_reading_back(tmp_path, each_parser, pulls, form):
    pulls = [*pulls, ("p", 0.5), ("q", 1.0)]
    shuffled = [*random.Random(0).sample(pulls[:-1], len(pulls) - 1), pulls[-1]]
    rows = [["arm", "reward"], *([arm, repr(reward)] for arm, reward in shuffled)]
    pools = plain_log(saved(tmp_path, FORMS[form](rows)))
    assert {(arm, reward): count for _, arm, reward, count in rows_of(pools)} == Counter(pulls)
    write_pools(pools, tmp_path / "pools.csv")
    assert read_pools(tmp_path / "pools.csv").digest == pools.digest


def test_locate(tmp_path, monkeypatch):
    for folder in ("here", "conf/env", "home"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "here")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    beside = tmp_path / "conf/env"
    with pytest.raises(UsageError, match=r"data\.csv: no such file in .*here or .*env or .*conf"):
        locate("data.csv", beside)
    for folder in ("conf", "conf/env", "here"):
        nearest = saved(tmp_path / folder, "")
        assert locate("data.csv", beside).samefile(nearest)
    assert saved(tmp_path / "home", "") == locate("~/data.csv")
    with pytest.raises(UsageError, match="unknown bundled file"):
        locate("bundled:nothing.csv")


def test_bundled_pools():
    movies, clicks = (
        read_pools(BUNDLED / f"{name}_pools.csv") for name in ("movielens_1m", "obd_random_all")
    )
    assert (len(movies.arms), movies.count.sum()) == (9, 1_000_209)
    assert (clicks.arms, clicks.count.sum()) == ([str(item) for item in range(80)], 10_000)
    assert np.dot(clicks.reward, clicks.count) == 38


def test_start_up_imports_nothing_heavy():
    code = """if True:
        import sys, nsbench._cli.data
        assert "numpy" not in sys.modules
        from nsbench._data.readers import READERS, locate
        READERS["pools"](locate("bundled:obd_random_all_pools.csv"))
        assert not {"scipy", "matplotlib", "pyarrow.parquet"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], check=True)
