"""Groups a log's rows into segments, by the columns that were known before each choice."""

from typing import NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints
from nsbench._common.wording import listed, quoted
from nsbench._data.columns import Column
from nsbench._data.row_labels import is_id_name
from nsbench._data.values.arms import arm_name, in_order
from nsbench._data.values.numbers import NumberReader
from nsbench._evaluate.grouping import numbered
from nsbench._evaluate.log.rows import LogRows

MOST_SEGMENTS, _LEAST_SHARE = 24, 0.005
_MOST_VALUES, _BANDS = 1000, 4
_BLANK, OTHERS = "(blank)", "(others)"


class Segments(NamedTuple):
    columns: list[str]
    names: list[str]
    values: Ints  # [segment, column], numbered within each column. The pooled segment has values of its own.
    shares: Floats  # Of the traffic.

    @property
    def in_words(self) -> str:
        return listed(self.columns)

    @property
    def groupings(self) -> list[Ints]:
        """The segments themselves and, if there are several columns, grouped by each."""
        return [np.arange(len(self.names)), *(self.values.T if self.columns[1:] else ())]

    @property
    def features(self) -> Floats:
        """For each segment, a 0 or a 1 for every value of every column."""
        return np.hstack([np.eye(values.max() + 1)[values] for values in self.values.T])


def segments_of(columns: list[Column], rows: LogRows, notes: list[str]) -> tuple[Segments, Ints]:
    """With each row's segment. They come largest first, and the smallest are pooled into one."""
    labels, codes = zip(*(_values(column, rows, notes) for column in columns), strict=True)
    mix = numbered(*codes)
    traffic, first_rows = np.bincount(mix, rows.trials), np.unique(mix, return_index=True)[1]
    order = np.argsort(-traffic, kind="stable")
    count = min(int((traffic >= _LEAST_SHARE * traffic.sum()).sum()), MOST_SEGMENTS - 1)
    kept = order[: count + (count == len(order) - 1)]
    segment_of_mix = np.full(len(order), len(kept))
    segment_of_mix[kept] = np.arange(len(kept))
    values = np.array(codes)[:, first_rows[kept]].T
    names = [", ".join(own[value] for own, value in zip(labels, row, strict=True)) for row in values]
    if len(kept) < len(order):
        names, values = [*names, OTHERS], np.vstack([values, np.full(len(columns), -1)])
    if len(names) < 2:
        found = "the same in every row" if len(order) == 1 else "too rare, in each of its values, to measure"
        given = quoted(",".join(column.name for column in columns))
        raise UsageError(f"--context {given} is {found}. Name other columns, or group their values.")
    segment, values = segment_of_mix[mix], np.column_stack([*map(numbered, values.T)])
    shares = np.bincount(segment, rows.trials) / traffic.sum()
    return Segments([column.name for column in columns], names, values, shares), segment


def _values(column: Column, rows: LogRows, notes: list[str]) -> tuple[list[str], Ints]:
    """A column's different values, and each row's. A quantity is cut into bands of equal traffic."""
    texts, places = column.distinct
    if len(texts) > MOST_SEGMENTS and (numbers := _quantities(column)) is not None:
        notes.append(
            f"column {quoted(column.name)} is taken for a quantity, and cut into bands. If its numbers are "
            "codes, the bands may hide a gain, so put a letter before each."
        )
        return _bands(column.name, numbers[rows.row], rows.trials)
    if len(texts) > min(_MOST_VALUES, max(rows.trials.sum() / 2, MOST_SEGMENTS)):
        raise UsageError(
            f"--context: column {quoted(column.name)} has {len(texts):,} different values, such as "
            f"{quoted(column.text(0))}, and each would be a segment. For visitors, give it to --unit."
        )
    cleaned = [arm_name(text) or _BLANK for text in texts]
    codes = {name: code for code, name in enumerate(in_order(list(set(cleaned))))}
    return list(codes), np.array([codes[name] for name in cleaned])[places[rows.row]]


def _quantities(column: Column) -> Floats | None:
    """None for text, and for numbers that the column's name says are IDs or codes."""
    try:
        return None if is_id_name(column.name) else NumberReader(",").read(column, blank=np.nan)
    except UsageError:
        return None


def _bands(name: str, numbers: Floats, trials: Ints) -> tuple[list[str], Ints]:
    known = ~np.isnan(numbers)
    shares = np.arange(1, _BANDS) / _BANDS
    edges = np.quantile(numbers[known], shares, weights=trials[known], method="inverted_cdf")
    band = numbered(np.where(known, np.searchsorted(edges, numbers), _BANDS))
    ends = ((numbers[band == one].min(), numbers[band == one].max()) for one in range(band.max() + 1))
    spans = (
        _BLANK if np.isnan(low) else f"{low:g}" + f" to {high:g}" * bool(low < high) for low, high in ends
    )
    return [f"{name} {span}" for span in spans], band
