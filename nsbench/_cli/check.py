"""nsbench check"""

import argparse
from pathlib import Path

from nsbench._errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="an output folder of 'nsbench run'")
    parser.add_argument("--against", type=Path, required=True, metavar="RUNS.csv", help="the baseline")
    parser.add_argument(
        "--exact", action="store_true", help="allow no sampling noise: every run must be equal"
    )


def execute(args: argparse.Namespace) -> int:
    from nsbench._gate import problems
    from nsbench._store.results import RUNS, read_runs

    ours, baseline = (
        read_runs(path / RUNS if path.is_dir() else path) for path in (args.folder, args.against)
    )
    if baseline.empty:
        raise UsageError(f"{args.against} has no runs, so the check could not fail. Name another baseline.")
    found = list(problems(ours, baseline, args.exact))
    cells, our_cells = (set(zip(runs["env"], runs["policy"], strict=True)) for runs in (baseline, ours))
    new = f"; {len(our_cells - cells)} more are not in it" if our_cells - cells else ""
    print(*found, f"{len(cells) - len(found)} of {len(cells)} cells agree with the baseline{new}", sep="\n")
    return 1 if found else 0
