"""nsbench check"""

import argparse
from collections import Counter
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="an output folder of 'nsbench run'")
    parser.add_argument("--against", type=Path, required=True, metavar="RUNS.csv", help="the baseline")
    parser.add_argument(
        "--exact", action="store_true", help="allow no sampling noise: every run must be equal"
    )


def execute(args: argparse.Namespace) -> int:
    from nsbench._check.compare import Verdict, compare
    from nsbench._check.runs_file import read_runs_file
    from nsbench._store.file_names import RUNS

    ours, baseline = (
        read_runs_file(path / RUNS if path.is_dir() else path) for path in (args.folder, args.against)
    )
    baseline.require_whole(ours)
    ours.require_whole(baseline)
    findings = sorted(compare(ours.runs, baseline.runs, args.exact), key=lambda finding: finding.verdict)
    counts = Counter(finding.verdict for finding in findings)
    our_sizes, sizes = (file.runs.groupby(["env", "policy"]).size() for file in (ours, baseline))
    notes = {
        "of them changed, but not enough to fail": counts[Verdict.TOLERATED] + counts[Verdict.UNSETTLED],
        "more are not in it": len(our_sizes.index.difference(sizes.index)),
        "had more runs than it": (our_sizes.reindex(sizes.index) > sizes).sum(),
    }
    total = f"{len(findings) - counts[Verdict.FAILED]} of {len(findings)} cells agree with the baseline"
    summary = "; ".join([total, *(f"{count} {note}" for note, count in notes.items() if count)])
    print(*(line for verdict, line in findings if verdict is not Verdict.EQUAL), summary, sep="\n")
    return 1 if counts[Verdict.FAILED] else 0
