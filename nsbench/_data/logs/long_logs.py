"""Logs with a column of arms and one of rewards: finding the column of each role."""

import logging
import re
from collections import Counter
from collections.abc import Iterator

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats
from nsbench._common.wording import quoted, quoted_list
from nsbench._data.columns import Column
from nsbench._data.formats.header import name_key
from nsbench._data.formats.sheets import Sheet
from nsbench._data.logs.log_format import NO_HEADER, LogFormat
from nsbench._data.logs.total_rows import TotalRows
from nsbench._data.row_labels import is_label_name
from nsbench._data.values.money import OneCurrency
from nsbench._data.values.numbers import NumberReader, is_number

OTHER = "other "

_TRIALS = re.compile(
    r"\b(impr|imps?\b|trials|(page)?views|visits|visitors|sessions|users|exposures|pulls|shown|sent|sends"
    r"|delivered|recipients|count\b|^n$)"
)
_MOST_STARS = 10

_log = logging.getLogger("nsbench")


def long_batches(sheet: Sheet, form: LogFormat, advice: str, others: bool) -> Iterator[dict[str, Column]]:
    """The columns by their roles. Any `others` come under OTHER and their names."""
    if not advice and form.header and any(map(is_number, sheet.names)):
        advice = NO_HEADER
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
    batches = (
        (dict(zip(places, columns, strict=True)), all_columns)
        for columns, all_columns in sheet.batches_with_all([*places.values()])
    )
    if form.event:
        yield from (batch for batch, _ in batches)
        return
    numbers = NumberReader(sheet.delimiter, form.decimal)

    def read(role: str, column: Column) -> Floats:
        if role == "trials":
            return numbers.read_whole(column, blank=0).astype(float)
        return numbers.read(column, words=True, blank=0, money=OneCurrency())

    yield from (batch for batch in TotalRows().without(batches, read) if len(batch["arm"].lines))


def other_places(sheet: Sheet, roles: dict[str, int]) -> list[int]:
    """The columns of text that have no role, and a name of their own."""
    keys, unusable = Counter(map(name_key, sheet.names)), {*roles.values(), *sheet.not_text}
    return [
        p for p, name in enumerate(sheet.names) if name and keys[name_key(name)] == 1 and p not in unusable
    ]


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
