"""Reads an output folder. docs/output.md describes the files."""

import functools
import json
from pathlib import Path
from typing import Any

import pandas as pd

from nsbench._errors import UsageError, describe
from nsbench._files import csv_text, from_csv_text, write_text
from nsbench._store.summary import summarise, text_table

FORMAT = 1
MANIFEST, RUNS, SUMMARY = "manifest.json", "runs.csv", "summary.csv"
CURVES, TRACES = "curves.parquet", "traces.parquet"


class Results:
    """The results in an output folder, as DataFrames. Printing it gives the regret table."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        self.manifest: dict[str, Any] = read_manifest(Path(folder))
        if not self.manifest.get("complete"):
            raise UsageError(f"{folder} was not written to the end. Repeat the command that made it.")

    @functools.cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run: env, policy, seed, regret, pseudo_regret, reward, optimal_share."""
        return read_runs(self.folder / RUNS)

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """A row per cell: env, policy, runs, mean, std, ci_low, ci_high, rank."""
        return summarise(self.runs)

    @functools.cached_property
    def curves(self) -> pd.DataFrame:
        """A row per run and stored round: env, policy, seed, t, regret, pseudo_regret, arm."""
        return self._parquet(CURVES)

    @functools.cached_property
    def traces(self) -> pd.DataFrame:
        """With trace=true, a row per run, stored round and arm: the true mean and the policy's view of it."""
        if not (self.folder / TRACES).exists():
            raise UsageError(f"{self.folder} has no traces. Run UEP with trace=true.")
        return self._parquet(TRACES)

    def __repr__(self) -> str:
        return text_table(self.summary, {cell["policy"]: cell["told"] for cell in self.manifest["cells"]})

    def _parquet(self, name: str) -> pd.DataFrame:
        try:
            return pd.read_parquet(self.folder / name)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read {self.folder / name}: {describe(error)}") from None


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = int(manifest["format"])
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(f"{folder} has no {MANIFEST}. Name a folder that 'nsbench run' wrote.") from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UsageError(f"cannot read {folder / MANIFEST}: {describe(error)}") from None
    if version > FORMAT:
        raise UsageError(f"{folder} has format {version}, and this nsbench reads up to {FORMAT}. Upgrade it.")
    return manifest


def read_runs(path: Path) -> pd.DataFrame:
    """A runs.csv, with labels such as 007 or NA kept as text."""
    try:
        labels = {"env": from_csv_text, "policy": from_csv_text}
        runs = pd.read_csv(path, converters=labels, index_col=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {describe(error)}") from None
    if missing := [column for column in ("env", "policy", "seed", "regret") if column not in runs]:
        raise UsageError(f"{path} has no column '{missing[0]}'. Name a runs.csv that 'nsbench run' wrote.")
    for column in ("seed", "regret"):
        runs[column] = pd.to_numeric(runs[column], errors="coerce")
        for row in runs.index[~(runs[column].abs() < float("inf"))][:1]:
            raise UsageError(f"{path}, line {row + 2}: {column} is not a number. Restore the file.")
    return runs


def csv_of(table: pd.DataFrame) -> str:
    """CSV in which no text can be taken for a spreadsheet formula."""
    safe = table.rename(columns=lambda name: csv_text(str(name)))
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        values = safe[column].astype(object)
        safe[column] = values.map({v: csv_text(v) if isinstance(v, str) else v for v in values.unique()})
    return safe.to_csv(index=False, lineterminator="\n")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    write_text(path, csv_of(table))
