"""A Bandit's journal as a log. It knows what other logs leave to options, or to guesswork."""

import contextlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from nsbench._common.errors import UsageError
from nsbench._common.types import Ints
from nsbench._common.wording import counted, quoted
from nsbench._data.columns import Column
from nsbench._data.formats.header import name_key
from nsbench._data.row_labels import is_id_name
from nsbench._evaluate.grouping import numbered, sum_table
from nsbench._evaluate.log.rows import LogRows
from nsbench._evaluate.log.segments import OTHERS, segments_of
from nsbench._store.journal import SECOND, Arm, Journal

_LAST_CHOICES = 100  # The arms that were live in these are the present ones.
_MOST_POOLED = 0.1  # Of the traffic, in segments too small to stand alone.


class Served(NamedTuple):
    """What only a journal says. Its rows are as they were stored, with nothing left out or cut down."""

    path: Path
    settings: dict[str, Any]
    counted_range: tuple[float, float]
    rows: LogRows
    arms: list[str]
    live_arms: csr_array  # [audience, arm]. `rows.live` has each row's audience.
    n_live: Ints  # For each row.
    delay: int  # The usual number of choices between one and the policy's learning its reward.
    last_live: list[Arm]
    context_names: list[str]


class JournalLog(NamedTuple):
    served: Served
    contexts: dict[str, Column]
    seen_context: Ints  # For each row, which of the different contexts its policy saw.


def read_journal(path: Path, notes: list[str]) -> JournalLog:
    with contextlib.closing(Journal(path)) as journal:
        if not journal.settings or (whole := journal.table()).empty:
            raise UsageError(f"{path} has no choices yet, so there is nothing to evaluate.")
        table, settings = whole[whole["settled"]], journal.settings
        wait = f"the wait of {settings['wait']:,g} seconds"
        if table.empty:
            raise UsageError(f"{path} spans less than {wait}, so no reward is final. Let it run for longer.")
        live, lists = _audiences(table, journal)
        reads_context = journal.plan_at(len(whole)).n_features > 0
        last_live = journal.arms_live_after(len(whole) - _LAST_CHOICES)
    if waiting := len(whole) - len(table):
        notes.append(f"left out the last {counted(waiting, 'choice')}, as {wait} is not over for them all.")
    if late := int(table["late"].sum()):
        notes.append(f"counted {counted(late, 'reward')} as 0, for coming after {wait}.")

    arm, names = pd.factorize(table["arm"].map(str))
    if len(names) < 2:
        raise UsageError(f"{path} has a single arm, {quoted(names[0])}. A bandit needs 2 or more.")
    if not (reward := table["reward"].mask(table["late"], 0.0).to_numpy()).any():
        raise UsageError(f"{path} has no reward that counted but 0. Check that reward() is called in time.")
    time, count = table["time"].to_numpy().astype(np.int64) / SECOND, len(table)
    # Without exploration an arm's chance is 0 or 1, which weights cannot correct for.
    propensity = table["propensity"].to_numpy() if settings["explore"] else None
    rows = LogRows(arm, reward, np.ones(count, np.int64), time, propensity, row=np.arange(count), live=live)
    delay = int((table["id"] - 1 - table["learnt"]).median())
    context, texts = pd.factorize(table["context"])
    contexts, n_live = [*map(json.loads, texts)], np.array([*map(len, lists)])[live]
    keys = sorted({key for one in contexts for key in one})
    of_arms = list(names), _as_table(lists, list(names)), n_live
    served = Served(path, settings, journal.counted_range, rows, *of_arms, delay, last_live, keys)
    return JournalLog(served, _columns(path, keys, contexts, context), context * reads_context)


def usable_as_segments(columns: dict[str, Column], served: Served) -> tuple[str, ...]:
    """The columns that add segments, and leave them large enough, and every arm live at times in each."""
    rows, live_arms = served.rows, served.live_arms
    assert rows.live is not None
    chosen, count = list[str](), 1
    for name in (name for name in columns if not is_id_name(name)):
        with contextlib.suppress(UsageError):
            segments, segment = segments_of([columns[one] for one in (*chosen, name)], rows, [])
            shape = len(segments.names), live_arms.shape[0]
            offered = sum_table(segment, rows.live, rows.trials, shape) @ live_arms
            pools_much = segments.names[-1] == OTHERS and segments.shares[-1] > _MOST_POOLED
            if len(segments.names) > count and offered.all() and not pools_much:
                chosen, count = [*chosen, name], len(segments.names)
    return tuple(chosen)


def _audiences(table: pd.DataFrame, journal: Journal) -> tuple[Ints, list[frozenset[Arm]]]:
    """Visitors with other live arms may be other people, and so may those in another time zone."""
    sets = {id: frozenset(journal.live_arms(id)) for id in table["live"].unique().tolist()}
    live, different = pd.factorize(table["live"].map(sets))
    audience = numbered(live, table["utc_offset"].to_numpy())
    return audience, list(different[live[np.unique(audience, return_index=True)[1]]])


def _as_table(lists: list[frozenset[Arm]], arms: list[str]) -> csr_array:
    """An arm that was never chosen is left out."""
    places = {name: place for place, name in enumerate(arms)}
    cells = [
        (row, places[name]) for row, live in enumerate(lists) for name in map(str, live) if name in places
    ]
    return csr_array((np.ones(len(cells)), np.transpose(cells)), (len(lists), len(arms)))


def _columns(path: Path, names: list[str], contexts: list[dict[str, Any]], places: Ints) -> dict[str, Column]:
    columns, ids = {}, np.arange(len(places)) + 1
    for name in names:
        cells = ["" if context.get(name) is None else str(context[name]) for context in contexts]
        label = f"context.{name}" if name_key(name) in ("arm", "reward", "time", "propensity") else name
        columns[label] = Column(str(path), label, pa.array(cells, pa.string()).take(places), ids, "choice")
    return columns
