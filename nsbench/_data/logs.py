"""From a log, a row per pull, to pools."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints
from nsbench._data.arms import ArmCodes
from nsbench._data.columns import Column, quoted
from nsbench._data.counter import PoolCounter
from nsbench._data.model import Pools
from nsbench._data.numbers import Numbers
from nsbench._data.sheets import open_sheet
from nsbench._data.streams import Readable
from nsbench._data.times import Clock, show_time

_SAY_WHICH = "Give --decimal point or --decimal comma."

_log = logging.getLogger("nsbench")


@dataclass(frozen=True)
class LogFormat:
    """A log's columns, and what to make of values that can be read in two ways."""

    arm: str
    reward: str
    time: str | None = None
    date_order: str | None = None
    decimal: str | None = None


def read_log(source: Readable, form: LogFormat, periods: int = 1, advice: str = "") -> Pools:
    """With a time column, the span from the first time to the last is cut into `periods` equal parts."""
    names = [form.arm, form.reward] if form.time is None else [form.arm, form.reward, form.time]
    arms, counter = ArmCodes(str(source)), PoolCounter()
    with open_sheet(source, names) as sheet:
        places = [sheet.place(name, advice) for name in names]
        if len(set(places)) < len(places):
            raise UsageError(f"{sheet.where}: the arm, the reward and the time each need their own column.")
        if sheet.has("count") and len(sheet.names) <= 4 and "count" not in map(str.lower, names):
            _log.warning(
                f"{source}: each row counts once. If it is a pools file already, give it to env.path."
            )
        numbers = Numbers(sheet.delimiter, form.decimal, _SAY_WHICH)
        batches = (
            (arms.read(arm), numbers.read(reward, words=True), time)
            for arm, reward, *time in sheet.batches(places)
        )
        if form.time is None:
            for arm, reward, _ in batches:
                counter.add(0, arm, reward)
        else:
            clock = Clock(Numbers(sheet.delimiter, form.decimal, _SAY_WHICH), form.date_order)
            for period, arm, reward in _by_period(batches, clock, periods):
                counter.add(period, arm, reward)
    return counter.pools(*arms.finish())


def _by_period(
    batches: Iterator[tuple[Ints, Floats, list[Column]]], clock: Clock, periods: int
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """No row's period is known until the last is read, so the rows wait on disk."""
    with tempfile.TemporaryFile(prefix="nsbench-") as spool:
        kept: list[list[str]] = []
        for arm, reward, (column,) in batches:
            readings = clock.read(column)
            kept.append(list(readings))
            try:
                np.save(spool, np.stack([arm, reward, *readings.values()]))
            except OSError as error:
                folder = tempfile.gettempdir()
                raise UsageError(
                    f"cannot write to {folder} ({error}). Set TMPDIR to a folder with room."
                ) from None
        reading, first, last = clock.finish()
        where = f"{column.source}: column {quoted(column.name)}"
        if first == last and periods > 1:
            raise UsageError(f"{where} has the same time in every row, so it makes no periods. Drop --time.")
        _log.info(f"{where} runs from {show_time(first, reading)} to {show_time(last, reading)}.")
        spool.seek(0)
        for names in kept:
            arm, reward, *times = np.load(spool)
            share = (times[names.index(reading)] - first) / (last - first or 1)
            # The nudge puts a time on a boundary in the later period, whatever its unit.
            yield np.minimum(share * periods + 1e-9, periods - 1).astype(np.int64), arm, reward
