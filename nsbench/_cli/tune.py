"""nsbench tune"""

import argparse
import logging
import shlex

from nsbench._cli.arguments import add_overrides, read_overrides

_EPILOG = """keys, beside those of 'nsbench run':
  trials=N                                    search N settings of each policy, in its own ranges
  'policy.alpha=interval(0,2)'                or in these ranges instead
  'policy.window=tag(log,interval(5,1000))'
  policy.window=10,30,100,300                 without trials=, try every setting of a grid

example:
  nsbench tune env=abrupt,smooth policy=sw_ucb,discounted_ucb trials=60"""

log = logging.getLogger("nsbench")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument(
        "--per-env", action="store_true", help="a setting for each environment, not one for all"
    )
    parser.epilog = _EPILOG


def execute(args: argparse.Namespace) -> int:
    from nsbench._common.labels import TUNED_EXPERIMENT
    from nsbench._tune.command import tune

    overrides, catalog = read_overrides(args)
    results, choices = tune(overrides, catalog, args.per_env, args.command_line)
    for choice in choices:
        print(choice)
    print(f"\n{results}")
    again = ["nsbench", "run"]
    for folder in (*catalog.folders, results.folder / "conf"):
        again += ["--config-dir", str(folder)]
    log.info("results, plots and report.html are in %s", results.folder)
    log.info("to run these settings: %s", shlex.join([*again, f"experiment={TUNED_EXPERIMENT}"]))
    return 0
