"""Guards the top of `out`. Each study's folder has its own manifest, and the runner guards that."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path

from nsbench._config.grid import Grid
from nsbench._errors import UsageError
from nsbench._files import require_writable, write_text
from nsbench._recipe import digest_of
from nsbench._store.results import MANIFEST, RUNS

COMPARISON, CLAIMS, REPORT, RECORD = "comparison.csv", "claims.csv", "report.html", "reproduction.json"
_FILES, _FOLDERS = (COMPARISON, CLAIMS, REPORT, RECORD), ("tables", "figures")


def request_of(grids: Sequence[Grid]) -> str:
    """The same for two commands that ask for the same runs."""
    return digest_of([[grid.experiment, sorted(grid.cells[0].seeds)] for grid in grids])


def check_top(out: Path, request: str, overwrite: bool) -> None:
    require_writable("out", out)
    for name in _FOLDERS:
        require_writable("out", out / name)
    for name in (name for name in _FILES if (out / name).is_dir()):
        raise UsageError(f"out: {out / name} is a folder, and must be a file. Name another out.")
    if overwrite or not any((out / name).exists() for name in (*_FILES, *_FOLDERS, MANIFEST, RUNS)):
        return
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        if json.loads((out / RECORD).read_bytes())["request"] == request:
            return
    raise UsageError(f"out: {out} holds other results. Name a new folder, or add overwrite=true.")


def write_record(out: Path, request: str, command: str, grids: Sequence[Grid]) -> None:
    record = {"command": command, "request": request, "folders": [grid.experiment for grid in grids]}
    write_text(out / RECORD, json.dumps(record, indent=1))
