"""nsbench tune"""

import argparse
import logging
import shlex

from nsbench._cli.arguments import add_overrides, read_overrides

log = logging.getLogger("nsbench")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument(
        "--per-env", action="store_true", help="a setting for each environment, not one for all"
    )
    parser.epilog = "example:\n  nsbench tune env=abrupt,smooth policy=sw_ucb policy.window=10,30,100,300"


def execute(args: argparse.Namespace) -> int:
    from nsbench._commands.tune import EXPERIMENT, tune

    overrides, catalog = read_overrides(args)
    results, choices = tune(overrides, catalog, args.per_env, args.command_line)
    for choice in choices:
        print(f"chosen for {', '.join(choice.envs)}: {choice.variant.label}")
    print(f"\n{results}")
    folders = [
        word
        for folder in (*catalog.folders, results.folder / "conf")
        for word in ("--config-dir", str(folder))
    ]
    log.info("results, plots and report.html are in %s", results.folder)
    log.info(
        "to run these settings: %s", shlex.join(["nsbench", "run", *folders, f"experiment={EXPERIMENT}"])
    )
    return 0
