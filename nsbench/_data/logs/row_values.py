"""From the text of a log's rows to their numbers."""

import functools
from collections import Counter
from collections.abc import Iterator

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench._common.wording import quoted
from nsbench._data.columns import Column, joined
from nsbench._data.formats.sheets import open_sheet
from nsbench._data.formats.streams import Readable
from nsbench._data.logs.events import NO_ARM, EventTrials, lacks_arm
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.long_logs import OTHER, long_batches
from nsbench._data.logs.wide_logs import wide_batches
from nsbench._data.values.arms import ArmCodes, arm_name
from nsbench._data.values.money import OneCurrency
from nsbench._data.values.numbers import NumberReader
from nsbench._data.values.times import TimeReader

_SAY_WHICH = "Give --decimal point or --decimal comma."
_IF_BLANK = "If that means 0, give --blank zero; if the value is unknown, --blank skip."
_IF_WORD = "Correct it or, if each row is an event, give --event NAME and --unit COL."
_NOT_CLICKS = (
    "With --trials, the reward is a count of clicks or conversions. "
    "A rate is not, and nor is a sum of revenue, which hides its spread: log that with a row per pull."
)


class RowParser:
    """Reads a log's files in turn, with what must hold across them: codes, currency and order of dates."""

    def __init__(self, name: str, form: LogFormat, advice: str, keep_others: bool) -> None:
        self._form, self._advice = form, advice
        self._units, self._currency = _UnitCodes(), OneCurrency(_NOT_CLICKS if form.trials else "")
        self._keep_others = keep_others and not form.wide
        self._other_parts: list[dict[str, Column]] = []
        self._files: dict[tuple[str, str], int] = {}  # Each one's name and its word for a line.
        self.codes, self.times = ArmCodes(name), TimeReader(form.date_order)
        self.events = EventTrials(name, form.event) if form.event else None
        self.left_out: Counter[str] = Counter()
        self.arms_left_out: set[str] = set()

    def read(self, source: Readable) -> Iterator[dict[str, Floats]]:
        form = self._form
        keep_empty = form.wide and form.blank is not None
        with open_sheet(source, [*form.names.values()], form.header, keep_empty) as sheet:
            if_word = "Correct it." if form.wide else _IF_WORD
            numbers = NumberReader(sheet.delimiter, form.decimal, _SAY_WHICH, _IF_BLANK, if_word)
            time_numbers = NumberReader(sheet.delimiter, form.decimal, _SAY_WHICH)
            wide = wide_batches(sheet, form, numbers) if form.wide else None
            for columns in wide or long_batches(sheet, form, self._advice, self._keep_others):
                if values := self._numbers(columns, numbers, time_numbers):
                    yield values
        if not self.events:
            self.codes.refuse_totals()

    @functools.cached_property
    def others(self) -> dict[str, Column]:
        """The columns with no role that all of the files have, whole. Ask only when all are read."""
        parts, self._other_parts = self._other_parts, []
        keys = [key for key in parts[0] if all(key in part for part in parts)] if parts else []
        return {parts[0][key].name: joined([part[key] for part in parts]) for key in keys}

    def where(self, file: float, line: float) -> str:
        """The place of a row of running totals, which has these two among its values."""
        source, line_word = [*self._files][int(file)]
        return f"{source}, {line_word} {line:.0f}"

    def _numbers(
        self, columns: dict[str, Column], numbers: NumberReader, time_numbers: NumberReader
    ) -> dict[str, Floats]:
        """The numbers of the rows that count, or nothing. A time comes under each of its readings."""
        if self.events:
            values = self._event_values(self.events, columns)
        else:
            columns, values = self._pull_values(columns, numbers)
        if not len(values["reward"]):
            return {}
        if column := columns.get("propensity"):
            chances = values["propensity"] = numbers.read(column, blank=np.nan)
            bad = ~((chances > 0) & (chances <= 1))
            column.refuse(
                bad & ~column.blank if self.events else bad, "is not a probability above 0 and up to 1."
            )
        if "unit" in columns:
            values["unit"] = self._units.read(columns["unit"]).astype(float)
        if self._form.cumulative:
            arm = columns["arm"]
            file = self._files.setdefault((arm.source, arm.line_word), len(self._files))
            values |= {"file": np.full(len(arm.lines), file), "line": arm.lines}
        if self._keep_others:
            self._other_parts.append({key: part for key, part in columns.items() if key.startswith(OTHER)})
        return values | (self.times.read(columns["time"], time_numbers) if "time" in columns else {})

    def _event_values(self, events: EventTrials, columns: dict[str, Column]) -> dict[str, Floats]:
        known = ~columns["arm"].matches(lacks_arm)
        arm = np.full(len(known), float(NO_ARM))
        if known.any():
            arm[known] = self.codes.read(columns["arm"].where(known))
        return {"arm": arm, "reward": events.read(columns["reward"])}

    def _pull_values(
        self, columns: dict[str, Column], numbers: NumberReader
    ) -> tuple[dict[str, Column], dict[str, Floats]]:
        """The rows that count, with their arms, rewards and any trials."""
        counted = [role for role in ("trials", "reward") if role in columns]
        if self._form.blank == "skip":
            unknown = np.any([columns[role].blank for role in counted], axis=0)
            columns = self._without(columns, unknown, "an empty cell")
        blank = 0.0 if self._form.blank == "zero" else None
        for role in ("propensity", *counted):
            if role in columns:
                numbers.learn(columns[role], whole=role == "trials")
        values = {"reward": numbers.read(columns["reward"], "trials" not in columns, blank, self._currency)}
        if "trials" in columns:
            clicks, trials = values["reward"], numbers.read_whole(columns["trials"], blank)
            refuse = columns["reward"].refuse
            refuse(clicks < 0, f"is negative. {_NOT_CLICKS}")
            refuse(clicks % 1 != 0, f"is not a whole number. {_NOT_CLICKS}")
            refuse(clicks > trials, f"is more than its {quoted(columns['trials'].name)}. {_NOT_CLICKS}")
            idle = trials == 0
            if self._form.cumulative:  # A total that goes back to 0 must be seen to fall.
                idle &= np.any([columns[role].blank for role in ("arm", "time") if role in columns], axis=0)
            values = {"reward": clicks[~idle], "trials": trials[~idle].astype(float)}
            columns = self._without(columns, idle, "no trials")
        if len(values["reward"]):
            values["arm"] = self.codes.read(columns["arm"]).astype(float)
        return columns, values

    def _without(self, columns: dict[str, Column], gone: np.ndarray, reason: str) -> dict[str, Column]:
        if gone.any():
            self.left_out[reason] += int(gone.sum())
            self.arms_left_out.update(map(arm_name, columns["arm"].where(gone).distinct[0]))
        return {role: column.where(~gone) for role, column in columns.items()}


class _UnitCodes:
    """Numbers visitors as they appear. A row with a blank gets a negative number of its own."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}
        self._blanks = 0

    def read(self, column: Column) -> Ints:
        texts, places = column.distinct
        known = self._codes
        codes = np.array([known.setdefault(text.strip(), len(known)) for text in texts])[places]
        blanks = int(column.blank.sum())
        codes[column.blank] = -1 - self._blanks - np.arange(blanks)
        self._blanks += blanks
        return codes
