"""A log's time column."""

import datetime as dt

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data_forms import rows_of, saved, text

from nsbench._common.errors import UsageError
from nsbench._data.formats import delimited, sheets
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import LogReader, read_log

# 96 hours over a leap day, so that each of 96 periods is an hour.
START = dt.datetime(2024, 2, 27, tzinfo=dt.UTC)
HOURS = [0, 12, 13, 47, 72, 96]
MOMENTS = [START + dt.timedelta(hours=hours) for hours in HOURS]


def periods_of(tmp_path, times, periods, date_order=None):
    rows = [["when", "arm", "reward"], *([time, arm, 1] for arm, time in enumerate(times))]
    pools = read_log(
        [saved(tmp_path, text(rows))], LogFormat("arm", "reward", "when", date_order, periods=periods)
    )
    return pools.period[pools.arm.argsort()].tolist()


def span_of(tmp_path, times):
    rows = [["when", "arm", "reward"], *([time, arm, 1] for arm, time in enumerate(times))]
    log = LogReader([saved(tmp_path, text(rows))], LogFormat("arm", "reward", "when"))
    list(log.batches())
    return tuple(str(dt.datetime.fromtimestamp(t, dt.UTC).date()) for t in log.span) if log.dated else None


@pytest.mark.parametrize(
    "spell",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y, %H:%M:%S,%f",
        "%d-%b-%y %H:%M",
        "%B %d, %Y at %I:%M:%S%p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%d/%b/%Y:%H:%M:%S %z",
        "%Y%m%d%H%M%S",
        "%Y%m%d%H",
        "%A, %B %dth, %Y %I:%M\u202f%p",
        lambda moment: f"{moment - dt.timedelta(hours=5):%Y-%m-%d %H:%M} EST",
        lambda moment: (
            f"{moment + dt.timedelta(hours=moment.hour % 20):%Y-%m-%d %H:%M} GMT+{moment.hour % 20}"
        ),
        lambda moment: int(moment.timestamp()),
        lambda moment: int(moment.timestamp()) * 10**3,
        lambda moment: int(moment.timestamp()) * 10**9,
        lambda moment: moment.astimezone(dt.timezone(dt.timedelta(hours=moment.hour - 5))).isoformat(),
        lambda moment: (
            f"{moment.astimezone(dt.timezone(dt.timedelta(hours=moment.hour - 5))):%d %b %Y %H:%M %z}"
        ),
        lambda moment: moment.timestamp() / 86400 + 25569,  # A spreadsheet's serial number.
    ],
)
def test_spellings_of_times(tmp_path, spell):
    times = [moment.strftime(spell) if isinstance(spell, str) else spell(moment) for moment in MOMENTS]
    assert periods_of(tmp_path, times, 96) == [0, 12, 13, 47, 72, 95]


@pytest.mark.parametrize("spell", ["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%b %d %Y"])
def test_dates_alone(tmp_path, spell):
    days = [(START + dt.timedelta(days=day)).strftime(spell) for day in (5, 0, 1, 2, 3, 4)]
    assert periods_of(tmp_path, days, 3) == [2, 0, 0, 1, 1, 2]


@pytest.mark.parametrize(
    "spell", ["%G%V", "%G-W%V", "%GW%V", "%G-w%V-1", "%G-%V", "%G/%V", "%G week %V", "KW %V/%G", "W%V %G"]
)
@pytest.mark.parametrize(
    "monday", [dt.date(2024, 12, 16), dt.date(2020, 12, 21)], ids=["52 weeks", "53 weeks"]
)
def test_years_and_weeks(tmp_path, each_parser, spell, monday):
    mondays = [monday + dt.timedelta(weeks=week) for week in (3, 2, 0, 1)]
    times = [day.strftime(spell) for day in mondays]
    assert periods_of(tmp_path, times, 4) == periods_of(tmp_path, times, None) == [3, 2, 0, 1]
    assert span_of(tmp_path, times) == (str(monday), str(mondays[0]))


@pytest.mark.parametrize(
    ("times", "span"),
    [
        (["202401", "202412"], ("2024-01-01", "2024-12-01")),
        (["2024-01", "2024-12"], ("2024-01-01", "2024-12-01")),
        (["202401", "202412", "202413"], ("2024-01-01", "2024-03-25")),
        (["202452", "202453", "202501"], ("2024-12-23", "2024-12-30")),
        (["202452", "202454"], None),
    ],
)
def test_months_unless_a_row_must_be_a_week(tmp_path, each_parser, times, span):
    assert span_of(tmp_path, times) == span


def test_typed_parquet(tmp_path):
    times = pa.array(MOMENTS, pa.timestamp("ms", "Asia/Tokyo"))
    columns = {"when": times, "arm": pa.array(list("aabbab")).dictionary_encode(), "reward": [True] * 6}
    form, path = LogFormat("arm", "reward", "when", periods=2), tmp_path / "log.parquet"
    pq.write_table(pa.table(columns), path)
    assert rows_of(read_log([path], form)) == [
        (0, "a", 1, 2),
        (0, "b", 1, 2),
        (1, "a", 1, 1),
        (1, "b", 1, 1),
    ]
    pq.write_table(pa.table({**columns, "reward": [1, 0, None, 1, 1, 1]}), path)
    with pytest.raises(UsageError, match="row 3: column 'reward' is empty"):
        read_log([path], form)


def test_day_or_month_first(tmp_path):
    times = ["01/01/2024", "01/03/2024", "04/01/2024"]
    with pytest.raises(UsageError, match=r"line 3: '01/03/2024' .* ambiguous.* --date-order dmy"):
        periods_of(tmp_path, times, 2)
    assert periods_of(tmp_path, times, 2, "dmy") == [0, 1, 0]
    assert periods_of(tmp_path, times, 2, "mdy") == [0, 0, 1]
    assert periods_of(tmp_path, [time.replace("/", ".") for time in times], 2) == [0, 1, 0]


def test_a_late_row_settles_the_order(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "HEAD_LINES", 2)
    monkeypatch.setattr(delimited, "CHUNK", 1)
    times = ["01/01/2024", "01/03/2024", "04/01/2024", "02/02/2024"]
    assert periods_of(tmp_path, [*times, "01/13/2024"], 2) == [0, 0, 1, 0, 0]
    assert periods_of(tmp_path, [*times, "13/01/2024"], 2) == [0, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["13/01/2024", "01/14/2024"], "line 3: '01/14/2024' .* another order"),
        (["2024-01-01", "2023-02-29"], "line 3: '2023-02-29' .* not a date"),
        (["2024-01-01", "2024-01-02 25:00"], "line 3: .* not a date"),
        (["2024-01-01", "2024-01-02 10:00 XYZ"], "line 3: .* not a date"),
        (["2024-01-01", "today"], "line 3: .* not a date"),
        (["2024-W01", "2024-W54"], "line 3: .* not a date"),
        (["2024-01-01", ""], "line 3: column 'when' is empty"),
        (["1700000000", "soon"], "line 3: 'soon' .* not a number"),
        (["24-01-31", "24-01-30"], "line 2: .* ambiguous.* --date-order ymd"),
        (["2024-01-01", "2024-01-01"], "the same time in every row"),
    ],
)
def test_bad_times_are_named(tmp_path, times, message):
    with pytest.raises(UsageError, match=message):
        periods_of(tmp_path, times, 2)
