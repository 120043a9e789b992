"""The keys of a run that are neither environments nor policies. conf/config.yaml has their defaults."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from nsbench._config.catalog import BUILT_IN, GROUPS, read_yaml
from nsbench._config.overrides import MAX_SWEEP, Sweep
from nsbench._errors import UsageError, unknown
from nsbench._params import checked
from nsbench._types import Range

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


def resolve_options(given: dict[str, Any], saved: dict[str, Any]) -> Options:
    """`given` by the user, over those `saved` in an experiment, over the defaults."""
    given, saved = _unswept(given), _unswept(saved)
    if given.get("runs") is not None and given.get("seed") is not None:
        raise UsageError("give runs= or seed=, not both. runs=N is short for seed='range(0,N)'.")
    if given.get("runs") is not None:
        saved.pop("seed", None)
    values = {**read_yaml(BUILT_IN / "config.yaml"), **saved, **given}
    options = Options(**{key: values[key] for key in _ANNOTATIONS})
    if (options.backend == "dask") != (options.address is not None):
        raise UsageError("backend=dask and address=tcp://HOST:PORT go together. Give both, or neither.")
    return options


def _unswept(values: dict[str, Any]) -> dict[str, Any]:
    return {key: _option(key, value) for key, value in values.items()}


def _option(key: str, value: Any) -> Any:
    if key not in _ANNOTATIONS:
        raise unknown("key", key, [*_ANNOTATIONS, *GROUPS], "Parameters are written env.NAME or policy.NAME.")
    if isinstance(value, Sweep):
        if len(value.values) > 1 and key != "seed":
            raise UsageError(f"{key} takes one value; only env, policy, their parameters and seed sweep.")
        value = value.values if len(value.values) > 1 else value.values[0]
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
