"""Labelled tables: a row per round, a column of labels, and the other columns as the context."""

import logging
from pathlib import Path

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import MAX_FEATURES, Floats, Ints
from nsbench._common.wording import counted, quoted, quoted_list
from nsbench._data.columns import Column, joined
from nsbench._data.datasets import BUNDLED, LabelledRows
from nsbench._data.formats.sheets import Sheet, open_sheet
from nsbench._data.row_labels import is_id_name
from nsbench._data.table_clock import clock_columns, date_labels, row_times
from nsbench._data.values.arms import ArmCodes, arm_name
from nsbench._data.values.money import OneCurrency, parse_amount
from nsbench._data.values.numbers import NumberReader, is_number
from nsbench._data.values.total_labels import TOTALS_PROBLEM, is_total_word

MOST_DEVIATIONS = 5.0
_MOST_LABELS, _FEW_VALUES, _CELLS_TRIED = 1000, 20, 200

_IGNORE = "name it in env.ignore, which takes several as [a,b]."

_log = logging.getLogger("nsbench")


def read_stream(
    path: Path,
    label: str | int | None = None,
    time: str | int | None = None,
    ignore: list[str | int] | str | int | None = None,
    date_order: str | None = None,
) -> LabelledRows:
    """Without `time`, a lone column of dates is the clock."""
    if label is None:
        raise UsageError("env=stream needs the column that holds each row's class: set env.label=COL.")
    with open_sheet(path, wanted=[str(label)]) as sheet:
        labels = sheet.place(str(label), "Correct env.label.")
        left_out = [] if ignore is None else ignore if isinstance(ignore, list) else [ignore]
        ignored = {sheet.place(str(name), "Correct env.ignore.") for name in left_out}
        named_time = None if time is None else sheet.place(str(time), "Correct env.time.")
        # A first column with no name holds the row numbers of a data frame.
        others = [p for p, name in enumerate(sheet.names) if p not in (labels, *ignored) and (p or name)]
        places = [*dict.fromkeys([labels, *others, *([] if named_time is None else [named_time])])]
        columns = dict(zip(places, map(joined, zip(*sheet.batches(places), strict=True)), strict=True))
    for column in filter(_ends_in_totals, columns.values()):
        raise column.error(-1, TOTALS_PROBLEM)
    arms, codes = _labels(columns[labels])
    features = [columns[place] for place in others]
    times, of_time = _clock(sheet, features, None if named_time is None else columns[named_time], date_order)
    features = [column for column in features if column not in of_time]

    numeric = list(filter(_holds_numbers, features))
    texts = [column for column in features if column not in numeric]
    categories, n_features = _categories(texts, len(numeric), len(codes))
    if n_features > MAX_FEATURES:
        raise UsageError(f"{path} has more than {MAX_FEATURES} features. List some in env.ignore.")
    for column in features:
        if is_id_name(column.name) or (column in texts and date_labels([column], sheet.delimiter)):
            _log.warning(
                f"{path}: column {quoted(column.name)} is part of the context. "
                f"If it holds IDs or dates, {_IGNORE}"
            )
    if Path(path).parent != BUNDLED:
        clock = f", and {quoted(of_time[0].name)} is the clock" if of_time else ""
        _log.info(f"{path}: {len(arms)} arms and {counted(n_features, 'feature')}{clock}.")
    numbers = standardised(_numbers(numeric, sheet.delimiter, len(codes)))
    return LabelledRows(arms, codes, numbers, categories, n_features, str(path), times)


def standardised(values: Floats) -> Floats:
    """Each value less the mean, over the deviation, of its column down to its own row."""
    counts, shifted = np.arange(1, len(values) + 1)[:, None], values - values[:1]
    means = shifted.cumsum(axis=0) / counts
    deviations = np.sqrt(np.maximum((shifted**2).cumsum(axis=0) / counts - means**2, 0))
    scores = np.divide(shifted - means, deviations, out=np.zeros(values.shape), where=deviations > 0)
    return scores.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)


def _ends_in_totals(column: Column) -> bool:
    if not is_total_word(column.text(-1).strip()):
        return False
    places = column.distinct[1]
    return places[-1] not in places[:-1]


def _labels(column: Column) -> tuple[list[str], Ints]:
    count = len(column.distinct[0])
    if count > _MOST_LABELS or _is_mostly_distinct(count, column):
        raise UsageError(
            f"{column.source}: env.label={quoted(column.name)} has {count:,} different values, and each "
            "would be an arm. Name a column of classes."
        )
    column.refuse(column.fullmatches("|nan|null|#?n/?a"), "is no class. Fill it in, or delete the row.")
    codes = ArmCodes(column.source)
    labels = codes.read(column)
    arms, place_of_code = codes.finish()
    if np.count_nonzero(np.diff(labels)) < len(arms) < len(labels) / _FEW_VALUES:
        _log.warning(
            f"{column.source} is sorted by {quoted(column.name)}, so each row gives away the next one's "
            "class. Put the rows in the order in which they came, or shuffle them."
        )
    return arms, place_of_code[labels]


def _clock(
    sheet: Sheet, columns: list[Column], named: Column | None, date_order: str | None
) -> tuple[Floats | None, list[Column]]:
    """The rows' times, and the columns that are no features: the dates, and then any times such as 14:30."""
    parts = clock_columns(columns, sheet.delimiter)
    dates = date_labels(parts if named is None else [named], sheet.delimiter)
    if named is not None and not dates:
        raise named.error(0, "is not a date, as env.time needs. Write it like 2024-01-31 14:30.")
    if not dates:
        return None, []
    if dates[1:]:
        raise UsageError(
            f"{sheet.source}: {quoted_list([column.name for column in dates])} hold dates. "
            "Name the time of the row in env.time, and the others in env.ignore."
        )
    parts = [column for column in parts if not date_labels([column], sheet.delimiter)]
    try:
        times = row_times(dates, parts, date_order, sheet.delimiter)
    except UsageError as error:
        raise UsageError(f"{error} Or name the column in env.ignore, and not in env.time.") from None
    return times, [*dates, *(column for column in parts if column.fullmatches(r".*\d:\d.*").any())]


def _holds_numbers(column: Column) -> bool:
    """By most of its cells, so that a slip among numbers is refused and makes no categories of them all."""
    texts, places = column.distinct
    filled = places[~column.blank]
    tried = [texts[place] for place in filled[:: len(filled) // _CELLS_TRIED + 1]]
    return 2 * sum(is_number(text) or bool(parse_amount(text)) for text in tried) >= len(tried)


def _numbers(columns: list[Column], delimiter: str, rows: int) -> Floats:
    fix = "Fill it in, or name the column in env.ignore."
    reader, values = NumberReader(delimiter, if_blank=fix), np.zeros((rows, len(columns)))
    for column in columns:
        reader.learn(column)
    for place, column in enumerate(columns):
        values[:, place] = reader.read(column, money=OneCurrency())
    return values


def _categories(columns: list[Column], first: int, rows: int) -> tuple[Ints, int]:
    """Each cell's feature, counted from `first` as they appear, and the number of features in all."""
    codes, sizes = np.zeros((rows, len(columns)), np.int64), np.zeros(len(columns), np.int64)
    for place, column in enumerate(columns):
        (texts, cells), known = column.distinct, dict[str, int]()
        codes[:, place] = np.array([known.setdefault(arm_name(text), len(known)) for text in texts])[cells]
        sizes[place] = len(known)
    n_features = first + int(sizes.sum())
    if columns:
        widest, size = columns[sizes.argmax()], int(sizes.max())
        if n_features > MAX_FEATURES >= first or _is_mostly_distinct(size, widest):
            raise UsageError(
                f"{widest.source}: column {quoted(widest.name)} has {size:,} different values, such as "
                f"{quoted(widest.text(0))}, and each would be a feature. Leave it out: {_IGNORE}"
            )
    return codes + first + sizes.cumsum() - sizes, n_features


def _is_mostly_distinct(count: int, column: Column) -> bool:
    return count > max(_FEW_VALUES, len(column.lines) / 2)
