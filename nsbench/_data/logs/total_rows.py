"""The rows of totals that reports put above, among and below a log's own rows."""

import itertools
import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Mask
from nsbench._common.wording import quoted
from nsbench._data.columns import Column, joined
from nsbench._data.formats.sheets import AllColumns
from nsbench._data.values.total_labels import TOTAL_LABEL, may_label_totals

# Rows are added up, to see whether a candidate is their total, in a file of no more than this many.
MOST_ADDED = 100_000
_MOST_NAMED = 6
_NO_ARM = {"", "-", "--", "---", "–", "—"}
_NEVER_AN_ARM = re.compile(r"(grand |sub-? ?)totals?:?|totals? ?:.*|gesamtergebnis", re.IGNORECASE)

Batch = dict[str, Column]
Reader = Callable[[str, Column], Floats]  # The numbers of the column with some role.

_log = logging.getLogger("nsbench")


class TotalRows:
    """Drops one file's rows of totals. A label alone is not enough, as an arm may be called Total."""

    def __init__(self) -> None:
        self._first: list[str] = []
        self._source, self._count = "", 0

    def without(self, batches: Iterator[tuple[Batch, AllColumns]], read: Reader) -> Iterator[Batch]:
        """Each batch comes with a way to get all of its columns."""
        held: list[tuple[Batch, dict[Any, Mask], list[Column]]] = []
        rows = 0
        for batch, all_columns in batches:
            adding, rows = rows <= MOST_ADDED, rows + len(batch["arm"].lines)
            certain, candidates, labels = _find_totals(batch, all_columns, adding)
            batch = self.drop(batch, certain, labels)
            candidates = {key: marked[~certain] for key, marked in candidates.items()}
            held.append((batch, candidates, [column.where(~certain) for column in labels]))
            if rows > MOST_ADDED:
                yield from (batch for batch, _, _ in held)
                held = []
        for (batch, _, labels), totals in zip(held, _adding_up(held, read), strict=True):
            yield self.drop(batch, totals, labels)
        self.report()

    def drop(self, batch: dict[Any, Column], totals: Mask, labels: list[Column]) -> dict[Any, Column]:
        """`labels` are the columns in which to look for each dropped row's name."""
        for row in np.flatnonzero(totals)[: _MOST_NAMED - len(self._first)]:
            column = next(column for column in labels if may_label_totals(column.text(row)))
            self._first.append(f"{quoted(column.text(row))} ({column.line_word} {column.lines[row]})")
            self._source = self._source or column.source
        self._count += int(totals.sum())
        return {key: column.where(~totals) for key, column in batch.items()}

    def report(self) -> None:
        if self._count:
            more = f" and {self._count - len(self._first):,} more" if self._count > len(self._first) else ""
            _log.warning(f"{self._source}: skipped rows of totals: {', '.join(self._first)}{more}.")


def _find_totals(
    batch: Batch, all_columns: AllColumns, adding: bool
) -> tuple[Mask, dict[Any, Mask], list[Column]]:
    """The rows that are certainly totals; groups of rows that may be; and the columns that label either."""
    arm, time = batch["arm"], batch.get("time")
    named, no_arm = arm.matches(may_label_totals), arm.matches(_NO_ARM.__contains__)
    certain, labels = np.zeros_like(named), [arm]
    candidates: dict[Any, Mask] = {}

    def could_be_one(column: Column) -> Mask:
        """Among single pulls, a label that recurs is more likely a name."""
        codes = column.distinct[1]
        return ("trials" in batch) | (np.bincount(codes)[codes] == 1)

    if named.any():
        certain |= arm.matches(_NEVER_AN_ARM.fullmatch) & could_be_one(arm)
        if time:
            certain |= named & time.blank
        # Pivot tables have a subtotal for each arm, such as Brand Total. Together they make one total.
        subtotals = candidates["subtotals"] = named & arm.fullmatches(".+ totals?")
        for label in arm.where(named & ~subtotals & ~certain).distinct[0][:_MOST_NAMED]:
            candidates["arm", label.strip()] = arm.matches(label.strip().__eq__)
    # Only reports have totals for each arm, so a long log's other columns are seldom read.
    look = no_arm.any() or (adding and "trials" in batch)
    for place, column in enumerate(all_columns() if look else []):
        marked = column.fullmatches(TOTAL_LABEL) & ~named
        if not marked.any():
            continue
        labels.append(column)
        usual = {text.strip() for text in column.where(marked & ~no_arm).distinct[0]}
        certain |= marked & no_arm & ~column.matches(usual.__contains__) & could_be_one(column)
        candidates[place, "no arm"], candidates[place, "each arm"] = marked & no_arm, marked & ~no_arm
    if time and (adding or look):
        certain |= time.fullmatches(TOTAL_LABEL)
        labels.append(time)
    return certain, candidates, labels


def _adding_up(held: list[tuple[Batch, dict[Any, Mask], list[Column]]], read: Reader) -> list[Mask]:
    """For each batch, the rows of those candidate groups whose numbers are the sums of the other rows."""
    ends = np.cumsum([0, *(len(batch["arm"].lines) for batch, _, _ in held)])
    groups: dict[Any, Mask] = defaultdict(lambda: np.zeros(ends[-1], dtype=bool))
    for (_, candidates, _), start in zip(held, ends, strict=False):
        for key, marked in candidates.items():
            if marked.any():
                groups[key][start : start + len(marked)] = marked
    totals = np.zeros(ends[-1], dtype=bool)
    if groups:
        roles = [role for role in ("arm", "trials", "reward") if role in held[0][0]]
        arm, *counts = (joined([batch[role] for batch, _, _ in held]) for role in roles)
        try:
            values = [read(role, column) for role, column in zip(roles[1:], counts, strict=True)]
        except UsageError:  # It comes again, with its advice, when the rows are read.
            groups.clear()
        ordinary = ~np.any([totals, *groups.values()], axis=0)
        for group in groups.values():
            if any(_is_sum(group, rest, arm, values) for rest in (ordinary, ~group)):
                totals |= group
    return [totals[start:end] for start, end in itertools.pairwise(ends)]


def _is_sum(group: Mask, rest: Mask, arm: Column, values: list[Floats]) -> bool:
    """Subtotals and their grand total may share a label, and then come to twice the sum."""
    if len(np.unique(arm.distinct[1][rest])) < 2:
        return False
    # An arm of single pulls can match the others' sum by chance, but has no value beyond all of theirs.
    if len(values) == 1 and np.abs(values[0][group]).max() <= np.abs(values[0][rest]).max():
        return False
    return any(
        all(math.isclose(v[group].sum(), times * v[rest].sum(), abs_tol=0.011) for v in values)
        for times in ((1, 2) if group.sum() > 1 else (1,))
    )
