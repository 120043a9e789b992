"""Logs, with a row per pull, per total or per event, as a stream of rows and as pools."""

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints, Mask
from nsbench._common.wording import quoted, quoted_list
from nsbench._data.columns import Column
from nsbench._data.datasets import Pools
from nsbench._data.formats.header import name_key
from nsbench._data.formats.streams import Readable
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.row_values import RowParser
from nsbench._data.logs.running_totals import increments
from nsbench._data.pool_counter import PoolCounter
from nsbench._data.values.arms import arm_name
from nsbench._data.values.times import show_time
from nsbench._data.values.total_labels import is_total_word

_log = logging.getLogger("nsbench")


class RowBatch(NamedTuple):
    """`reward` is the total over a row's `trials`. `arm` is a code: see `LogReader.place_of_code`."""

    arm: Ints
    reward: Floats
    trials: Ints
    propensity: Floats | None
    time: Floats | None
    period: Ints
    unit: Ints | None = None


class LogReader:
    """One pass over some files. The attributes are known when `batches` is exhausted."""

    def __init__(
        self, sources: Sequence[Readable], form: LogFormat, advice: str = "", keep_others: bool = False
    ) -> None:
        paths = Counter(Path(os.path.realpath(str(source))) for source in sources)
        for path, times in paths.items():
            if times > 1 or any(folder in paths and folder.is_dir() for folder in path.parents):
                raise UsageError(f"{path} is named twice, which would count its rows twice. Name it once.")
        self._sources, self._form = sources, form
        self._name = str(sources[0]) + (f" and {len(sources) - 1} more" if sources[1:] else "")
        self._parser = RowParser(self._name, form, advice, keep_others)
        self._codes, self._times, self._events = self._parser.codes, self._parser.times, self._parser.events
        self.others: dict[str, Column] = {}  # The columns with no role, row for row with the batches.
        self._kept: Mask | None = None  # The rows that stand for events or running totals.
        self.arms: list[str] = []
        self.place_of_code: Ints = np.zeros(0, np.int64)  # Codes number the arms as they appear.
        self.n_periods, self.dated = 1, False
        self.span: tuple[float, float] | None = None
        self.left_out = self._parser.left_out

    def batches(self) -> Iterator[RowBatch]:
        batches: Iterator[dict[str, Floats]]
        batches = (values for source in self._sources for values in self._parser.read(source))
        if self._events or self._form.cumulative:
            batches = self._combined(batches)
        batches = self._finished(batches)
        yield from map(_row_batch, batches) if self._form.time is None else self._by_period(batches)

    def local(self, times: Floats) -> Floats:
        """The clock on the wall at the rows' times, which are in UTC if their stamps have a zone."""
        return self._times.local(times)

    def _combined(self, batches: Iterator[dict[str, Floats]]) -> Iterator[dict[str, Floats]]:
        """Events and running totals take their meaning from other rows, so all are held at once."""
        parts = list(batches)
        if not parts:
            return
        reading = self._times.reading() if self._form.time else None
        names = {"arm", "reward", "trials", "propensity", "unit", "file", "line", reading} & {*parts[0]}
        rows = {name: np.concatenate([part.pop(name) for part in parts]) for name in filter(None, names)}
        time, count = rows[reading] if reading else None, len(rows["arm"])
        rows["row"] = np.arange(count)
        if self._events:
            rows = self._events.trials(rows, time, self.left_out)
        else:
            file, line = rows.pop("file"), rows.pop("line")

            def where(row: int) -> str:
                return self._parser.where(file[row], line[row])

            series = [rows["arm"], *self._segment_codes()]
            rows = increments(rows, series, time, self._form.names, self._codes.names, where, self.left_out)
        self._kept = np.isin(np.arange(count), rows.pop("row"))
        if len(rows["arm"]):
            self._parser.arms_left_out.update(self._codes.names)
            rows["arm"] = self._codes.keep_only(rows["arm"].astype(np.int64)).astype(float)
            if reading:
                self._times.keep_only(rows[reading])
            yield rows

    def _segment_codes(self) -> Iterator[Ints]:
        """For each column of --context. A name that is not among them is reported later."""
        wanted = {*map(name_key, self._form.context or ())}
        for name, column in self._parser.others.items():
            if name_key(name) in wanted:
                texts, places = column.distinct
                yield np.unique([*map(arm_name, texts)], return_inverse=True)[1][places]

    def _finished(self, batches: Iterator[dict[str, Floats]]) -> Iterator[dict[str, Floats]]:
        """Passes the batches on, and then settles the arms and says what was left out."""
        form, empty = self._form, True
        for values in batches:
            empty = False
            yield values
        reasons = " and ".join(f"{n:,} with {reason}" for reason, n in self.left_out.items())
        if empty:
            raise UsageError(f"{self._name}: no rows are left after skipping {reasons or 'the totals'}.")
        if reasons:
            _log.warning(f"{self._name}: skipped {'cells' if form.wide else 'rows'}: {reasons}.")
        self.arms, self.place_of_code = self._codes.finish()
        self.others = self._parser.others
        if self._kept is not None:
            self.others = {name: column.where(self._kept) for name, column in self.others.items()}
        if lost := sorted(self._parser.arms_left_out - {*self.arms, ""}):
            _log.warning(f"{self._name}: no rows are left of {quoted_list(lost)}, so there is no such arm.")
        if totals := [*filter(is_total_word, self.arms)]:
            _log.warning(
                f"{self._name}: {quoted_list(totals)} counts as an arm. If its rows are sums, delete them."
            )

    def _by_period(self, batches: Iterator[dict[str, Floats]]) -> Iterator[RowBatch]:
        """No row's period is known until the last is read, so the rows wait on disk."""
        with tempfile.TemporaryFile(prefix="nsbench-") as spool:
            kept: list[list[str]] = []
            for values in batches:
                kept.append(list(values))
                try:
                    np.save(spool, np.stack([*values.values()]))
                except OSError as error:
                    problem = f"cannot write to {tempfile.gettempdir()} ({error})"
                    raise UsageError(f"{problem}. Set TMPDIR to a folder with room.") from None
            reading, first, last, usual_periods = self._times.finish()
            periods = self.n_periods = self._form.periods or usual_periods
            ticks = self._times.ticks or 1
            self.span, self.dated = (first / ticks, last / ticks), self._times.dated
            where = f"{self._name}: column {quoted(self._form.names['time'])}"
            if first == last and self._form.periods != 1 and not self._form.guess_time:
                raise UsageError(
                    f"{where} has the same time in every row, so it makes no periods. Drop --time."
                )
            start, end = (show_time(time, self.dated) for time in self.local(np.array(self.span)))
            _log.info(f"{where} runs from {start} to {end}.")
            spool.seek(0)
            for names in kept:
                values = dict(zip(names, np.load(spool), strict=True))
                share = (values[reading] - first) / (last - first or 1)
                # The nudge puts a time on a boundary in the later period, whatever its unit.
                period = np.minimum(share * periods + 1e-9, periods - 1).astype(np.int64)
                yield _row_batch(values)._replace(time=values[reading] / ticks, period=period)


def read_log(sources: Sequence[Readable], form: LogFormat, advice: str = "") -> Pools:
    log, counter = LogReader(sources, form, advice), PoolCounter()
    for rows in log.batches():
        if form.trials is None:
            counter.add(rows.period, rows.arm, rows.reward)
            continue
        clicks = rows.reward.astype(np.int64)
        for reward, count in ((0.0, rows.trials - clicks), (1.0, clicks)):
            counter.add(rows.period, rows.arm, np.full(len(count), reward), count)
    return counter.pools(log.arms, log.place_of_code)


def _row_batch(values: dict[str, Floats]) -> RowBatch:
    arm = values["arm"].astype(np.int64)
    trials = values["trials"].astype(np.int64) if "trials" in values else np.ones_like(arm)
    unit = values["unit"].astype(np.int64) if "unit" in values else None
    return RowBatch(arm, values["reward"], trials, values.get("propensity"), None, np.zeros_like(arm), unit)
