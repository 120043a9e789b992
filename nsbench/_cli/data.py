"""nsbench data: pools files from MovieLens, the Open Bandit Dataset or anyone's log."""

from __future__ import annotations

import argparse
import logging
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nsbench._cli.log_options import MAX_PERIODS, add_log_options, log_format, whole
from nsbench._common.errors import UsageError

if TYPE_CHECKING:
    from nsbench._data.importing.command import Imported

_ARMS_SHOWN = 10
_CAMPAIGNS = [f"{logger}/{items}" for logger in ("random", "bts") for items in ("all", "men", "women")]

_log = logging.getLogger("nsbench")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True, metavar="log|obd|movielens")
    periods = whole(1, MAX_PERIODS)

    def command(name: str, about: str, path: str, nargs: Any = None) -> argparse.ArgumentParser:
        kind = kinds.add_parser(name, help=about, description=f"Makes {about}.", allow_abbrev=False)
        kind.add_argument("path", metavar="PATH", nargs=nargs, help=path)
        kind.add_argument("--out", required=True, metavar="FILE", help="the pools file to write")
        kind.add_argument("--overwrite", action="store_true", help="replace FILE if it has other content")
        return kind

    formats = "CSV, TSV, JSON lines, gzip, Excel, Parquet or a folder of it"
    add_log_options(command("log", "pools from your own logs", formats, "+"))

    formats = "a campaign's CSV, or the dataset's folder or zip"
    obd = command("obd", "pools from the Open Bandit Dataset", formats)
    obd.add_argument("--campaign", choices=_CAMPAIGNS, help="which to take from a folder or zip (random/all)")
    obd.add_argument(
        "--periods", type=periods, metavar="N", help="equal spans of time, for pools that change"
    )

    movies = command("movielens", "pools of user clusters from MovieLens-1M", "the ml-1m folder or zip", "?")
    movies.add_argument("--clusters", type=whole(2, 1000), default=9, metavar="K", help="arms to make (9)")
    movies.add_argument("--seed", type=whole(0, 2**32 - 1), default=0, help="of the clustering (0)")
    movies.add_argument("--download", action="store_true", help="first fetch the zip to PATH (ml-1m.zip)")
    movies.add_argument("--url", help="a mirror to download from")


def execute(args: argparse.Namespace) -> int:
    from nsbench._common.paths import user_path
    from nsbench._data.importing.pool_warnings import warnings_about
    from nsbench._store.summary import aligned

    out = user_path(args.out)
    imported = _import(args, out)
    pools, ranking = imported.pools, imported.ranking()
    unit = "pulls" if args.kind == "log" and (args.trials or args.wide) else "rows"
    unit = "units" if args.kind == "log" and args.event else unit
    periods = f" in {pools.n_periods:,} periods" if pools.n_periods > 1 else ""
    print(f"Wrote {out}: {pools.count.sum():,} {unit} as {len(pools.arms):,} arms{periods}.")
    for figure in imported.figures:
        print(f"Wrote {figure}.")
    rows = [[arm, f"{pulls:,.0f}", f"{mean:.4g}"] for arm, pulls, mean in ranking[:_ARMS_SHOWN]]
    more = f"\nand {len(ranking) - len(rows):,} more" if len(ranking) > len(rows) else ""
    print(f"\n{aligned([['arm', unit, 'mean'], *rows])}{more}\n")
    path = _override("env.path", str(out))
    print(f"Next: nsbench run env=pools {path} policy=ucb1,thompson,sw_ucb", flush=True)
    for warning in warnings_about(pools):
        _log.warning(warning)
    return 0


def _import(args: argparse.Namespace, out: Path) -> Imported:
    from nsbench._common.paths import user_path
    from nsbench._data.importing.command import import_log, import_movielens, import_obd

    if args.kind == "log":
        return import_log([*map(user_path, args.path)], log_format(args), out, args.overwrite)
    if args.kind == "obd":
        return import_obd(user_path(args.path), args.campaign, args.periods, out, args.overwrite)
    if args.path is None and not args.download:
        raise UsageError("name the ml-1m folder or ml-1m.zip, or add --download.")
    if args.url and not args.download:
        raise UsageError("--url needs --download.")
    source = user_path("ml-1m.zip" if args.path is None else args.path)
    return import_movielens(source, args.download, args.url, args.clusters, args.seed, out, args.overwrite)


def _override(key: str, value: str) -> str:
    """KEY=VALUE, quoted for Hydra and then for the shell where it has to be."""
    return f"{key}={value}" if re.fullmatch(r"[\w./-]+", value, re.ASCII) else shlex.quote(f'{key}="{value}"')
