"""nsbench evaluate"""

import argparse
import logging
import os
import re

from nsbench._cli.arguments import add_overrides, read_overrides
from nsbench._cli.log_options import add_log_options, column_names, journal_format, log_format
from nsbench._common.errors import UsageError
from nsbench._common.paths import user_path

_KEY = re.compile(r"~[\w.]+$|[+~]*[\w.]+=")
_EPILOG = """keys: those of 'nsbench run' but env=, and
  policy=auto,sw_ucb       the policies to try beside an A/B test (default: a short list)
  policy.test_share=0.1    the share of the traffic that the A/B test spends testing (0.2)
  env.batch=N env.delay=N  how late rewards reach a policy, in trials
  env.horizon=N            the rounds to play (default: the log's trials, up to a limit)
  env.lifetimes=always     every arm is live throughout, and not only where the log has it
  env.shuffle=true         your own policies too meet the arms in a new order in each world
  runs=N                   the worlds to draw (default: fewer for a longer log)

examples:
  nsbench evaluate banners.db     the journal of an nsbench.Bandit, which needs no options
  nsbench evaluate ads.csv --arm ad --reward clicks --trials impressions --time date out=decision"""

log = logging.getLogger("nsbench")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s (LOG... --arm COL --reward COL | JOURNAL) [OPTIONS] [KEY=VALUE ...]"
    add_overrides(parser)
    add_log_options(parser, evaluating=True)
    parser.add_argument(
        "--ignore",
        metavar="COL,...",
        action="append",
        default=[],
        help="columns that say nothing of the visitor or of the split, and must not withhold the verdict",
    )
    parser.epilog = _EPILOG


def execute(args: argparse.Namespace) -> int:
    words = args.overrides
    # Partitioned exports have names such as date=2024-03-01/part.csv.
    exists = os.path.exists  # Path's own raises on a name that is too long.
    args.overrides = [word for word in words if _KEY.match(word) and not exists(word)]
    sources = [user_path(word) for word in words if word not in args.overrides]
    if not sources:
        raise UsageError("name the log: nsbench evaluate LOG --arm COL --reward COL.")
    form = journal_format(args, sources) or log_format(args)
    overrides, catalog = read_overrides(args)
    ignored = column_names(args.ignore)

    from nsbench._evaluate.answer.report import write_evaluation
    from nsbench._evaluate.answer.wording import printed
    from nsbench._evaluate.command import evaluate

    evaluation = evaluate(sources, form, overrides, catalog, args.command_line, ignored)
    write_evaluation(evaluation)
    segments = "segments.csv, " * bool(getattr(evaluation, "segments", None))
    log.info("arms.csv, %sevaluation.csv and report.html are in %s", segments, evaluation.out.folder)
    print(printed(evaluation))
    return 0
