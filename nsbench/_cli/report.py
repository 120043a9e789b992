"""nsbench report"""

import argparse
from pathlib import Path

from nsbench._common.errors import UsageError
from nsbench._common.files import user_path

_EPILOG = """It writes report.html, tables/ (Markdown, CSV, LaTeX) and figures/ (PNG, PDF).
Several folders make one report, in which only runs with the same settings are pooled."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="a folder that 'nsbench run' wrote")
    parser.add_argument("--out", metavar="DIR", help="where to write the report (default: the first DIR)")
    parser.add_argument("--title", default="nsbench report", help="the page's heading")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files that are yours, or that you edited"
    )
    parser.epilog = _EPILOG


def execute(args: argparse.Namespace) -> int:
    for word in args.folders:
        if word.startswith("out=") and not Path(word).exists():
            raise UsageError(f"report takes no KEY=VALUE. Write --out {word.removeprefix('out=')}.")

    from nsbench._report.build import write_report
    from nsbench._store.ownership import Ownership

    folders = [user_path(folder) for folder in args.folders]
    out = Ownership(user_path(args.out) if args.out else folders[0], args.overwrite, "--overwrite")
    print(write_report(folders, out, args.title))
    return 0
