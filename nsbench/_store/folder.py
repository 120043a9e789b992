"""Writes an output folder, without losing what another command left there."""

import contextlib
import itertools
import json
import logging
import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nsbench._common.errors import UsageError
from nsbench._common.files import atomic, finished_name, write_text
from nsbench._common.types import Ints
from nsbench._engine.job import Arrays
from nsbench._store.checksums import checksums
from nsbench._store.extra_tables import ExtraTables
from nsbench._store.file_names import (
    CURVES,
    EXTRAS,
    MANIFEST,
    REPRODUCTION,
    RESULT_FILES,
    RUNS,
    SECTIONS,
    SUMMARY,
    TRACES,
)
from nsbench._store.leftovers import Leftovers
from nsbench._store.ownership import Ownership, holds_other_results
from nsbench._store.reports import retire_reports
from nsbench._store.results import csv_of, read_manifest
from nsbench._store.summary import summarise, with_swept

# An environment's label, a policy's, the stored rounds, and some of their runs.
Batch = tuple[str, str, Ints, Arrays]
_TABLES = (RUNS, SUMMARY, CURVES, TRACES)
_ROWS_PER_GROUP = 500_000

log = logging.getLogger("nsbench")


def new_folder(parent: Path) -> Path:
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    parent.mkdir(parents=True, exist_ok=True)
    for attempt in itertools.count(1):
        folder = parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def check_destination(folder: Path, manifest: dict[str, Any], overwrite: bool) -> bool:
    """Refuses a folder that holds results of another grid. Says whether its results are from other code."""
    Ownership(folder, overwrite).require(RESULT_FILES)
    if overwrite:
        return False
    if not (folder / MANIFEST).exists():
        # A reproduction's results are in subfolders.
        if (folder / SECTIONS).exists() and (folder / REPRODUCTION).exists():
            raise holds_other_results(folder)
        return False
    present = read_manifest(folder)
    is_same_command = present.get("command") == manifest["command"]
    is_upgrade = is_same_command and present.get("versions") != manifest["versions"]
    if present["request"] != manifest["request"] and not (is_upgrade and manifest["follows_version"]):
        raise holds_other_results(folder)
    return present.get("sources") != manifest["sources"]


def is_whole(folder: Path) -> bool:
    with contextlib.suppress(UsageError):
        manifest = read_manifest(folder)
        return bool(manifest.get("complete")) and not manifest.get("failures")
    return False


def _is_current(folder: Path, manifest: dict[str, Any]) -> bool:
    """Whether writing the folder again would change nothing but its date."""
    with contextlib.suppress(UsageError, OSError, KeyError):
        present = read_manifest(folder)
        expected = json.loads(json.dumps(manifest)) | {"created": present["created"], "complete": True}
        written, extras = present.pop("checksums"), present.pop("extras")
        return present == expected and written == checksums(folder, [*_TABLES, *extras])
    return False


def write_folder(
    folder: Path, manifest: dict[str, Any], batches: Iterable[Batch], trace_keys: Sequence[str] = ()
) -> None:
    """Earlier results stay until every new file is whole, and the manifest says if they are all in place.

    `batches` is not read if the folder is whole and has this manifest, which must therefore identify them.
    `trace_keys` are the names of the traces' arrays in all the batches together.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _clear_scratch(folder)
    if _is_current(folder, manifest):
        return
    with contextlib.ExitStack() as renames:
        curves = _ParquetStream(folder / CURVES, renames)
        traces = _ParquetStream(folder / TRACES, renames)
        runs, extras = [], ExtraTables()
        with contextlib.closing(curves), contextlib.closing(traces):
            for env, policy, rounds, arrays in batches:
                runs.append(_runs(env, policy, rounds, arrays))
                curves.add(_curves(env, policy, rounds, arrays))
                extras.add(env, policy, int(rounds[-1]), arrays)
                if "trace_mean" in arrays:
                    traces.add(_traces(env, policy, rounds, arrays, trace_keys))
        table = pd.concat(runs, ignore_index=True)
        texts = {RUNS: csv_of(table), SUMMARY: csv_of(with_swept(summarise(table), manifest))}
        owned = list(filter(Ownership(folder).is_own, EXTRAS))
        wanted = {
            name: csv_of(rows) for name, rows in extras.tables().items() if _is_free(folder, name, owned)
        }
        texts |= wanted
        for name, text in texts.items():
            renames.enter_context(atomic(folder / name)).write_text(text, "utf-8", newline="")
        if not _holds_the_same(folder, manifest, texts[RUNS]):
            retire_reports(folder)
            Leftovers(folder).retire_tuning(manifest)
        _write_manifest(folder, manifest, extras=[*owned, *wanted], complete=False)
        for name in set(owned) - set(wanted):
            (folder / name).unlink(missing_ok=True)
        if traces.writer is None:
            (folder / TRACES).unlink(missing_ok=True)
    written = checksums(folder, [*_TABLES, *wanted])
    _write_manifest(folder, manifest, extras=list(wanted), checksums=written, complete=True)


def _write_manifest(folder: Path, manifest: dict[str, Any], **state: Any) -> None:
    write_text(folder / MANIFEST, json.dumps(manifest | state, indent=1))


def _is_free(folder: Path, name: str, owned: list[str]) -> bool:
    """Releases before these files let users keep their own under such names, so one does not stop a run."""
    if taken := name not in owned and os.path.lexists(folder / name):
        log.warning("%s is not nsbench's, so it stays, and nsbench's own is not written.", folder / name)
    return not taken


def _clear_scratch(folder: Path) -> None:
    """Removes what a command that was killed left half written."""
    for path in folder.glob(".*.tmp"):
        with contextlib.suppress(OSError):
            if finished_name(path) in (*RESULT_FILES, *EXTRAS) and time.time() - path.stat().st_mtime > 600:
                path.unlink()


def _holds_the_same(folder: Path, manifest: dict[str, Any], runs: str) -> bool:
    with contextlib.suppress(UsageError, OSError, ValueError):
        present = read_manifest(folder)
        if all(present.get(key) == manifest.get(key) for key in ("request", "note")):
            return (folder / RUNS).read_text("utf-8") == runs
    return False


class _ParquetStream:
    """Gathers small tables into row groups, so that memory stays flat and small cells stay cheap."""

    def __init__(self, path: Path, renames: contextlib.ExitStack) -> None:
        self.path, self.renames = path, renames
        self.writer: Any = None
        self.pending: list[pa.Table] = []

    def add(self, table: pa.Table) -> None:
        self.pending.append(table)
        if sum(map(len, self.pending)) >= _ROWS_PER_GROUP:
            self._flush()

    def close(self) -> None:
        self._flush()
        if self.writer:
            self.writer.close()

    def _flush(self) -> None:
        if not self.pending:
            return
        table, self.pending = pa.concat_tables(self.pending), []
        self.writer = self.writer or pq.ParquetWriter(
            self.renames.enter_context(atomic(self.path)),
            table.schema,
            use_dictionary=["env", "policy", "arm"],
            column_encoding={"seed": "DELTA_BINARY_PACKED", "t": "DELTA_BINARY_PACKED"},
            write_statistics=["env", "policy"],
        )
        self.writer.write_table(table)


def _runs(env: str, policy: str, rounds: Ints, arrays: Arrays) -> pd.DataFrame:
    regret, pseudo_regret, reward, optimal = arrays["totals"].T
    totals = {"regret": regret, "pseudo_regret": pseudo_regret, "reward": reward}
    labels = {"env": env, "policy": policy, "seed": arrays["seed"]}
    return pd.DataFrame({**labels, **totals, "optimal_share": optimal / rounds[-1]})


def _curves(env: str, policy: str, rounds: Ints, arrays: Arrays) -> pa.Table:
    columns = {name: arrays[name].ravel() for name in ("regret", "pseudo_regret", "arm")}
    return _long_table(env, policy, arrays["seed"], rounds, columns)


def _traces(env: str, policy: str, rounds: Ints, arrays: Arrays, keys: Sequence[str]) -> pa.Table:
    runs, points, n_arms = arrays["trace_mean"].shape
    arms = np.tile(np.arange(n_arms, dtype=np.int32), runs * points)
    columns = {"arm": arms, "played": arms == np.repeat(arrays["arm"].ravel(), n_arms)}
    for key in keys:
        column = arrays[key].ravel() if key in arrays else pa.nulls(len(arms), pa.float32())
        columns[key.removeprefix("trace_")] = column
    return _long_table(env, policy, arrays["seed"], np.repeat(rounds, n_arms), columns)


def _long_table(env: str, policy: str, seeds: Ints, rounds: Ints, columns: dict[str, Any]) -> pa.Table:
    codes = np.zeros(len(seeds) * len(rounds), np.int32)
    labels = {
        name: pa.DictionaryArray.from_arrays(codes, [label])
        for name, label in (("env", env), ("policy", policy))
    }
    where = {"seed": np.repeat(seeds, len(rounds)), "t": np.tile(rounds.astype(np.int32), len(seeds))}
    return pa.table({**labels, **where, **columns})
