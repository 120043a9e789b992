"""Keeps a folder's report in step with its results: replaces it, or removes it when they change."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from nsbench._store.file_names import BESIDE_PAGE, REGRET_REPORT, REPORT_FILE, SECTIONS
from nsbench._store.ownership import Ownership
from nsbench._store.seals import seal_files

log = logging.getLogger("nsbench")


def replace_report(
    out: Ownership, files: Mapping[str, bytes], made_from: Sequence[Path], fingerprints: Mapping[str, str]
) -> None:
    """Writes a report on the results in `made_from`, and removes what no longer applies of the last one."""
    record, here = out.record, out.folder.resolve()
    is_from_command = SECTIONS in files
    record.has_own_report |= is_from_command
    sources = [folder.resolve() for folder in made_from]
    if record.has_own_report:
        sources.append(here)
    near = (folder for folder in sources if folder.is_relative_to(here) or folder == here.parent)
    record.made_from = sorted({Path(os.path.relpath(folder, here)).as_posix() for folder in near})
    seal_files(record, files, fingerprints)
    out.write(files)
    out.remove(name for name in _report_files(out, with_beside_page=is_from_command) if name not in files)


def files_beside_page(out: Ownership) -> list[str]:
    return [name for name in BESIDE_PAGE if out.is_own(name) and (out.folder / name).is_file()]


def retire_reports(results: Path) -> None:
    """Removes the reports on a folder whose results are about to change: in it, and next to it."""
    _retire_report(results.resolve(), source=".")
    retire_reports_near(results.resolve())


def retire_reports_near(results: Path) -> None:
    _retire_report(results / REGRET_REPORT, source="..")
    _retire_report(results.parent, source=results.name)


def _retire_report(folder: Path, source: str) -> None:
    """Removes the report in `folder` if it shows the results in `source`, a path from there."""
    out = Ownership(folder)
    if source in out.record.made_from and (stale := _report_files(out, with_beside_page=True)):
        if any((folder / name).exists() for name in stale):
            log.info("removed the report in %s, as its results have changed.", folder)
        out.record.has_own_report = False
        out.remove(stale)


def _report_files(out: Ownership, with_beside_page: bool) -> list[str]:
    names = dict.fromkeys([*out.record.digests, *files_beside_page(out)])
    return [
        name for name in names if REPORT_FILE.fullmatch(name) or (with_beside_page and name in BESIDE_PAGE)
    ]
