"""Sums up curves and picks out traces, a batch at a time: the files can be larger than memory."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from nsbench._common.errors import UsageError, describe
from nsbench._common.student import t_margin
from nsbench._report.analysis.merged_results import CellKey, MergedResults, SourceFolder
from nsbench._store.file_names import CURVES, TRACES

Columns = dict[str, NDArray[Any]]
_ROWS_PER_BATCH = 500_000
_PERIODS, _LEAST_PERIODS = 200, 25
_PULLS_PER_ARM = 5


class Curve:
    """A cell's runs, summed by round and by arm."""

    def __init__(self, horizon: int, n_arms: int) -> None:
        self.horizon = horizon
        self._pulls = np.zeros((min(horizon, _PERIODS), n_arms))
        self._sums: list[tuple[NDArray[Any], ...]] = []  # Rounds, and their runs, totals and squares.

    def add(self, t: NDArray[Any], regret: NDArray[Any], arm: NDArray[Any]) -> None:
        point, rounds = pd.factorize(t)
        values = regret.astype(float)
        self._sums.append((rounds, *(np.bincount(point, w) for w in (None, values, values * values))))
        periods, n_arms = self._pulls.shape
        period = (rounds.astype(np.int64) - 1) * periods // self.horizon
        pulls = np.bincount(period[point] * n_arms + arm, minlength=self._pulls.size)
        self._pulls += pulls.reshape(periods, n_arms)

    def regret(self) -> pd.DataFrame:
        """By round: the mean, and the half-width of its 95% interval (NaN with one run)."""
        t, *parts = map(np.concatenate, zip(*self._sums, strict=True))
        rounds, point = np.unique(t, return_inverse=True)
        runs, total, squares = (np.bincount(point, part) for part in parts)
        n = runs.max()
        shared = runs == n  # Folders can differ in the rounds that they stored.
        mean = total[shared] / n
        variance = (squares[shared] - n * mean**2).clip(min=0) / max(n - 1, 1)
        margin = t_margin(np.sqrt(variance), n)
        return pd.DataFrame({"mean": mean, "margin": margin}, index=rounds[shared])

    def shares(self) -> NDArray[np.float64]:
        """Each arm's share of the pulls, a row per period. One with no stored round repeats the next."""
        periods, n_arms = self._pulls.shape
        # Few runs give few pulls, whose shares are mostly noise: join neighbouring periods.
        widths = [width for width in (1, 2, 4, 5, 8) if width == 1 or periods >= width * _LEAST_PERIODS]
        enough = (w for w in widths if w * self._pulls.sum() / periods >= _PULLS_PER_ARM * n_arms)
        width = next(enough, widths[-1])
        pulls = np.add.reduceat(self._pulls, range(0, periods, width))
        totals = pulls.sum(axis=1, keepdims=True)
        shares = pd.DataFrame(pulls / np.where(totals > 0, totals, np.nan)).bfill().ffill()
        return shares.to_numpy().repeat(width, axis=0)[:periods]


def read_curves(merged: MergedResults) -> dict[CellKey, Curve]:
    """The curves of each cell whose runs all have one."""
    curves: dict[CellKey, Curve] = {}
    lacking = set()
    for source in merged.sources:
        path = source.results.folder / CURVES
        if not path.exists():
            merged.warn(f"{source.results.folder.name} has no {CURVES}, so its cells have no curves.")
            lacking |= set(source.seeds)
            continue
        for cell, rows in _stretches(source, path, ["seed", "t", "regret", "arm"]):
            env = merged.envs[cell[0]]
            curve = curves.setdefault(cell, Curve(env["horizon"], len(env["arm_names"])))
            try:
                curve.add(rows["t"], rows["regret"], rows["arm"])
            except ValueError:
                raise UsageError(
                    f"{path} does not fit its manifest. Repeat the command that made it."
                ) from None
    return {cell: curve for cell, curve in curves.items() if cell not in lacking}


def read_traces(merged: MergedResults) -> dict[CellKey, pd.DataFrame]:
    """The first run of each traced cell."""
    seeds: dict[CellKey, int] = {}
    parts: dict[CellKey, list[pd.DataFrame]] = {}
    for source in merged.sources:
        if (path := source.results.folder / TRACES).exists():
            for cell, rows in _stretches(source, path, None):
                if (own := rows["seed"] == seeds.setdefault(cell, rows["seed"][0])).any():
                    parts.setdefault(cell, []).append(pd.DataFrame({k: v[own] for k, v in rows.items()}))
    return {cell: pd.concat(frames, ignore_index=True) for cell, frames in parts.items()}


def _stretches(
    source: SourceFolder, path: Path, fields: list[str] | None
) -> Iterator[tuple[CellKey, Columns]]:
    """Stretches of rows that belong to one cell, less the seeds that another folder supplies."""
    labels = ["env", "policy"]
    try:
        with pq.ParquetFile(path, read_dictionary=labels) as file:
            fields = fields or [name for name in file.schema_arrow.names if name not in labels]
            # A batch that spans row groups would have to merge their dictionaries.
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(_ROWS_PER_BATCH, [group], labels + fields, use_threads=False):
                    yield from _split(source, batch, fields)
    except (OSError, KeyError, pa.ArrowException) as error:
        raise UsageError(
            f"cannot read {path} ({describe(error)}). Repeat the command that made it."
        ) from None


def _split(source: SourceFolder, batch: Any, fields: list[str]) -> Iterator[tuple[CellKey, Columns]]:
    env, policy = batch["env"], batch["policy"]
    changes = np.diff(env.indices.to_numpy()) | np.diff(policy.indices.to_numpy())
    columns = {name: batch[name].to_numpy(zero_copy_only=False) for name in fields}
    for start, stop in itertools.pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(batch)]):
        cell = source.labels[env[start].as_py(), policy[start].as_py()]
        wanted = np.isin(columns["seed"][start:stop], source.seeds.get(cell, ()))
        if wanted.any():
            rows = slice(None) if wanted.all() else wanted
            yield cell, {name: column[start:stop][rows] for name, column in columns.items()}
