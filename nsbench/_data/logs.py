"""Logs, with a row per pull or per total, as a stream of rows and as pools."""

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints
from nsbench._data.arms import ArmCodes, arm_name, is_total
from nsbench._data.columns import Column, joined, listed, quoted
from nsbench._data.counter import PoolCounter
from nsbench._data.log_format import OTHER, long_batches, wide_batches
from nsbench._data.log_format import LogFormat as LogFormat
from nsbench._data.model import Pools
from nsbench._data.numbers import Numbers
from nsbench._data.sheets import open_sheet
from nsbench._data.streams import Readable
from nsbench._data.times import Clock, show_time
from nsbench._data.units import UnitCodes

_SAY_WHICH = "Give --decimal point or --decimal comma."
_IF_BLANK = "If that means 0, give --blank zero; if the value is unknown, --blank skip."
_NOT_CLICKS = (
    "With --trials, the reward is a count of clicks or conversions. "
    "A rate is not, and nor is a sum of revenue, which hides its spread: log that with a row per pull."
)

_log = logging.getLogger("nsbench")


class Rows(NamedTuple):
    """`reward` is the total over a row's `trials`. `arm` is a code: see `Log.place_of_code`."""

    arm: Ints
    reward: Floats
    trials: Ints
    propensity: Floats | None
    time: Floats | None
    period: Ints
    unit: Ints | None = None


class Log:
    """One pass over some files. The attributes are known when `batches` is exhausted."""

    def __init__(
        self, sources: Sequence[Readable], form: LogFormat, advice: str = "", keep_others: bool = False
    ) -> None:
        for path, times in Counter(os.path.realpath(str(source)) for source in sources).items():
            if times > 1:
                raise UsageError(f"{path} is named twice, which would count its rows twice. Name it once.")
        self._sources, self._form, self._advice = sources, form, advice
        self._name = str(sources[0]) + (f" and {len(sources) - 1} more" if sources[1:] else "")
        self._codes, self._clock = ArmCodes(self._name), Clock(form.date_order)
        self._arms_left_out: set[str] = set()
        self._units = UnitCodes()
        self._keep_others = keep_others and not (form.wide or form.event or form.cumulative)
        self._other_parts: list[dict[str, Column]] = []
        self.others: dict[str, Column] = {}  # The columns with no role, row for row with the batches.
        self.arms: list[str] = []
        self.place_of_code: Ints = np.zeros(0, np.int64)  # Codes number the arms as they appear.
        self.n_periods, self.dated = 1, False
        self.span: tuple[float, float] | None = None
        self.left_out: Counter[str] = Counter()

    def batches(self) -> Iterator[Rows]:
        batches = self._read()
        yield from map(_rows, batches) if self._form.time is None else self._by_period(batches)

    def _read(self) -> Iterator[dict[str, Floats]]:
        form, empty = self._form, True
        keep_empty = form.wide and form.blank is not None
        for source in self._sources:
            with open_sheet(source, [*form.names.values()], form.header, keep_empty) as sheet:
                numbers = Numbers(sheet.delimiter, form.decimal, _SAY_WHICH, _IF_BLANK)
                times = Numbers(sheet.delimiter, form.decimal, _SAY_WHICH)
                wide = wide_batches(sheet, form, numbers) if form.wide else None
                for columns in wide or long_batches(sheet, form, self._advice, self._keep_others):
                    if values := self._values(columns, numbers, times):
                        empty = False
                        yield values
            self._codes.refuse_totals()
        reasons = " and ".join(f"{n:,} with {reason}" for reason, n in self.left_out.items())
        if empty:
            raise UsageError(f"{self._name}: no rows are left after skipping {reasons}.")
        if reasons:
            _log.warning(f"{self._name}: skipped {'cells' if form.wide else 'rows'}: {reasons}.")
        self.arms, self.place_of_code = self._codes.finish()
        self.others = _common_columns(self._other_parts)
        self._other_parts = []
        if lost := sorted(self._arms_left_out - {*self.arms, ""}):
            _log.warning(f"{self._name}: no rows are left of {listed(lost)}, so there is no such arm.")
        if totals := [*filter(is_total, self.arms)]:
            _log.warning(
                f"{self._name}: {listed(totals)} counts as an arm. If its rows are sums, delete them."
            )

    def _values(self, columns: dict[str, Column], numbers: Numbers, times: Numbers) -> dict[str, Floats]:
        """The numbers of the rows that count, or nothing. A time comes under each of its readings."""
        counted = [role for role in ("trials", "reward") if role in columns]
        if self._form.blank == "skip":
            unknown = np.any([columns[role].blank for role in counted], axis=0)
            columns = self._without(columns, unknown, "an empty cell")
        blank = 0.0 if self._form.blank == "zero" else None
        for role in ("propensity", *counted):
            if role in columns:
                numbers.learn(columns[role], whole=role == "trials")
        values = {"reward": numbers.read(columns["reward"], words="trials" not in columns, blank=blank)}
        if "trials" in columns:
            clicks, trials = values["reward"], numbers.read_whole(columns["trials"], blank)
            refuse = columns["reward"].refuse
            refuse(clicks < 0, f"is negative. {_NOT_CLICKS}")
            refuse(clicks % 1 != 0, f"is not a whole number. {_NOT_CLICKS}")
            refuse(clicks > trials, f"is more than its {quoted(columns['trials'].name)}. {_NOT_CLICKS}")
            values = {"reward": clicks[trials > 0], "trials": trials[trials > 0].astype(float)}
            columns = self._without(columns, trials == 0, "no trials")
        if not len(values["reward"]):
            return {}
        if column := columns.get("propensity"):
            chances = values["propensity"] = numbers.read(column, blank=np.nan)
            column.refuse(~((chances > 0) & (chances <= 1)), "is not a probability above 0 and up to 1.")
        values["arm"] = self._codes.read(columns["arm"]).astype(float)
        if "unit" in columns:
            values["unit"] = self._units.read(columns["unit"]).astype(float)
        if self._keep_others:
            self._other_parts.append({key: part for key, part in columns.items() if key.startswith(OTHER)})
        return values | (self._clock.read(columns["time"], times) if "time" in columns else {})

    def _without(self, columns: dict[str, Column], gone: np.ndarray, reason: str) -> dict[str, Column]:
        if gone.any():
            self.left_out[reason] += int(gone.sum())
            self._arms_left_out.update(map(arm_name, columns["arm"].where(gone).distinct[0]))
        return {role: column.where(~gone) for role, column in columns.items()}

    def _by_period(self, batches: Iterator[dict[str, Floats]]) -> Iterator[Rows]:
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
            reading, first, last, suited = self._clock.finish()
            periods = self.n_periods = self._form.periods or suited
            ticks = self._clock.ticks or 1
            self.span, self.dated = (first / ticks, last / ticks), self._clock.dated
            where = f"{self._name}: column {quoted(self._form.names['time'])}"
            if first == last and self._form.periods != 1 and not self._form.guess_time:
                raise UsageError(
                    f"{where} has the same time in every row, so it makes no periods. Drop --time."
                )
            start, end = (show_time(time, self.dated) for time in self.span)
            _log.info(f"{where} runs from {start} to {end}.")
            spool.seek(0)
            for names in kept:
                values = dict(zip(names, np.load(spool), strict=True))
                share = (values[reading] - first) / (last - first or 1)
                # The nudge puts a time on a boundary in the later period, whatever its unit.
                period = np.minimum(share * periods + 1e-9, periods - 1).astype(np.int64)
                yield _rows(values)._replace(time=values[reading] / ticks, period=period)


def read_log(sources: Sequence[Readable], form: LogFormat, advice: str = "") -> Pools:
    log, counter = Log(sources, form, advice), PoolCounter()
    for rows in log.batches():
        if form.trials is None:
            counter.add(rows.period, rows.arm, rows.reward)
            continue
        clicks = rows.reward.astype(np.int64)
        for reward, count in ((0.0, rows.trials - clicks), (1.0, clicks)):
            counter.add(rows.period, rows.arm, np.full(len(count), reward), count)
    return counter.pools(log.arms, log.place_of_code)


def _rows(values: dict[str, Floats]) -> Rows:
    arm = values["arm"].astype(np.int64)
    trials = values["trials"].astype(np.int64) if "trials" in values else np.ones_like(arm)
    unit = values["unit"].astype(np.int64) if "unit" in values else None
    return Rows(arm, values["reward"], trials, values.get("propensity"), None, np.zeros_like(arm), unit)


def _common_columns(batches: list[dict[str, Column]]) -> dict[str, Column]:
    """The columns that all of the batches have, whole."""
    keys = [key for key in batches[0] if all(key in batch for batch in batches)] if batches else []
    return {batches[0][key].name: joined([batch[key] for batch in batches]) for key in keys}
