"""nsbench report"""

import argparse
from pathlib import Path

from nsbench._common.errors import UsageError
from nsbench._report.figures.options import FONT_SIZE, LOG_AXES

_EPILOG = """It writes report.html, tables/ (Markdown, CSV, LaTeX) and figures/ (PNG, PDF).
A folder of tune, evaluate or reproduce gets that command's report again.
Several folders make one report on regret, in which only runs with the same settings are pooled."""
_PASSED_ON = (
    *("out", "title", "regret", "overwrite", "only", "drop", "reference", "math"),
    *("width", "height", "font_size", "log", "one_panel", "figure_title"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="a folder that nsbench wrote")
    parser.add_argument("--out", metavar="DIR", help="where to write the report (default: the first DIR)")
    parser.add_argument("--title", help="the page's heading")
    parser.add_argument("--regret", action="store_true", help="report on regret alone, whatever wrote DIR")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files that are yours, or that you edited"
    )
    policies = parser.add_argument_group("which policies")
    for flag, purpose in (("--only", "keep only these"), ("--drop", "leave these out")):
        policies.add_argument(
            flag,
            action="append",
            default=[],
            metavar="PATTERN,...",
            help=f"{purpose}: labels, or globs over them",
        )
    policies.add_argument(
        "--reference", metavar="POLICY", help="compare the others with this one, which is in every panel"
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
    paper.add_argument(
        "--color",
        "--colour",
        nargs=2,
        action="append",
        default=[],
        metavar=("LABEL", "COLOR"),
        help="draw a policy in this colour, such as black or '#d55e00'; repeat it for each",
    )
    paper.add_argument(
        "--width", type=float, metavar="INCHES", help="of every figure and LaTeX table; a column is about 3.3"
    )
    paper.add_argument("--height", type=float, metavar="INCHES", help="of each figure on regret")
    paper.add_argument("--one-panel", action="store_true", help="draw all the policies' lines in one panel")
    paper.add_argument("--figure-title", metavar="TEXT", help="in place of each figure's title; '' for none")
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
    names, colors = _by_label("--name", args.name), _by_label("--color", args.color)

    from nsbench._api.report import report

    flags = {flag: getattr(args, flag) for flag in _PASSED_ON}
    print(report(*args.folders, names=names, colors=colors, **flags))
    return 0


def _by_label(flag: str, pairs: list[list[str]]) -> dict[str, str]:
    found: dict[str, str] = {}
    for label, value in pairs:
        if label in found:
            raise UsageError(f"{flag} {label}: give it once.")
        found[label] = value
    return found
