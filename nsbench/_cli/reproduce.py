"""nsbench reproduce"""

import argparse
import logging

from nsbench._common.errors import UsageError, unknown

_PAPERS = ("uep", "fdsw", "piecewise", "literature", "russac")
_HELP = """papers:
  uep         UEP and 22 baselines on five synthetic environments (25 runs)
  fdsw        FDSW-UCB on MovieLens and the Open Bandit Dataset (60 runs)
  piecewise   Besson's thesis: two piecewise-stationary problems (1000 runs)
  literature  later policies, on the problems for which others have figures (40 to 100 runs)
  russac      four linear policies on the two problems of Russac et al. (100 runs)
  all         the five together

keys:
  runs=N                  seeds 0..N-1; side studies take no more than their own number
  seed='range(100,125)'   named seeds instead
  n_jobs=N                workers (default: all cores)
  out=DIR                 the output folder (default: a new one under outputs/)
  overwrite=true          replace other results in that folder
  cache=false             recompute every run
  cache_dir=DIR           where finished runs are kept (default: outputs/.cache)
  backend=dask address=tcp://HOST:PORT    run on a Dask cluster

The folder gets comparison.csv, claims.csv and report.html. A miss or an unsupported claim is a finding,
and the exit status is still 0."""

log = logging.getLogger("nsbench")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", metavar="uep|fdsw|piecewise|literature|russac|all", help="what to reproduce")
    parser.add_argument("overrides", nargs="*", default=[], metavar="KEY=VALUE", help="the keys below")
    parser.epilog = _HELP


def execute(args: argparse.Namespace) -> int:
    if "=" in args.paper:
        raise UsageError(f"the paper comes first, as in: nsbench reproduce all {args.paper}")
    if args.paper not in (*_PAPERS, "all"):
        raise unknown("paper", args.paper, (*_PAPERS, "all"))

    from nsbench._config.catalog import Catalog
    from nsbench._config.parse.overrides import parse_overrides
    from nsbench._reproduce.grids import checked_options

    catalog = Catalog([])
    options = checked_options(parse_overrides(args.overrides, catalog))

    from nsbench._reproduce.command import reproduce

    papers = _PAPERS if args.paper == "all" else [args.paper]
    findings, out = reproduce(papers, options, catalog, args.command_line)
    print(findings)
    log.info("the report is %s", out.absolute() / "report.html")
    return 0
