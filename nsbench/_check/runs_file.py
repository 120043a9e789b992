"""Reads a table of runs that a person or a spreadsheet may have saved."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nsbench._check.noise_tests import differs
from nsbench._common.csv_text import from_csv_text
from nsbench._common.errors import UsageError
from nsbench._common.types import Ints
from nsbench._data.columns import Column
from nsbench._data.formats.sheets import open_sheet
from nsbench._data.formats.streams import open_text
from nsbench._data.values.numbers import NumberReader
from nsbench._store.results import RUN_COLUMNS

_CELL, _RUN = ["env", "policy"], ["env", "policy", "seed"]
_NOT_RUNS = "Name a runs.csv that 'nsbench run' wrote."


@dataclass(frozen=True)
class RunsFile:
    """`runs` has env, policy, seed, regret and line. `unended_regret` is a last regret with no line end."""

    path: Path
    runs: pd.DataFrame
    unended_regret: str | None

    def require_whole(self, other: "RunsFile") -> None:
        """Editors also leave out the last line end, so it takes the other side to show a cut."""
        if self.unended_regret is None:
            return
        last = self.runs.iloc[-1]
        same_run = other.runs[(other.runs[_RUN] == last[_RUN]).all(axis="columns")]["regret"].tolist()
        lost_digits = any(
            repr(regret).startswith(self.unended_regret.replace(",", ".")) and differs(regret, last["regret"])
            for regret in same_run
        )
        sizes, theirs = (file.runs.groupby(_CELL, sort=False).size() for file in (self, other))
        shorter = sizes.index[sizes < theirs.reindex(sizes.index)]
        if lost_digits or list(shorter) == [tuple(last[_CELL])]:
            raise _cut_short(self.path, last["line"])


def read_runs_file(path: Path) -> RunsFile:
    parts = []
    with open_sheet(path, RUN_COLUMNS) as sheet:
        places = [sheet.place(name, _NOT_RUNS) for name in RUN_COLUMNS]
        batches = list(sheet.batches(sorted({*places, len(sheet.names) - 1})))
    order = [sorted(places).index(place) for place in places]
    last_cells, last_regrets = batches[-1][-1], batches[-1][order[-1]]
    is_unended = sheet.is_text and _lacks_last_line_end(path)
    if is_unended and (last_cells is last_regrets or _is_filled(last_cells)) and not last_cells.text(-1):
        raise _cut_short(path, last_cells.lines[-1])
    numbers = NumberReader(sheet.delimiter)
    for batch in batches:
        env, policy, seed, regret = (batch[i] for i in order)
        regrets = numbers.read(regret)
        columns = _labels(env), _labels(policy), _seeds(seed, numbers), regrets
        parts.append(pd.DataFrame(dict(zip(RUN_COLUMNS, columns, strict=True), line=env.lines)))
    runs = _without_repeats(pd.concat(parts, ignore_index=True), f"{path}, {sheet.line_word}s")
    return RunsFile(path, runs, last_regrets.text(-1) if is_unended else None)


def _lacks_last_line_end(path: Path) -> bool:
    if not path.is_file():  # A pipe can be read only once.
        return False
    with open_text(path) as stream:
        return not "".join(stream).endswith("\n")


def _is_filled(column: Column) -> bool:
    """Whether every row but the last has a value, as a column of notes would not."""
    return all(column.text(row) for row in range(len(column.lines) - 1))


def _cut_short(path: Path, line: int) -> UsageError:
    return UsageError(
        f"{path} looks cut short: it stops in line {line}, with no line end. "
        "Restore the file or, if it is whole, end that line."
    )


def _labels(column: Column) -> np.ndarray:
    texts, codes = column.distinct
    labels = [from_csv_text(unicodedata.normalize("NFC", text).strip()) for text in texts]
    if "" in labels:
        raise column.error(column.first_row(labels.index("")), "is empty.")
    return np.array(labels, dtype=object)[codes]


def _seeds(column: Column, numbers: NumberReader) -> Ints:
    texts, codes = column.distinct
    try:  # A float would round a long seed.
        return np.array([int(text) for text in texts], dtype=np.int64)[codes]
    except (ValueError, OverflowError):
        return numbers.read_whole(column)


def _without_repeats(runs: pd.DataFrame, where: str) -> pd.DataFrame:
    first = runs.groupby(_RUN, sort=False)[["regret", "line"]].transform("first")
    for row in np.flatnonzero(differs(runs["regret"].to_numpy(), first["regret"].to_numpy()))[:1]:
        run = runs.iloc[row]
        raise UsageError(
            f"{where} {first['line'].iloc[row]} and {run['line']}: seed {run['seed']} of {run['policy']} on "
            f"{run['env']} has two regrets, {first['regret'].iloc[row]} and {run['regret']}. Delete one."
        )
    return runs[runs["line"] == first["line"]]
