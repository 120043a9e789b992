"""Reads an output folder. docs/reference/output.md describes the files."""

import contextlib
import functools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from nsbench._common.csv_text import csv_text, from_csv_text
from nsbench._common.errors import UsageError, describe
from nsbench._common.wording import listed
from nsbench._store.file_names import CURVES, MANIFEST, RUNS, SUMMARY, TRACES
from nsbench._store.lucky_defaults import lucky_defaults
from nsbench._store.old_folders import upgrade_manifest
from nsbench._store.summary import summarise, text_table, with_swept

FORMAT = 1
RUN_COLUMNS = ("env", "policy", "seed", "regret")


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
        runs = read_runs(self.folder / RUNS)
        if lost := self._lost(runs):
            raise _cut_short(self.folder / RUNS, lost)
        return runs

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """A row per cell: env, policy, runs, mean, std, ci_low, ci_high, rank, and each swept key."""
        return with_swept(summarise(self.runs), self.manifest)

    @functools.cached_property
    def curves(self) -> pd.DataFrame:
        """A row per run and stored round: env, policy, seed, t, regret, pseudo_regret, arm."""
        return self._parquet(CURVES)

    @functools.cached_property
    def traces(self) -> pd.DataFrame:
        """With trace=true, a row per run, stored round and arm: the true mean and the policy's view of it."""
        if not (self.folder / TRACES).exists():
            raise UsageError(f"{self.folder} has no traces. Run a policy that has trace() with trace=true.")
        return self._parquet(TRACES)

    def __repr__(self) -> str:
        cells = self.manifest["cells"]
        oracles = {cell["policy"] for cell in cells if cell["oracle"]}
        table = text_table(self.summary, {cell["policy"]: cell["told"] for cell in cells}, oracles)
        return "\n".join([table, *lucky_defaults(self.manifest["envs"], cells)])

    def _lost(self, runs: pd.DataFrame) -> str:
        """What the folder's other files say that `runs` lacks. Either may itself be damaged or deleted."""
        if runs.empty:
            return "it has no runs"
        with contextlib.suppress(KeyError, TypeError):
            cells = {(cell["env"], cell["policy"]) for cell in self.manifest["cells"]}
            if (runs["env"].iloc[0], runs["policy"].iloc[0]) not in cells:
                return ""  # Another grid's file, of which this folder knows nothing.
        with contextlib.suppress(OSError, ValueError, KeyError):
            written = _read_csv(self.folder / SUMMARY, {"runs": pa.int64()})["runs"].sum()
            if len(runs) < written:
                return f"it has {len(runs):,} of the {written:,.0f} runs in {SUMMARY}"
        with contextlib.suppress(OSError, ValueError, KeyError), pq.ParquetFile(self.folder / CURVES) as file:
            tail = file.read_row_group(file.num_row_groups - 1, ["env", "policy", "seed"])
            env, policy, seed = (column[-1].as_py() for column in tail.columns)
            same_seed = runs[runs["seed"] == seed]
            if not ((same_seed["env"] == env) & (same_seed["policy"] == policy)).any():
                return f"it lacks seed {seed} of {policy} on {env}, which {CURVES} has"
        return ""

    def _parquet(self, name: str) -> pd.DataFrame:
        try:
            return pd.read_parquet(self.folder / name)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read {self.folder / name}: {describe(error)}") from None


def policy_warnings(cells: Iterable[Mapping[str, Any]]) -> list[tuple[str, str]]:
    """Whom each warning in a manifest's cells is about, and its text."""
    envs: dict[tuple[str, str], list[str]] = {}
    for cell in cells:
        for text in cell.get("warnings", ()):
            envs.setdefault((cell["policy"], text), []).append(cell["env"])
    return [(f"{policy} on {listed(labels, 3)}", text) for (policy, text), labels in envs.items()]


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
    upgrade_manifest(manifest)
    return manifest


def read_runs(path: Path) -> pd.DataFrame:
    """A runs.csv as nsbench wrote it: every number to the bit, and labels such as 007 or NA as text."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 1))
            if file.read() != b"\n":
                raise _cut_short(path, "its last line has no end")
        runs = _read_csv(path, {"seed": pa.int64(), "regret": pa.float64()})
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {describe(error)}. Restore the file.") from None
    if missing := [column for column in RUN_COLUMNS if column not in runs]:
        raise UsageError(f"{path} has no column '{missing[0]}'. Name a runs.csv that 'nsbench run' wrote.")
    for column in ("seed", "regret"):
        if len(bad_rows := runs.index[~np.isfinite(runs[column])]):
            raise UsageError(f"{path}, line {bad_rows[0] + 2}: {column} is not a number. Restore the file.")
    return _unguarded(runs)


def read_extra(results: Results, name: str, types: dict[str, Any]) -> pd.DataFrame:
    """These columns of one of EXTRAS, after env and policy. It has no rows if the folder lacks the file."""
    path, columns = results.folder / name, ["env", "policy", *types]
    if name not in results.manifest.get("extras", ()) or not path.exists():
        return pd.DataFrame(columns=columns)
    try:
        return _unguarded(_read_csv(path, types)[columns])
    except (OSError, ValueError, KeyError) as error:
        raise UsageError(
            f"cannot read {path} ({describe(error)}). Repeat the command that made it."
        ) from None


def _unguarded(table: pd.DataFrame) -> pd.DataFrame:
    """The labels as they were before `csv_of` guarded them."""
    for column in ("env", "policy"):
        texts = {label: from_csv_text(label) for label in table[column].unique()}
        if guarded := {label: text for label, text in texts.items() if text != label}:
            table = table.assign(**{column: table[column].replace(guarded)})
    return table


def _read_csv(path: Path, types: dict[str, Any]) -> pd.DataFrame:
    """Arrow's parser is exact and never takes text for a missing value. Pandas's default is neither."""
    labels = {"env": pa.string(), "policy": pa.string()}
    return pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=labels | types),
    ).to_pandas()


def _cut_short(path: Path, evidence: str) -> UsageError:
    return UsageError(f"{path} is cut short: {evidence}. Restore it, or repeat the command that made it.")


def csv_of(table: pd.DataFrame) -> str:
    """CSV in which no text can be taken for a spreadsheet formula."""
    safe = table.rename(columns=lambda name: csv_text(str(name)))
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        values = safe[column].astype(object)
        safe[column] = values.map({v: csv_text(v) if isinstance(v, str) else v for v in values.unique()})
    return safe.to_csv(index=False, lineterminator="\n")
