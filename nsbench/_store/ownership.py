"""The one rule on users' folders: a command replaces or deletes only files that nsbench recorded as its own.

Results are recorded by their manifest, and count whatever their content, so that repeating a command mends
them. Reports and tuned configs are recorded with their digests: once edited, they are the user's.
"""

import hashlib
import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from nsbench._common.errors import UsageError
from nsbench._common.files import atomic, require_writable
from nsbench._store.file_names import EXTRAS, MANIFEST, RESULT_FILES, SECTIONS
from nsbench._store.record import ANY_CONTENT, FolderRecord, read_json

log = logging.getLogger("nsbench")


class Ownership:
    """Writes and removes nsbench's files in a folder.

    With `overwrite`, it replaces other files too. `overwrite_flag` is what a user types to allow that.
    """

    def __init__(self, folder: Path, overwrite: bool = False, overwrite_flag: str = "overwrite=true") -> None:
        self.folder = folder
        self.record = FolderRecord(folder)
        self._overwrite = overwrite
        self._overwrite_flag = overwrite_flag
        self._result_files = _result_files_in(folder)

    def is_own(self, name: str) -> bool:
        digests, path = self.record.digests.get(name, ()), self.folder / name
        if name in (SECTIONS, *self._result_files) or ANY_CONTENT in digests:
            return True
        return bool(digests) and path.is_file() and _digest(path.read_bytes()) in digests

    def recognise(self, files: Mapping[str, bytes]) -> None:
        """Counts these contents as nsbench's, since it would write the very same."""
        digests = self.record.digests
        for name, content in files.items():
            digests[name] = [*digests.get(name, ()), _digest(content)]

    def require(self, names: Iterable[str]) -> None:
        """Raises UsageError unless every one of these files may be written."""
        paths = {name: self.folder / name for name in names}
        for parent in dict.fromkeys([self.folder, *(path.parent for path in paths.values())]):
            require_writable("out", parent)
        for name, path in paths.items():
            if path.is_dir():
                raise UsageError(f"out: {path} is a folder, and must be a file. Name another folder.")
            if os.path.lexists(path) and not (self._overwrite or self.is_own(name)):
                is_recorded = name in self.record.digests
                why = "was edited after nsbench wrote it" if is_recorded else "is not nsbench's"
                raise UsageError(
                    f"{path} {why}. Move it, name another folder, or add {self._overwrite_flag}."
                )

    def write(self, files: Mapping[str, bytes]) -> None:
        """Writes all of the files or, if one is the user's, none."""
        self.recognise(files)
        self.require(files)
        # With both contents on record, a command that is killed midway leaves no file unclaimed.
        self.record.save()
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic(self.folder / name) as scratch:
                scratch.write_bytes(content)
            self.record.digests[name] = [_digest(content)]
        self.record.save()

    def remove(self, names: Iterable[str]) -> None:
        """A file that the user has edited stays, with a warning."""
        for name in names:
            path = self.folder / name
            if self.is_own(name) or not path.exists():
                path.unlink(missing_ok=True)
                self.record.digests.pop(name, None)
            else:
                log.warning("%s is stale: it shows earlier results. It is kept, as it was edited.", path)
        self.record.save()


def holds_other_results(folder: Path) -> UsageError:
    return UsageError(f"out: {folder} holds other results. Name a new folder, or add overwrite=true.")


def _result_files_in(folder: Path) -> tuple[str, ...]:
    """None, unless the manifest is nsbench's."""
    manifest = read_json(folder / MANIFEST)
    if "format" not in manifest or "request" not in manifest:
        return ()
    return (*RESULT_FILES, *(name for name in EXTRAS if name in manifest.get("extras", ())))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]  # git may change line ends.
