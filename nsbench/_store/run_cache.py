"""Finished runs, kept in a folder per cell and a file per batch of seeds.

Files are written whole or not at all, and never changed, so any number of commands can share a cache.
They are .npz archives, whose checksums show damage.
"""

import contextlib
import hashlib
import io
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._common.errors import RunError
from nsbench._common.files import atomic, finished_name, write_text
from nsbench._engine.job import Arrays

ABOUT = "cell.json"
_FORGOTTEN = "forgotten"  # Files older than this one are not used.
_BATCH = re.compile(r"\d+-(\d+)-[0-9a-f]{8}\.npz")
log = logging.getLogger("nsbench")


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, key: str, seeds: Iterable[int]) -> dict[int, Path]:
        """The file that holds each of these seeds, for those that have a sound one."""
        missing = set(seeds)
        found: dict[int, Path] = {}
        marker = self.folder / key / _FORGOTTEN
        since = marker.stat().st_mtime_ns if marker.exists() else 0
        for path in sorted(filter(count_runs, (self.folder / key).glob("*.npz"))):
            try:
                if path.stat().st_mtime_ns < since:
                    continue
                with _opened(path) as archive:
                    if held := missing.intersection(archive["seed"].tolist()):
                        _read_whole(archive, key)
            except FileNotFoundError:
                continue
            except Exception:  # Damage shows up as almost any exception.
                log.warning("the cache entry %s is damaged; its runs will be recomputed.", path)
                with contextlib.suppress(OSError):
                    path.unlink()
                continue
            found |= dict.fromkeys(held, path)
            missing -= held
        with contextlib.suppress(OSError):
            os.utime(self.folder / key)  # So that pruning by age spares results in use.
        return found

    def forget(self, key: str) -> None:
        """Hides the files that a cell has so far. They stay, as another command may be reading them."""
        if (self.folder / key).is_dir():
            (self.folder / key / _FORGOTTEN).touch()

    def store(self, key: str, arrays: Arrays, about: dict[str, Any]) -> Path:
        folder, seeds = self.folder / key, arrays["seed"]
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / ABOUT).exists():
            write_text(folder / ABOUT, json.dumps(about))
        path = folder / f"{seeds[0]}-{len(seeds)}-{hashlib.sha256(seeds.tobytes()).hexdigest()[:8]}.npz"
        archive = io.BytesIO()  # If a write fails, NumPy 2.0 leaves its archive open, and prints a traceback.
        np.savez(archive, stamp=_stamp(key, arrays), **arrays)  # type: ignore[arg-type]
        with atomic(path) as scratch:
            scratch.write_bytes(archive.getbuffer())
        return path

    def load(self, key: str, files: dict[int, Path], seeds: Sequence[int]) -> Iterator[Arrays]:
        """The runs in the order of `seeds`, a file's worth at a time."""
        stretches: list[tuple[Path, list[int]]] = []
        for seed in filter(files.__contains__, seeds):
            if not stretches or stretches[-1][0] is not files[seed]:
                stretches.append((files[seed], []))
            stretches[-1][1].append(seed)
        for path, wanted in stretches:
            try:
                with _opened(path) as archive:
                    arrays = _read_whole(archive, key)
            except Exception:
                raise _lost(path) from None
            row_of = {seed: row for row, seed in enumerate(arrays["seed"].tolist())}
            rows = [row_of[seed] for seed in wanted]
            yield arrays if wanted == list(row_of) else {name: array[rows] for name, array in arrays.items()}


def identify(batches: Iterable[Path]) -> str:
    """Changes when any of these runs is computed again, as after cache=false."""
    listing = sorted((path.parent.name, path.name, path.stat().st_mtime_ns) for path in batches)
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:16]


def array_names(batch: Path) -> list[str]:
    try:
        with _opened(batch) as archive:
            return list(archive)
    except Exception:
        raise _lost(batch) from None


def _lost(batch: Path) -> RunError:
    return RunError(f"{batch} was removed or damaged meanwhile. Repeat the command.")


def count_runs(path: Path) -> int:
    """0 for a file that is not a batch of runs."""
    batch = _BATCH.fullmatch(path.name)
    return int(batch[1]) if batch else 0


def labels_of_cell(entry: Path) -> tuple[str, ...]:
    """The environment and the policy that a folder of the cache records; nothing for any other folder."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        about = json.loads((entry / ABOUT).read_bytes())
        return str(about["env"]), str(about["policy"])
    return ()


def files_of_cell(entry: Path) -> list[Path]:
    """What nsbench wrote in a folder of the cache, with the record last."""
    if not labels_of_cell(entry):
        return []
    batches = [path for path in entry.iterdir() if count_runs(Path(finished_name(path)))]
    return [*batches, *entry.glob(_FORGOTTEN), entry / ABOUT]


def _stamp(key: str, arrays: Arrays) -> Any:
    """Catches what checksums cannot: a file from another cell, or a damaged list of contents."""
    return np.array(repr([key, sorted((name, array.shape) for name, array in arrays.items())]))


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Mapping[str, Any]]:
    with path.open("rb") as file, np.load(file) as archive:
        yield archive


def _read_whole(archive: Mapping[str, Any], key: str) -> Arrays:
    arrays = dict(archive)
    if arrays.pop("stamp") != _stamp(key, arrays):
        raise ValueError(key)
    return arrays
