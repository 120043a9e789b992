"""What the caches hold, and pruning them. Only files that nsbench wrote are ever counted or removed."""

import contextlib
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from nsbench._common.paths import compiled_code_folder
from nsbench._store.run_cache import count_runs, files_of_cell, labels_of_cell

_ENTRY_NAME = re.compile(r"[0-9a-f]{24}")


@dataclass(frozen=True)
class Entries:
    """Some of a cache's subfolders, with nsbench's files in each."""

    folder: Path
    files: dict[Path, list[Path]]

    @property
    def size(self) -> int:
        return sum(map(_bytes, self.files.values()))

    def unused_since(self, moment: float) -> "Entries":
        return Entries(
            self.folder, {e: files for e, files in self.files.items() if e.stat().st_mtime < moment}
        )

    def remove(self) -> None:
        for entry, files in self.files.items():
            for path in files:
                path.unlink(missing_ok=True)
            for folder in dict.fromkeys([*(path.parent for path in files), entry]):
                with contextlib.suppress(OSError):  # It holds something else.
                    folder.rmdir()


def cached_results(folder: Path) -> Entries:
    return _entries(folder, files_of_cell)


def cached_code() -> Entries:
    return _entries(compiled_code_folder(), lambda entry: list(entry.rglob("*.nb[ic]")))


def by_cell(results: Entries) -> list[tuple[tuple[str, ...], int, int]]:
    """Each environment and policy, with its number of runs and of bytes."""
    runs: Counter[tuple[str, ...]] = Counter()
    sizes: Counter[tuple[str, ...]] = Counter()
    for entry, files in results.files.items():
        cell = labels_of_cell(entry)
        runs[cell] += sum(map(count_runs, files))
        sizes[cell] += _bytes(files)
    return [(cell, runs[cell], sizes[cell]) for cell in sorted(runs)]


def _entries(folder: Path, own_files: Callable[[Path], list[Path]]) -> Entries:
    named = (path for path in sorted(folder.glob("*")) if _ENTRY_NAME.fullmatch(path.name))
    return Entries(folder, {entry: files for entry in named if (files := own_files(entry))})


def _bytes(files: list[Path]) -> int:
    return sum(path.stat().st_size for path in files)
