"""Guards the top of `out`. Each study's folder has its own manifest, and the runner guards that."""

import json
from collections.abc import Sequence
from pathlib import Path

from nsbench._config.grid import Grid
from nsbench._report.build import USUAL_FILES
from nsbench._store.file_names import CLAIMS, COMPARISON, MANIFEST, PAGE, REPRODUCTION, RUNS
from nsbench._store.ownership import Ownership, holds_other_results
from nsbench._usercode.recipe import digest_of


def _request_of(grids: Sequence[Grid]) -> str:
    """The same for two commands that ask for the same runs."""
    return digest_of([[grid.experiment, sorted(grid.cells[0].seeds)] for grid in grids])


def check_folder(out: Path, command: str, grids: Sequence[Grid], overwrite: bool) -> Ownership:
    """Refuses a folder that holds the user's files, or a report on other results."""
    top = Ownership(out, overwrite)
    top.require([REPRODUCTION, COMPARISON, CLAIMS, *USUAL_FILES])
    if not overwrite and any((out / name).exists() for name in (REPRODUCTION, PAGE, MANIFEST, RUNS)):
        earlier = json.loads((out / REPRODUCTION).read_bytes()) if (out / REPRODUCTION).exists() else {}
        if earlier.get("command") == command:  # After an upgrade, 'all' may hold more studies.
            grids = [grid for grid in grids if grid.experiment in earlier.get("folders", ())]
        if earlier.get("request") != _request_of(grids):
            raise holds_other_results(out)
    return top


def record_of(command: str, grids: Sequence[Grid], findings: str) -> str:
    folders = [grid.experiment for grid in grids]
    record = {"command": command, "request": _request_of(grids), "folders": folders, "findings": findings}
    return json.dumps(record, indent=1)


def recorded_findings(out: Path) -> str:
    return str(json.loads((out / REPRODUCTION).read_bytes())["findings"])
