"""Which columns of a log mean what."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats
from nsbench._common.wording import quoted, quoted_list
from nsbench._data.columns import Column
from nsbench._data.formats.header import name_key
from nsbench._data.formats.sheets import Sheet
from nsbench._data.logs.total_rows import TOTAL_LABEL, TotalRows
from nsbench._data.row_labels import is_label_name, labels_log
from nsbench._data.values.arms import TOTALS_PROBLEM, column_arms, is_total
from nsbench._data.values.money import OneCurrency
from nsbench._data.values.numbers import Numbers, is_number

OTHER = "other "

_NO_HEADER = "If that is a row of data, give --no-header; columns are then numbered from 1."
_TRIALS = re.compile(
    r"\b(impr|imps?\b|trials|(page)?views|visits|visitors|sessions|users|exposures|pulls|shown|sent|sends"
    r"|delivered|recipients|count\b|^n$)"
)
_MOST_STARS = 10

_log = logging.getLogger("nsbench")


@dataclass(frozen=True)
class LogFormat:
    """A log's columns, and what to make of values that can be read in two ways."""

    arm: str | None = None
    reward: str | None = None
    time: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    trials: str | None = None
    propensity: str | None = None
    periods: int | None = None
    blank: str | None = None  # zero or skip
    wide: bool = False
    header: bool = True
    unit: str | None = None
    event: str | None = None  # The kind of event that is a reward.
    cumulative: bool | None = None  # None where it was not said.
    guess_time: bool = False  # No --time was given, so a column of dates may be taken for it.

    @property
    def names(self) -> dict[str, str]:
        """The column of each role that has one."""
        roles = "arm", "reward", "time", "trials", "propensity", "unit"
        return {role: name for role in roles if (name := getattr(self, role)) is not None}


def long_batches(sheet: Sheet, form: LogFormat, advice: str, others: bool) -> Iterator[dict[str, Column]]:
    """The columns by their roles. Any `others` come under OTHER and their names."""
    if not advice and form.header and any(map(is_number, sheet.names)):
        advice = _NO_HEADER
    places = {role: sheet.place(name, advice) for role, name in form.names.items()}
    if len(set(places.values())) < len(places):
        raise UsageError(f"{sheet.where}: --{', --'.join(places)} each need their own column.")
    if {"arm", "reward", "count"} == set(map(name_key, sheet.names)) - {"period"}:
        _log.warning(f"{sheet.source} is read as a log. If it is a pools file already, give it to env.path.")
    elif not (form.trials or form.event) and (unused := _like_trials(sheet, places)):
        _log.warning(
            f"{sheet.source}: each row counts as one pull, and {quoted_list(unused)} is not used. "
            f"If the rows are totals, give --trials {quoted(unused[0])}."
        )
    if others:
        places |= {OTHER + name_key(sheet.names[place]): place for place in other_places(sheet, places)}
    stretches = (
        (dict(zip(places, columns, strict=True)), every)
        for columns, every in sheet.stretches([*places.values()])
    )
    if form.event:
        yield from (batch for batch, _ in stretches)
        return
    numbers = Numbers(sheet.delimiter, form.decimal)

    def read(role: str, column: Column) -> Floats:
        if role == "trials":
            return numbers.read_whole(column, blank=0).astype(float)
        return numbers.read(column, words=True, blank=0, money=OneCurrency())

    yield from (batch for batch in TotalRows().without(stretches, read) if len(batch["arm"].lines))


def other_places(sheet: Sheet, roles: dict[str, int]) -> list[int]:
    """The columns of text that have no role, and a name of their own."""
    keys, unusable = Counter(map(name_key, sheet.names)), {*roles.values(), *sheet.not_text}
    return [
        p for p, name in enumerate(sheet.names) if name and keys[name_key(name)] == 1 and p not in unusable
    ]


def wide_batches(sheet: Sheet, form: LogFormat, numbers: Numbers) -> Iterator[dict[str, Column]]:
    """A log with a column per arm, as if each column were a stretch of a log with a row per pull."""
    sheet.require_names()
    time = {} if form.time is None else {"time": sheet.place(form.time)}
    arms: dict[int, str] = {}
    total_rows = TotalRows()
    for columns in sheet.batches([*range(len(sheet.names))]):
        arms = arms or _wide_arms(sheet, columns, [*time.values()], form.header)
        if form.blank and len(arms) < len(columns):  # A row with no label either is no row.
            filled = ~np.all([column.blank for column in columns], axis=0)
            columns = [column.where(filled) for column in columns]
        # A column of times or of rounds has no other use for the word.
        labels = [
            c for p, c in enumerate(columns) if p not in arms and (p in time.values() or _is_ordinal(c))
        ]
        if labels:
            totals = np.any([column.fullmatches(TOTAL_LABEL) for column in labels], axis=0)
            columns = [*total_rows.drop(dict(enumerate(columns)), totals, labels).values()]
        for place, column in enumerate(columns):
            if place in arms:
                numbers.learn(column)
            elif len(column.lines) and is_total(column.text(-1)):
                raise column.error(-1, TOTALS_PROBLEM)
        for place, name in arms.items():
            arm = replace(columns[place], cells=[name] * len(columns[place].lines))
            yield {"arm": arm, "reward": columns[place]} | {role: columns[at] for role, at in time.items()}
    total_rows.report()


def _is_ordinal(labels: Column) -> bool:
    return is_label_name(labels.name) or bool(re.search(r"\d", "".join(labels.distinct[0][:2])))


def _wide_arms(sheet: Sheet, columns: list[Column], taken: list[int], header: bool) -> dict[int, str]:
    labels = [p for p, column in enumerate(columns) if p not in taken and labels_log(column, p, columns)]
    if labels:
        names = quoted_list([sheet.names[place] for place in labels])
        _log.warning(f"{sheet.source}: took {names} for labels of rows. If one is an arm, rename it.")
    arms = {place: name for place, name in enumerate(sheet.names) if place not in (*labels, *taken)}
    for name in filter(is_total, arms.values()):
        raise UsageError(f"{sheet.where}: {quoted(name)} looks like a column of totals. Delete or rename it.")
    return dict(zip(arms, column_arms(sheet.where, [*arms.values()], _NO_HEADER * header, ""), strict=True))


def is_trials_name(name: str) -> bool:
    return bool(_TRIALS.search(name_key(name)))


def _like_trials(sheet: Sheet, places: dict[str, int]) -> list[str]:
    """The unused columns that may count trials: by their names, or as they bound rewards that are counts."""

    def counts(place: int) -> list[int]:
        cells = [re.sub(r"[,. ](?=\d{3})", "", "".join(row[place : place + 1])) for row in sheet.first_rows]
        return [int(cell or 0) for cell in cells] if re.fullmatch(r"[0-9]{1,2000}", "".join(cells)) else []

    rewards = counts(places["reward"])
    unused = {name: counts(place) for place, name in enumerate(sheet.names) if place not in places.values()}
    named = [name for name, values in unused.items() if is_trials_name(name) and set(values) != {1}]
    if named or max(rewards, default=0) <= _MOST_STARS:
        return named
    bounds = [name for name, values in unused.items() if values and all(map(int.__ge__, values, rewards))]
    return [name for name in bounds if not is_label_name(name)]
