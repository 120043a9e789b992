"""What a log's unused columns may be: its trials, its visitors, its propensities or its segments."""

import re
import shlex
from collections.abc import Iterator

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints
from nsbench._common.wording import quoted
from nsbench._data.columns import Column
from nsbench._data.formats.header import name_key
from nsbench._data.logs.long_logs import is_trials_name
from nsbench._data.row_labels import is_label_name
from nsbench._data.values.numbers import NumberReader
from nsbench._evaluate.checks.confounding import LARGE_SHIFT, Leads
from nsbench._evaluate.checks.propensities import why_impossible
from nsbench._evaluate.checks.visitors import column_of_visitors
from nsbench._evaluate.grouping import numbered, numbered_with_blanks
from nsbench._evaluate.log.history import LogHistory
from nsbench._evaluate.log.rows import LogRows

_PART_OF_AN_ARM = re.compile(
    r"\b(ads?|ad ?(set|group)|creative|keyword|campaign|variant|version|banner|headline|sku|item|product)\b"
)
_LARGE_NUMBER = 10_000  # Some IDs have a point in them.
_FULL = 0.75  # Of a table of times, arms and segments.
_MOST_SEGMENTS, _MOST_CODES, _BINS = 300, 12, 32
# A column of numbers is often a second measure of success, which explains part of a lead.
_LARGE_SHIFT_BY_NUMBERS = 2 / 3

_TRIALS = (
    "each row was taken for one trial, but the rewards look like counts out of {name}. "
    "If they are, give --trials {word}; if not, --ignore {word}."
)
_VISITORS = (
    "rows with the same {name} keep their arm and have like rewards, so they are not independent. "
    "If it names the visitor, or whatever was given an arm, give --unit {word}; if not, --ignore {word}."
)
_PROPENSITIES = (
    "column {name} looks like each row's chance of showing its arm, and it changes the arms' leads. "
    "Give --propensity {word} or, if it is not that, --ignore {word}."
)
_SEGMENTS = "the split between the arms differs by {name}, and that explains much of their difference. "
_IF_TIME = (
    "If it is the time, in dates or numbers, give --time {word}; if the arm caused it, --ignore {word}."
)
_IF_KNOWN_BEFORE = (
    "If it was known before the arm was chosen, give --context {word}, or each "
    "row's chance of its own arm as --propensity. If the arm caused it, give --ignore {word}."
)


class _UnusedColumn:
    """A column, for the history's rows. `numbers` is None for text, and has 0 for a blank."""

    def __init__(self, name: str, column: Column, kept: Ints | None) -> None:
        self.name, self.is_blank, self.codes = name, column.blank[kept], numbered(column.distinct[1][kept])
        try:
            self.numbers: Floats | None = NumberReader(",").read(column, words=True, blank=0)[kept]
        except UsageError:
            self.numbers = None

    def filled_into(self, text: str) -> str:
        return text.format(name=quoted(self.name), word=shlex.quote(self.name))

    def could_count_the_trials(self, rows: LogRows) -> bool:
        reward = rows.reward
        if self.numbers is None or rows.are_totals or not is_trials_name(self.name) or reward.max() <= 1:
            return False
        return bool(((reward % 1 == 0) & (reward >= 0) & (reward <= self.numbers)).all())

    @property
    def could_name_visitors(self) -> bool:
        numbers = self.numbers
        has_ids = numbers is None or not (numbers % 1).any() or np.median(numbers) > _LARGE_NUMBER
        return bool(has_ids and not _PART_OF_AN_ARM.search(name_key(self.name)))

    @property
    def visitors(self) -> Ints:
        return numbered_with_blanks(self.codes, self.is_blank)

    @property
    def chances(self) -> Floats | None:
        numbers = self.numbers
        return numbers if numbers is not None and 0 < numbers.min() < 1 and numbers.max() <= 1 else None

    def segments(self, history: LogHistory) -> Ints | None:
        """Most numbers, such as a cost or a time on page, follow from the arm, and make no segments."""
        codes, rows = self.codes, history.rows
        if self.numbers is None:
            return codes if codes.max() < _MOST_SEGMENTS else None
        if not is_label_name(self.name) and rows.are_totals:
            cell = numbered(history.stratum, rows.arm)
            tells_rows_apart = numbered(cell, codes).max() + 1 == len(codes)
            fills_the_table = len(codes) > _FULL * (cell.max() + 1) * codes.max()
            return codes if codes.max() == 1 or (tells_rows_apart and fills_the_table) else None
        if not is_label_name(self.name) and codes.max() >= _MOST_CODES:
            shares = np.bincount(rows.arm, rows.trials) / rows.trials.sum()
            if self.chances is None or not np.isclose(self.chances.mean(), shares, rtol=0.05).any():
                return None  # It is not one arm's chance of being shown, either.
        if codes.max() < _MOST_SEGMENTS:
            return codes
        return numbered(np.searchsorted(np.quantile(self.numbers, np.arange(1, _BINS) / _BINS), self.numbers))


def reasons_from_columns(others: dict[str, Column], history: LogHistory, leads: Leads) -> Iterator[str]:
    """Each gives a cause and its fix. The easiest fixes come first."""
    rows = history.rows
    columns = {name: _UnusedColumn(name, column, rows.row) for name, column in others.items()}
    for column in columns.values():
        if column.could_count_the_trials(rows):
            yield column.filled_into(_TRIALS)
    visitors = {name: column.visitors for name, column in columns.items() if column.could_name_visitors}
    if name := column_of_visitors(history, visitors):
        yield columns[name].filled_into(_VISITORS)
    for column in columns.values():
        chances = column.chances if rows.propensity is None else None
        if chances is not None and not why_impossible(history, chances) and leads.change_with(chances):
            yield column.filled_into(_PROPENSITIES)
    for name, column in columns.items():
        large = LARGE_SHIFT if column.numbers is None or is_label_name(name) else _LARGE_SHIFT_BY_NUMBERS
        if (segment := column.segments(history)) is not None and leads.change_within(segment, large):
            is_time = is_label_name(name) and rows.time is None
            yield column.filled_into(_SEGMENTS + (_IF_TIME if is_time else _IF_KNOWN_BEFORE))
