"""The keys of a run that are neither environments nor policies. conf/config.yaml has their defaults."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from nsbench._common.errors import UsageError, unknown
from nsbench._common.params import checked
from nsbench._common.types import Range
from nsbench._config.catalog import BUILT_IN, GROUPS, read_yaml
from nsbench._config.dotted_keys import Tree
from nsbench._config.parse.interpolation import resolved
from nsbench._config.parse.overrides import DELETED, MAX_SWEEP, Sweep

Runs = Annotated[int, Range(1, MAX_SWEEP)]
Workers = Annotated[int, Range(1, 1024)]
Seed = Annotated[int, Range(0, 2**63 - 1)]


@dataclass(frozen=True)
class Options:
    runs: Runs | None
    seed: list[Seed] | None
    n_jobs: Workers | None
    out: str | None
    overwrite: bool
    cache: bool
    cache_dir: str | None
    curve_points: Annotated[int, Range(1, 1000)]
    trace: bool
    compiled: bool
    backend: Literal["local", "dask"]
    address: str | None


_ANNOTATIONS = {field.name: field.type for field in dataclasses.fields(Options)}


DEFAULTS = {key: value for key, value in read_yaml(BUILT_IN / "config.yaml").items() if key in _ANNOTATIONS}


def resolve_options(given: Tree, saved: Tree, context: Tree | None = None) -> Options:
    """`given` by the user, over those `saved` in files, over the defaults. They may interpolate `context`."""
    saved = {key: value for key, value in saved.items() if key not in given}
    both = resolved("options", as_written(saved | given), DEFAULTS, context or {})
    given, saved = ({key: _option(key, both[key]) for key in keys} for keys in (given, saved))
    if given.get("runs") is not None and given.get("seed") is not None:
        raise UsageError("give runs= or seed=, not both. runs=N is short for seed='range(0,N)'.")
    if given.get("runs") is not None:
        saved.pop("seed", None)
    options = Options(**DEFAULTS | saved | given)
    if (options.backend == "dask") != (options.address is not None):
        raise UsageError("backend=dask and address=tcp://HOST:PORT go together. Give both, or neither.")
    return options


def as_written(values: Tree) -> Tree:
    """Options as plain values, unchecked but for their names."""
    return {key: _unswept(key, value) for key, value in values.items()}


def _unswept(key: str, value: Any) -> Any:
    if key == "trials":
        raise UsageError("trials= belongs on the command line of 'nsbench tune'.")
    if key not in _ANNOTATIONS:
        raise unknown("key", key, [*_ANNOTATIONS, *GROUPS], "Parameters are written env.NAME or policy.NAME.")
    if isinstance(value, Sweep):
        if len(value.values) > 1 and key != "seed":
            raise UsageError(f"{key} takes one value; only env, policy, their parameters and seed sweep.")
        value = value.values if len(value.values) > 1 else value.values[0]
    return DEFAULTS[key] if value is DELETED else list(value) if isinstance(value, range) else value


def _option(key: str, value: Any) -> Any:
    if value is None or key not in ("seed", "runs", "n_jobs"):
        return checked(key, str(value) if isinstance(value, Path) else value, _ANNOTATIONS[key])
    if key == "seed":
        seeds = list(value) if isinstance(value, list | tuple | range) else [value]
        if not seeds:
            raise UsageError("seed is an empty sweep. Give at least one seed.")
        return list(dict.fromkeys(checked(key, seed, Seed) for seed in seeds))
    if key == "n_jobs":  # joblib's -1 means all cores too.
        return None if value == -1 else checked(key, value, Workers)
    return checked(key, value, Runs)
