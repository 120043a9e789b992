"""The one rule on users' folders: a command replaces or deletes only files that nsbench recorded as its own.

Results are recorded by their manifest, and count whatever their content, so that repeating a command mends
them. Reports and tuned configs are recorded with their digests: once edited, they are the user's.
"""

import contextlib
import hashlib
import json
import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nsbench._common.errors import UsageError
from nsbench._common.files import atomic, require_writable, write_text
from nsbench._store.checksums import checksums
from nsbench._store.results import CURVES, EXTRAS, MANIFEST, RUNS, SUMMARY, TRACES

RECORD = ".nsbench.json"
PAGE, TABLES, FIGURES = "report.html", "tables", "figures"
COMPARISON, CLAIMS, REPRODUCTION = "comparison.csv", "claims.csv", "reproduction.json"
EVALUATION, ARMS = "evaluation.csv", "arms.csv"
# A command's own part of the report. Like the record, it is nsbench's by its name.
SECTIONS = "report.nsbench.json"
# What only a command can write of its report. `nsbench report` leaves these as they are.
BESIDE_PAGE = (SECTIONS, COMPARISON, CLAIMS, EVALUATION, ARMS)
# The subfolder for a report on regret, in a folder that has a command's own.
REGRET_REPORT = "regret"
RESULT_FILES = (RUNS, SUMMARY, CURVES, TRACES, MANIFEST)

_REPORT_FILE = re.compile(rf"report\.html|({TABLES}|{FIGURES})/[a-z0-9_-]+\.(md|csv|tex|png|pdf)")
_LISTING = re.compile(rb'<meta name="nsbench-files" content="([^"]*)"')
# Where the record does not say, these show that tune, evaluate or reproduce wrote the report.
_SIGNS_OF_OWN_REPORT = (SECTIONS, *(f"{TABLES}/{name}.csv" for name in ("chosen", "uplift", "verdicts")))
_ANY_CONTENT = "*"
_SECONDS_TO_COPY_A_REPORT = 60

log = logging.getLogger("nsbench")


class Ownership:
    """What nsbench wrote in a folder. `overwrite` is the user's leave to replace other files too."""

    def __init__(self, folder: Path, overwrite: bool = False, leave: str = "overwrite=true") -> None:
        self.folder, self._overwrite, self._leave = folder, overwrite, leave
        record = read_json(folder / RECORD)
        self._digests: dict[str, list[str]] = record.get("files") or _listed_by_documents(folder)
        self._made_from: list[str] = record.get("made_from", ["."])
        # A seal ties content to the fingerprint of what it was made from. The whole report's is under ".".
        self._seals: dict[str, str] = record.get("seals", {})
        has_sources = (folder / MANIFEST).exists() or (folder / REPRODUCTION).exists()
        seems_own = has_sources and any(name in self._digests for name in _SIGNS_OF_OWN_REPORT)
        self.has_own_report: bool = (folder / SECTIONS).exists() or record.get("own_report", seems_own)
        manifest = read_json(folder / MANIFEST)
        extras = (name for name in EXTRAS if name in manifest.get("extras", ()))
        self._results = (*RESULT_FILES, *extras) if "format" in manifest and "request" in manifest else ()

    def is_own(self, name: str) -> bool:
        digests, path = self._digests.get(name, ()), self.folder / name
        if name in (SECTIONS, *self._results) or _ANY_CONTENT in digests:
            return True
        return bool(digests) and path.is_file() and _digest(path.read_bytes()) in digests

    def beside_page(self) -> list[str]:
        return [name for name in BESIDE_PAGE if self.is_own(name) and (self.folder / name).is_file()]

    def unchanged(self, fingerprints: Mapping[str, str]) -> dict[str, bytes]:
        """The content of those files that were made from the same inputs, and are still as written."""
        found = {
            name: (self.folder / name).read_bytes()
            for name in fingerprints
            if name in self._seals and (self.folder / name).is_file()
        }
        return {
            name: content
            for name, content in found.items()
            if self._seals[name] == _seal(fingerprints[name], content)
        }

    def seal(self, fingerprint: str) -> None:
        """Records that all the files, as they now are, were made from these inputs."""
        self._seals["."] = self._seal_of_all(fingerprint)
        self._save()

    def is_sealed(self, fingerprint: str) -> bool:
        return "." in self._seals and self._seals["."] == self._seal_of_all(fingerprint)

    def _seal_of_all(self, fingerprint: str) -> str:
        return _seal(fingerprint, repr(checksums(self.folder, self._digests)).encode())

    def recognise(self, files: Mapping[str, bytes]) -> None:
        """Counts these contents as nsbench's, since it would write the very same."""
        for name, content in files.items():
            self._digests[name] = [*self._digests.get(name, ()), _digest(content)]

    def require(self, names: Iterable[str]) -> None:
        """Raises UsageError unless every one of these files may be written."""
        paths = {name: self.folder / name for name in names}
        for parent in dict.fromkeys([self.folder, *(path.parent for path in paths.values())]):
            require_writable("out", parent)
        for name, path in paths.items():
            if path.is_dir():
                raise UsageError(f"out: {path} is a folder, and must be a file. Name another folder.")
            if os.path.lexists(path) and not (self._overwrite or self.is_own(name)):
                why = "was edited after nsbench wrote it" if name in self._digests else "is not nsbench's"
                raise UsageError(f"{path} {why}. Move it, name another folder, or add {self._leave}.")

    def write(self, files: Mapping[str, bytes]) -> None:
        """Writes all of the files or, if one is the user's, none."""
        earlier = dict(self._digests)
        self.recognise(files)
        self.require(files)
        # With both contents on record, a command that is killed midway leaves no file unclaimed.
        self._digests |= {name: [*earlier.get(name, ()), _digest(files[name])] for name in files}
        self._save()
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic(self.folder / name) as scratch:
                scratch.write_bytes(content)
            self._digests[name] = [_digest(content)]
        self._save()

    def replace_report(
        self, files: Mapping[str, bytes], made_from: Sequence[Path], fingerprints: Mapping[str, str]
    ) -> None:
        """Writes a report, and removes what no longer applies of the last one."""
        here, is_commands = self.folder.resolve(), SECTIONS in files
        self.has_own_report |= is_commands
        sources = [folder.resolve() for folder in made_from] + [here] * self.has_own_report
        near = (folder for folder in sources if folder.is_relative_to(here) or folder == here.parent)
        self._made_from = sorted({Path(os.path.relpath(folder, here)).as_posix() for folder in near})
        self._seals = {name: _seal(inputs, files[name]) for name, inputs in fingerprints.items()}
        self.write(files)
        self._remove(name for name in self._report_files(is_commands) if name not in files)

    def _retire_report_on(self, source: str) -> None:
        if source in self._made_from and (stale := self._report_files(True)):
            if any((self.folder / name).exists() for name in stale):
                log.info("removed the report in %s, as its results have changed.", self.folder)
            self.has_own_report = False
            self._remove(stale)

    def _report_files(self, with_beside: bool) -> list[str]:
        names = dict.fromkeys([*self._digests, *self.beside_page()])
        return [
            name for name in names if _REPORT_FILE.fullmatch(name) or (with_beside and name in BESIDE_PAGE)
        ]

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.folder / name
            if self.is_own(name) or not path.exists():
                path.unlink(missing_ok=True)
                self._digests.pop(name, None)
            else:
                log.warning("%s is stale: it shows earlier results. It is kept, as it was edited.", path)
        self._save()

    def _save(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        record: dict[str, Any] = {"made_from": self._made_from, "files": self._digests, "seals": self._seals}
        record["own_report"] = self.has_own_report
        write_text(self.folder / RECORD, json.dumps(record, indent=1))


def retire_reports(results: Path) -> None:
    """Removes the reports on a folder whose results are about to change: in it, and next to it."""
    Ownership(results.resolve())._retire_report_on(".")
    retire_reports_near(results.resolve())


def retire_reports_near(results: Path) -> None:
    Ownership(results / REGRET_REPORT)._retire_report_on("..")
    Ownership(results.parent)._retire_report_on(results.name)


def holds_other_results(folder: Path) -> UsageError:
    return UsageError(f"out: {folder} holds other results. Name a new folder, or add overwrite=true.")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]  # git may change line ends.


def _seal(fingerprint: str, content: bytes) -> str:
    return hashlib.sha256(fingerprint.encode() + content).hexdigest()[:16]


def read_json(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}


def _listed_by_documents(folder: Path) -> dict[str, list[str]]:
    """Without a record, as in a folder of nsbench 0.1 or a copy less its hidden files.

    A page lists its files, with no digests, so only a later date shows that one was edited.
    """
    own = [COMPARISON, CLAIMS, REPRODUCTION] if "request" in read_json(folder / REPRODUCTION) else []
    lost = []
    with contextlib.suppress(OSError):
        if listing := _LISTING.search((folder / PAGE).read_bytes()):
            written = (folder / PAGE).stat().st_mtime + _SECONDS_TO_COPY_A_REPORT
            listed = listing[1].decode(errors="replace").split()
            paths = {
                name: folder / name for name in listed if _REPORT_FILE.fullmatch(name) or name in BESIDE_PAGE
            }
            lost = [
                name for name, path in paths.items() if not path.is_file() or path.stat().st_mtime > written
            ]
            own += [PAGE, *paths]
    return {name: [] if name in lost else [_ANY_CONTENT] for name in own}
