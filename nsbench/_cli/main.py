"""Dispatches to a command, and turns errors into exit statuses."""

import argparse
import atexit
import gc
import importlib
import logging
import os
import shlex
import sys
from collections.abc import Sequence
from typing import NoReturn

from nsbench._cli import completion
from nsbench._cli.console import outliving_readers
from nsbench._common.errors import RunError, UsageError, unknown
from nsbench._common.version import VERSION

# Each is a module here with add_arguments(parser) and execute(args).
COMMANDS = {
    "run": "run policies on environments, and print the regret table",
    "list": "list the environments, policies and experiments",
    "report": "make tables, figures and report.html from stored results",
    "reproduce": "recompute published results, and compare them",
    "check": "fail if regrets have moved from a baseline",
    "data": "turn a log or a public dataset into a pools file",
    "evaluate": "say from your own log which arm is best, and whether a bandit would pay",
    "tune": "pick settings on tuning seeds, and report them on fresh ones",
    "cache": "inspect or prune the cache",
}
_HELP = """usage: nsbench COMMAND [ARGUMENTS]

An experiment runner for non-stationary multi-armed bandits.

commands:
{commands}

examples:
  nsbench run env=abrupt policy=uep
  nsbench run env=abrupt,smooth policy=ucb1,sw_ucb policy.window=50,100 runs=100

'nsbench COMMAND --help' describes a command, and 'nsbench --version' prints the version.
For shell completion: eval "$(nsbench -sc install=bash)"
Exit status: 0 done, 1 a run or a check failed, 2 bad usage or input, 130 interrupted."""

log = logging.getLogger("nsbench")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See '{self.prog} --help'.")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return prefix + record.getMessage()


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _tune_process()
    with outliving_readers():
        return _with_messages(list(sys.argv[1:] if argv is None else argv))


def _with_messages(argv: list[str]) -> int:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
        return status
    except UsageError as error:
        log.error("%s", error)
        return 2
    except KeyboardInterrupt:
        log.warning("interrupted. Any finished runs are kept; repeat the command to go on.")
        return 130
    except (RunError, OSError) as error:
        log.error("%s", error)
        return 1
    finally:
        log.removeHandler(handler)


def _tune_process() -> None:
    # Nothing here multiplies large matrices, and idle BLAS threads spin on the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage. Looking for some takes a fifth of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _dispatch(argv: list[str]) -> int:
    if argv[:1] in (["--version"], ["-V"]):
        print(f"nsbench {VERSION}")
        return 0
    if any(flag in argv for flag in completion.FLAGS):
        return completion.complete(argv, COMMANDS, _parser_of)
    if not argv or argv[0] in ("--help", "-h", "help"):
        commands = "\n".join(f"  {name:<10} {purpose}" for name, purpose in COMMANDS.items())
        print(_HELP.format(commands=commands), file=sys.stdout if argv else sys.stderr)
        return 0 if argv else 2
    name, rest = argv[0], argv[1:]
    if "=" in name or name.startswith("-"):
        raise UsageError(f"the command comes first: nsbench run {shlex.join(a for a in argv if a != 'run')}")
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    parser = _parser_of(name)
    # Flags may stand between the words of a grid, which argparse cannot combine with subcommands.
    has_subcommands = any(action.nargs == argparse.PARSER for action in parser._actions)
    args = parser.parse_args(rest) if has_subcommands else parser.parse_intermixed_args(rest)
    args.command_line = shlex.join(["nsbench", *argv])
    return int(args.execute(args))


def _parser_of(name: str) -> argparse.ArgumentParser:
    command = importlib.import_module(f"nsbench._cli.{name}")
    parser = _Parser(
        f"nsbench {name}",
        description=f"{COMMANDS[name].capitalize()}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    parser.set_defaults(execute=command.execute)
    return parser
