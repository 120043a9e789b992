"""nsbench cache"""

import argparse
import math
import time

from nsbench._common.errors import UsageError
from nsbench._common.paths import DEFAULT_CACHE, user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="[info|prune] [cache_dir=DIR]", help="default: info")
    parser.add_argument(
        "--days", type=float, default=30, help="prune what has not been used for this long (30)"
    )
    parser.add_argument("--all", action="store_true", help="prune everything")


def execute(args: argparse.Namespace) -> int:
    from nsbench._store.pruning import by_cell, cached_code, cached_results
    from nsbench._store.summary import aligned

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
    results = cached_results(folder)
    if action == "info" and results.files:
        rows = [[*cell, f"{runs:,}", f"{size / 1e6:,.1f}"] for cell, runs, size in by_cell(results)]
        print(aligned([["env", "policy", "runs", "MB"], *rows], left=2), end="\n\n")
    for what, entries in (("results", results), ("compiled code", cached_code())):
        if action == "prune":
            what = f"pruned {what}"
            entries = entries.unused_since(math.inf if args.all else time.time() - args.days * 86_400)
        size = entries.size
        if action == "prune":
            entries.remove()
        print(f"{what}: {len(entries.files):,} entries, {size / 1e6:,.1f} MB in {entries.folder}")
    return 0
