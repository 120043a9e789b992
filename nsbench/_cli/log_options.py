"""The options that say how to read a log."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING

from nsbench._common.errors import UsageError

if TYPE_CHECKING:
    from nsbench._data.logs import LogFormat

MAX_PERIODS = 100_000


def add_log_options(parser: argparse.ArgumentParser, propensity: bool = False) -> None:
    add = parser.add_argument_group("reading the log").add_argument
    add("--arm", metavar="COL", help="the column of arm names")
    add("--reward", metavar="COL", help="the column of rewards or clicks")
    add("--trials", metavar="COL", help="where rows are totals: the column of impressions")
    if propensity:
        add("--propensity", metavar="COL", help="the column of each row's chance of showing its arm")
    add("--time", metavar="COL", help="the column of times, for rewards that change")
    add("--periods", type=whole(1, MAX_PERIODS), metavar="N", help="equal spans of time (up to 10)")
    add("--blank", choices=["zero", "skip"], help="what an empty reward means: 0, or unknown")
    add("--wide", action="store_true", help="every column is an arm, in place of --arm and --reward")
    add("--no-header", action="store_true", help="the first line is data; columns are numbered from 1")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="how to read dates like 01/02/24")
    add("--decimal", choices=["point", "comma"], help="the decimal mark in numbers like 1,234")


def log_format(args: argparse.Namespace) -> LogFormat:
    from nsbench._data.logs import LogFormat

    columns = {role: getattr(args, role, None) for role in ("arm", "reward", "trials", "propensity")}
    for role, name in columns.items():
        if args.wide and name is not None:
            raise UsageError(f"with --wide, every column is an arm and every cell one pull. Drop --{role}.")
    if not args.wide and None in (args.arm, args.reward):
        raise UsageError("--arm COL and --reward COL are required, or --wide if every column is an arm.")
    for option, value in (("--periods", args.periods), ("--date-order", args.date_order)):
        if value and args.time is None:
            raise UsageError(f"{option} needs the column of times: add --time COL.")
    return LogFormat(
        **columns,
        time=args.time,
        date_order=args.date_order,
        decimal={"point": ".", "comma": ","}.get(args.decimal),
        periods=args.periods,
        blank=args.blank,
        wide=args.wide,
        header=not args.no_header,
    )


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {low:,} to {high:,}")
        return int(text)

    return parse
