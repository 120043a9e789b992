"""nsbench run"""

import argparse
import dataclasses
import logging
from typing import TYPE_CHECKING, Any

from nsbench._cli.arguments import add_overrides, read_overrides
from nsbench._common.errors import RunError

if TYPE_CHECKING:
    from nsbench._config.grid import Grid
    from nsbench._usercode.recipe import Recipe

_KEYS = """keys:
  env=NAME, policy=NAME   from 'nsbench list'; a,b and 'glob(*)' sweep
  env.horizon=5000        a parameter; it goes to each environment or policy that has it,
  policy.window=50,100      and can be swept
  '~policy.window'        delete what your files or the experiment set
  experiment=NAME         a saved grid with its settings
  runs=N                  seeds 0..N-1 (default: the environment's own number)
  seed=7                  named seeds instead, also seed='range(100,125)'
  n_jobs=N                workers (default: all cores)
  out=DIR                 the output folder (default: a new one under outputs/)
  overwrite=true          replace other results in that folder
  cache=false             recompute every run
  cache_dir=DIR           where finished runs are kept (default: outputs/.cache)
  curve_points=N          rounds at which curves are stored (default and most: 1000)
  trace=true              also store what policies such as uep based each choice on
  compiled=false          run policies as plain Python, for debugging
  backend=dask address=tcp://HOST:PORT    run on a Dask cluster"""

log = logging.getLogger("nsbench")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--cfg", "-c", action="store_true", help="print the composed config, and run nothing")
    parser.add_argument("--resolve", action="store_true", help="accepted: --cfg always resolves")
    parser.epilog = _KEYS


def execute(args: argparse.Namespace) -> int:
    from nsbench._config.build.grid_builder import build_grid

    if args.cfg:  # Hydra's own spelling is `--cfg job`.
        args.overrides = [word for word in args.overrides if word not in ("job", "all")]
    grid = build_grid(*read_overrides(args))
    if args.cfg:
        print(_composed(grid), end="")
        return 0

    from nsbench._runner.execute import execute as execute_grid

    try:
        results = execute_grid(grid, args.command_line)
    except RunError as error:
        if error.results:
            print(error.results)
        raise
    print(results)
    log.info("results are in %s", results.folder)
    return 0


def _composed(grid: "Grid") -> str:
    import yaml

    from nsbench._usercode.recipe import jsonable

    policies: dict[str, dict[str, Any]] = {}
    for cell in grid.cells:
        policies.setdefault(cell.policy_label, {})[cell.env_label] = _every_setting(cell.job.policy)
    config = {
        "experiment": grid.experiment,
        "env": {
            cell.env_label: _every_setting(cell.job.env) | {"runs": len(cell.seeds)} for cell in grid.cells
        },
        "policy": {label: _shared_or_each(by_env) for label, by_env in policies.items()},
        **dataclasses.asdict(grid.options),
    }
    return yaml.safe_dump(jsonable(config), sort_keys=False, allow_unicode=True)


def _every_setting(recipe: "Recipe") -> dict[str, Any]:
    return recipe.params | recipe.defaults


def _shared_or_each(by_env: dict[str, Any]) -> dict[str, Any]:
    first = next(iter(by_env.values()))
    return (
        first
        if all(params == first for params in by_env.values())
        else {f"on {e}": p for e, p in by_env.items()}
    )
