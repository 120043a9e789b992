"""nsbench cache"""

import argparse
import contextlib
import json
import re
import shutil
import time
from collections import Counter
from pathlib import Path

from nsbench._errors import UsageError
from nsbench._files import DEFAULT_CACHE, compiled_code_folder, user_path

# Only folders that nsbench made are ever counted or removed, whatever else lies beside them.
_ENTRY_NAME = re.compile(r"[0-9a-f]{24}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="[info|prune] [cache_dir=DIR]", help="default: info")
    parser.add_argument(
        "--days", type=float, default=30, help="prune what has not been used for this long (30)"
    )
    parser.add_argument("--all", action="store_true", help="prune everything")


def execute(args: argparse.Namespace) -> int:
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
    if action == "info":
        _print_cells(_entries(folder))
    for what, place in {"results": folder, "compiled code": compiled_code_folder()}.items():
        entries = _entries(place)
        if action == "prune":
            entries = [e for e in entries if args.all or time.time() - e.stat().st_mtime > args.days * 86_400]
        size = sum(map(_bytes, entries))
        if action == "prune":
            what = f"pruned {what}"
            for entry in entries:
                shutil.rmtree(entry)
        print(f"{what}: {len(entries):,} entries, {size / 1e6:,.1f} MB in {place}")
    return 0


def _entries(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*")) if _ENTRY_NAME.fullmatch(path.name) and path.is_dir()]


def _bytes(entry: Path) -> int:
    return sum(path.stat().st_size for path in entry.rglob("*") if path.is_file())


def _print_cells(entries: list[Path]) -> None:
    from nsbench._store.cache import ABOUT, count_runs
    from nsbench._store.summary import aligned

    runs: Counter[tuple[str, str]] = Counter()
    sizes: Counter[tuple[str, str]] = Counter()
    for entry in entries:
        cell = ("?", "?")
        with contextlib.suppress(OSError, ValueError, KeyError):
            about = json.loads((entry / ABOUT).read_bytes())
            cell = (about["env"], about["policy"])
        runs[cell] += sum(map(count_runs, entry.glob("*-*-*.npz")))
        sizes[cell] += _bytes(entry)
    if entries:
        rows = [[*cell, f"{runs[cell]:,}", f"{sizes[cell] / 1e6:,.1f}"] for cell in sorted(runs)]
        print(aligned([["env", "policy", "runs", "MB"], *rows], left=2), end="\n\n")
