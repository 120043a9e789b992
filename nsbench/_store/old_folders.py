"""Works out what a folder of nsbench 0.1 does not say: its manifest has fewer keys, and it has no record.

A later folder has no record either if it was copied without its hidden files.
"""

import contextlib
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from nsbench._store.file_names import BESIDE_PAGE, MANIFEST, PAGE, REPORT_FILE, REPRODUCTION, SECTIONS, TABLES

# The parts that asked for the oracle in 0.1.
_ORACLE_PARTS = {"best_fixed_arm", "restarted_by_oracle"}
# The fixed value that 0.1 stored for a user's class that asked for it, which left no other trace.
_TOLD_TO_USERS_ORACLE = "the means and change points"
_TOLD_THE_CHANGES = "the number of changes"  # Likewise the only trace of that, up to 0.2.
_LISTING = re.compile(rb'<meta name="nsbench-files" content="([^"]*)"')
_SIGNS_OF_OWN_REPORT = (SECTIONS, *(f"{TABLES}/{name}.csv" for name in ("chosen", "uplift", "verdicts")))
_SECONDS_TO_COPY_A_REPORT = 60


def upgrade_manifest(manifest: dict[str, Any]) -> None:
    """Adds the keys that earlier releases did not write. Damage is left for the code that needs that part."""
    with contextlib.suppress(KeyError, TypeError, AttributeError):
        for cell in manifest["cells"]:
            has_oracle_part = not _ORACLE_PARTS.isdisjoint(cell.get("parts", {}).values())
            cell.setdefault("oracle", has_oracle_part or cell["told"] == _TOLD_TO_USERS_ORACLE)
            cell.setdefault("knows_changes", _TOLD_THE_CHANGES in cell["told"].split(" and "))
        for env in manifest["envs"].values():
            # A random family with no `instance` draws one for each seed.
            env.setdefault("varies_by_seed", env["settings"].get("instance", 0) is None)


def files_listed_by_page(folder: Path) -> dict[str, bool]:
    """A report's files, and whether each is intact. With no digests, only a later date shows an edit."""
    with contextlib.suppress(OSError):
        if listing := _LISTING.search((folder / PAGE).read_bytes()):
            latest = (folder / PAGE).stat().st_mtime + _SECONDS_TO_COPY_A_REPORT
            return {
                name: (folder / name).is_file() and (folder / name).stat().st_mtime <= latest
                for name in [PAGE, *listing[1].decode(errors="replace").split()]
                if REPORT_FILE.fullmatch(name) or name in BESIDE_PAGE
            }
    return {}


def seems_to_have_own_report(folder: Path, files: Collection[str]) -> bool:
    """Whether `files` include one that only the report of tune, evaluate or reproduce has."""
    has_results = (folder / MANIFEST).exists() or (folder / REPRODUCTION).exists()
    return has_results and any(name in files for name in _SIGNS_OF_OWN_REPORT)
