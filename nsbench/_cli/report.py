"""nsbench report"""

import argparse
from pathlib import Path

from nsbench._common.errors import UsageError
from nsbench._common.paths import user_path
from nsbench._report.figures.options import FONT_SIZE, LOG_AXES, FigureOptions

_EPILOG = """It writes report.html, tables/ (Markdown, CSV, LaTeX) and figures/ (PNG, PDF).
A folder of tune, evaluate or reproduce gets that command's report again.
Several folders make one report on regret, in which only runs with the same settings are pooled."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="a folder that nsbench wrote")
    parser.add_argument("--out", metavar="DIR", help="where to write the report (default: the first DIR)")
    parser.add_argument("--title", help="the page's heading")
    parser.add_argument("--regret", action="store_true", help="report on regret alone, whatever wrote DIR")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files that are yours, or that you edited"
    )
    paper = parser.add_argument_group("for a paper")
    paper.add_argument(
        "--name",
        nargs=2,
        action="append",
        default=[],
        metavar=("LABEL", "TEXT"),
        help="show a policy, an environment or a swept key as TEXT; repeat it for each",
    )
    paper.add_argument("--math", "--maths", action="store_true", help="set $...$ in those names as maths")
    paper.add_argument("--width", type=float, metavar="INCHES", help="of every figure; a column is about 3.3")
    paper.add_argument(
        "--font-size", type=float, default=FONT_SIZE, metavar="POINTS", help="of the axis labels (default: 9)"
    )
    paper.add_argument(
        "--log",
        choices=LOG_AXES,
        default="auto",
        help="log scales for rounds and swept numbers (x), and for regret (y)",
    )
    parser.epilog = _EPILOG


def execute(args: argparse.Namespace) -> int:
    for word in args.folders:
        if word.startswith("out=") and not Path(word).exists():
            raise UsageError(f"report takes no KEY=VALUE. Write --out {word.removeprefix('out=')}.")
    options = FigureOptions(args.width, args.font_size, args.log)

    from nsbench._api.report import report
    from nsbench._report.display_names import DisplayNames

    folders = [user_path(folder) for folder in args.folders]
    out = user_path(args.out) if args.out else None
    display_names = DisplayNames(args.name, args.math)
    print(report(folders, out, args.title, display_names, options, args.overwrite, args.regret))
    return 0
