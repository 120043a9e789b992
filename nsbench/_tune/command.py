"""Reads what `tune` is asked for, and hands it to a grid search or to a sampled one."""

import copy
from pathlib import Path
from typing import Annotated, Any

from nsbench._common.errors import UsageError
from nsbench._common.files import require_writable
from nsbench._common.params import checked
from nsbench._common.paths import OUTPUTS, user_path
from nsbench._common.types import Range
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.compose.variants import without_ranges
from nsbench._config.grid import Grid
from nsbench._config.parse.intervals import Interval
from nsbench._config.parse.overrides import Sweep
from nsbench._store.folder import new_folder
from nsbench._store.results import Results
from nsbench._tune.choices import Choice, TuneRequest
from nsbench._tune.grid_search import tune_by_grid
from nsbench._tune.search import tune_by_search
from nsbench._tune.spaces import no_space, with_space

USUAL_TRIALS = 60
Trials = Annotated[int, Range(1, 10_000)]


def tune(
    overrides: dict[str, Any], catalog: Catalog, per_env: bool, command: str
) -> tuple[Results, list[Choice]]:
    if "per_env" in overrides:
        raise UsageError("per_env is a flag. Write --per-env.")
    trials = _trials(overrides)
    keys: dict[str, Any] = {key: value for key, value in overrides.items() if key != "trials"}
    grid = build_grid(keys, catalog, with_space if trials else without_ranges)
    policies = [cell.policy_variant for cell in grid.cells]
    if not any(policy.swept or policy.space for policy in policies):
        raise UsageError(
            no_space(policies[0])
            if trials
            else f"there is nothing to tune. Add trials={USUAL_TRIALS} to search each policy's own ranges, "
            "or sweep a parameter, as in policy.window=10,30,100."
        )
    catalog = copy.copy(catalog)
    catalog.primary = None  # Its settings are in the grid's entries now, and must not override the choices.
    request = TuneRequest(grid, catalog, _destination(grid), per_env, command)
    return tune_by_search(request, trials) if trials else tune_by_grid(request)


def _trials(overrides: dict[str, Any]) -> int | None:
    """None for a grid."""
    if "trials" in overrides:
        values = getattr(overrides["trials"], "values", [overrides["trials"]])
        return checked("trials", values if len(values) > 1 else values[0], Trials)
    sweeps = (value for value in overrides.values() if isinstance(value, Sweep))
    has_range = any(isinstance(value, Interval) for sweep in sweeps for value in sweep.values[:1])
    return USUAL_TRIALS if has_range else None


def _destination(grid: Grid) -> Path:
    if grid.options.out is None:
        require_writable("out", OUTPUTS)
        return new_folder(OUTPUTS)
    return user_path(grid.options.out)
