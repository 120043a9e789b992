"""nsbench cache"""

import argparse
import contextlib
import math
import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from nsbench._common.errors import UsageError
from nsbench._common.files import DEFAULT_CACHE, compiled_code_folder, user_path

_ENTRY_NAME = re.compile(r"[0-9a-f]{24}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="[info|prune] [cache_dir=DIR]", help="default: info")
    parser.add_argument(
        "--days", type=float, default=30, help="prune what has not been used for this long (30)"
    )
    parser.add_argument("--all", action="store_true", help="prune everything")


def execute(args: argparse.Namespace) -> int:
    from nsbench._store.cache import files_of_cell

    action, folder = "info", DEFAULT_CACHE
    for word in args.words:
        if word.startswith("cache_dir="):
            folder = user_path(word.removeprefix("cache_dir="))
        elif word in ("info", "prune"):
            action = word
        else:
            raise UsageError(f"expected info, prune or cache_dir=DIR, but got '{word}'.")
    if not args.days >= 0:
        raise UsageError("--days must be 0 or more.")
    results, compiled = _entries(folder, files_of_cell), _entries(compiled_code_folder(), _compiled_files)
    if action == "info":
        _print_cells(results)
    for what, place, entries in (
        ("results", folder, results),
        ("compiled code", compiled_code_folder(), compiled),
    ):
        if action == "prune":
            what, oldest = f"pruned {what}", math.inf if args.all else time.time() - args.days * 86_400
            entries = {entry: files for entry, files in entries.items() if entry.stat().st_mtime < oldest}
        size = sum(map(_bytes, entries.values()))
        for entry, files in entries.items() if action == "prune" else ():
            _remove(entry, files)
        print(f"{what}: {len(entries):,} entries, {size / 1e6:,.1f} MB in {place}")
    return 0


def _entries(folder: Path, own_files: Callable[[Path], list[Path]]) -> dict[Path, list[Path]]:
    """Only files that nsbench wrote are ever counted or removed, whatever lies beside them."""
    named = (path for path in sorted(folder.glob("*")) if _ENTRY_NAME.fullmatch(path.name))
    return {entry: files for entry in named if (files := own_files(entry))}


def _compiled_files(entry: Path) -> list[Path]:
    return list(entry.glob("*/*.nb[ic]"))


def _bytes(files: list[Path]) -> int:
    return sum(path.stat().st_size for path in files)


def _remove(entry: Path, files: list[Path]) -> None:
    for path in files:
        path.unlink(missing_ok=True)
    for folder in dict.fromkeys([*(path.parent for path in files), entry]):
        with contextlib.suppress(OSError):  # It holds something else.
            folder.rmdir()


def _print_cells(entries: dict[Path, list[Path]]) -> None:
    from nsbench._store.cache import count_runs, labels_of_cell
    from nsbench._store.summary import aligned

    runs: Counter[tuple[str, ...]] = Counter()
    sizes: Counter[tuple[str, ...]] = Counter()
    for entry, files in entries.items():
        cell = labels_of_cell(entry)
        runs[cell] += sum(map(count_runs, files))
        sizes[cell] += _bytes(files)
    if entries:
        rows = [[*cell, f"{runs[cell]:,}", f"{sizes[cell] / 1e6:,.1f}"] for cell in sorted(runs)]
        print(aligned([["env", "policy", "runs", "MB"], *rows], left=2), end="\n\n")
