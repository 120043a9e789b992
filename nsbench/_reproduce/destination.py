"""Guards the top of `out`. Each study's folder has its own manifest, and the runner guards that."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path

from nsbench._config.grid import Grid
from nsbench._files import holds_other_results, require_out, require_writable, write_text
from nsbench._recipe import digest_of
from nsbench._store.results import MANIFEST, RUNS

COMPARISON, CLAIMS, REPORT, RECORD = "comparison.csv", "claims.csv", "report.html", "reproduction.json"
_FILES, _FOLDERS = (COMPARISON, CLAIMS, REPORT, RECORD), ("tables", "figures")


def request_of(grids: Sequence[Grid]) -> str:
    """The same for two commands that ask for the same runs."""
    return digest_of([[grid.experiment, sorted(grid.cells[0].seeds)] for grid in grids])


def check_top(out: Path, request: str, overwrite: bool) -> None:
    require_out(out, _FILES)
    for name in _FOLDERS:
        require_writable("out", out / name)
    if overwrite or not any((out / name).exists() for name in (*_FILES, *_FOLDERS, MANIFEST, RUNS)):
        return
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        if json.loads((out / RECORD).read_bytes())["request"] == request:
            return
    raise holds_other_results(out)


def write_record(out: Path, request: str, command: str, grids: Sequence[Grid]) -> None:
    record = {"command": command, "request": request, "folders": [grid.experiment for grid in grids]}
    write_text(out / RECORD, json.dumps(record, indent=1))
