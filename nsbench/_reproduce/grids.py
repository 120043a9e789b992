"""Checks the keys of `nsbench reproduce`, and builds a grid for each study."""

import dataclasses
from typing import Any, NamedTuple

from nsbench._common.errors import UsageError, unknown
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.grid import Grid
from nsbench._config.parse.options import Options, resolve_options
from nsbench._config.parse.overrides import MAX_SWEEP

KEYS = ("runs", "seed", "n_jobs", "out", "overwrite", "cache", "cache_dir", "backend", "address")


class PaperExperiment(NamedTuple):
    """An experiment of conf/experiment, which also names its folder."""

    experiment: str
    runs: int
    # A side study costs much and decides little, so runs= and seed= may cut it short and never extend it.
    side: bool = False
    curve_points: int | None = None


def checked_options(overrides: dict[str, Any]) -> Options:
    of_run = {"env", "policy", "experiment", *(field.name for field in dataclasses.fields(Options))}
    for key in (key for key in overrides if key not in KEYS):
        if key.partition(".")[0] in of_run:
            raise UsageError(
                f"reproduce keeps the papers' settings, and takes only {', '.join(KEYS)}. "
                f"To set {key}, use 'nsbench run experiment=NAME'."
            )
        raise unknown("key", key, KEYS)
    return resolve_options(overrides, {})


def grid_of(study: PaperExperiment, options: Options, catalog: Catalog) -> Grid:
    overrides: dict[str, Any] = {"experiment": study.experiment}
    if study.curve_points:
        overrides["curve_points"] = study.curve_points
    most = study.runs if study.side else MAX_SWEEP
    if options.seed:
        overrides["seed"] = options.seed[:most]
    else:
        overrides["runs"] = min(options.runs or study.runs, most)
    shared = {key: getattr(options, key) for key in KEYS if key not in ("runs", "seed")}
    return build_grid(overrides, catalog).with_options(**shared)
