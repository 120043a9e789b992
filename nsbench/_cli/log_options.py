"""The options that say how to read a log."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from nsbench._common.errors import UsageError

if TYPE_CHECKING:
    from nsbench._data.logs.log_format import LogFormat

MAX_PERIODS = 100_000
_FIXED_IN_A_JOURNAL = (
    *("arm", "reward", "time", "propensity", "trials", "cumulative", "event"),
    *("blank", "wide", "no_header", "date_order", "decimal"),
)


def add_log_options(parser: argparse.ArgumentParser, evaluating: bool = False) -> None:
    parser.set_defaults(evaluating=evaluating)
    add = parser.add_argument_group("reading the log").add_argument
    add("--arm", metavar="COL", help="the column of arm names")
    add("--reward", metavar="COL", help="the column of rewards or clicks")
    add("--trials", metavar="COL", help="where rows are totals: the column of impressions")
    totals = "--trials and --reward are running totals for each arm"
    if evaluating:
        add("--cumulative", action=argparse.BooleanOptionalAction, help=f"whether {totals}")
        add("--propensity", metavar="COL", help="the column of each row's chance of showing its arm")
        context = "columns known before the choice, such as device; says if choosing by them would pay"
        add("--context", metavar="COL,...", action="append", help=context)
        unit = "; a visitor's rows are not independent"
        time = ", or none (by default, the log's one column of dates)"
        periods = ", at most 64 (by default, up to 32 spans with similar numbers of rows)"
    else:
        add("--cumulative", action="store_true", default=None, help=totals)
        unit, time, periods = ", for --event", ", for rewards that change", " (by default, up to 10)"
    add("--unit", metavar="COL", help=f"the column of visitors{unit}")
    add("--event", metavar="NAME", help="where rows are events: the kind, in --reward, that is a success")
    add("--time", metavar="COL", help=f"the column of times{time}")
    add("--periods", type=whole(1, MAX_PERIODS), metavar="N", help=f"equal spans of time{periods}")
    add("--blank", choices=["zero", "skip"], help="what an empty reward means: 0, or unknown")
    add("--wide", action="store_true", help="every column is an arm, in place of --arm and --reward")
    add("--no-header", action="store_true", help="the first line is data; columns are numbered from 1")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="how to read dates like 01/02/24")
    add("--decimal", choices=["point", "comma"], help="the decimal mark in numbers like 1,234")


def log_format(args: argparse.Namespace) -> LogFormat:
    from nsbench._data.logs.log_format import LogFormat

    columns = {role: getattr(args, role, None) for role in ("arm", "reward", "trials", "propensity", "unit")}
    context = tuple(dict.fromkeys(column_names(getattr(args, "context", None) or []))) or None
    others = {"event": args.event, "cumulative": args.cumulative or None, "context": context}
    for role, name in (columns | others).items():
        if args.wide and name is not None:
            raise UsageError(f"with --wide, every column is an arm and every cell one pull. Drop --{role}.")
    if not args.wide and None in (args.arm, args.reward):
        raise UsageError("--arm COL and --reward COL are required, or --wide if every column is an arm.")
    _check_shape(args)
    time = None if args.time == "none" else args.time
    guess_time = args.evaluating and args.time is None
    for option, value in (("--periods", args.periods), ("--date-order", args.date_order)):
        if value and time is None and not guess_time:
            raise UsageError(f"{option} needs the column of times: add --time COL.")
    return LogFormat(
        **columns,
        time=time,
        date_order=args.date_order,
        decimal={"point": ".", "comma": ","}.get(args.decimal),
        periods=args.periods,
        blank=args.blank,
        wide=args.wide,
        header=not args.no_header,
        event=args.event,
        cumulative=args.cumulative,
        context=context,
        guess_time=guess_time,
    )


def journal_format(args: argparse.Namespace, sources: list[Path]) -> LogFormat | None:
    """None unless the log is a Bandit's journal."""
    from nsbench._data.formats.streams import SQLITE, signature

    journals = [source for source in sources if signature(source, len(SQLITE)) == SQLITE]
    if not journals:
        if args.arm is None and not sources[0].exists():
            raise UsageError(f"{sources[0]}: no such file.")
        return None
    if sources[1:]:
        raise UsageError(f"{journals[0]} is a journal, and is evaluated alone. Name no other log.")
    for option in _FIXED_IN_A_JOURNAL:
        if getattr(args, option) not in (None, False, option):
            raise UsageError(f"a journal says how it is to be read. Drop --{option.replace('_', '-')}.")
    own = argparse.Namespace(**vars(args) | {role: role for role in ("arm", "reward", "time")})
    return dataclasses.replace(log_format(own), is_journal=True)


def column_names(options: list[str]) -> list[str]:
    """From an option that takes COL,... and may be repeated."""
    return [name.strip() for names in options for name in names.split(",")]


def _check_shape(args: argparse.Namespace) -> None:
    if args.event is not None:
        if not args.event.strip():
            raise UsageError("--event is empty. Name the kind of event that is a success, such as click.")
        if args.unit is None:
            raise UsageError("--event needs the column of visitors: add --unit COL.")
        for option, value in (("--trials", args.trials), ("--cumulative", args.cumulative)):
            if value:
                raise UsageError(f"with --event, a row is one event and holds no totals. Drop {option}.")
    elif args.unit is not None and not args.evaluating:
        raise UsageError("pools use --unit only for a log of events. Add --event NAME, or drop --unit.")
    if args.cumulative and args.trials is None:
        raise UsageError("--cumulative needs the running total of impressions: add --trials COL.")


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {low:,} to {high:,}")
        return int(text)

    return parse
