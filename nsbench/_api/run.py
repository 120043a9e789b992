"""`nsbench run` and `nsbench tune` from Python."""

import contextlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from nsbench._api.results import Results
from nsbench._common.errors import RunError
from nsbench._common.params import checked
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.parse.overrides import parse_overrides
from nsbench._runner.execute import execute
from nsbench._usercode.importer import withdraw

_RANGES = ("interval(", "tag(")
log = logging.getLogger("nsbench")


def run(
    env: Any = None,
    policy: Any = None,
    *,
    params: dict[str, Any] | None = None,
    config_dir: str | Path | Sequence[str | Path] = (),
    **options: Any,
) -> Results:
    """Runs every policy on every environment, writes an output folder, and returns its results.

    `env` and `policy` are each a name, a class, `{name or class: {parameter: value}}`, or a list of those.
    `params` holds dotted keys, such as `{"policy.window": [50, 100]}`; a list sweeps.
    `options` are the other keys of the command line: `experiment`, `runs`, `seed`, `n_jobs`, `out`, ...

    Raises UsageError for bad input, before any work. Raises RunError if a run fails; the others are
    in its `results`.
    """
    given = _given(env, policy, params, options)
    with _from_python():
        catalog = Catalog(config_dir)
        return Results(execute(build_grid(_parsed(given, catalog), catalog), _command("run", given)).folder)


def tune(
    env: Any = None,
    policy: Any = None,
    *,
    params: dict[str, Any] | None = None,
    config_dir: str | Path | Sequence[str | Path] = (),
    trials: int | None = None,
    per_env: bool = False,
    **options: Any,
) -> Results:
    """Picks each policy's setting on tuning seeds, writes an output folder, and returns the reported runs.

    It takes the arguments of `run`. With `trials`, it searches that many settings in each policy's ranges.
    A range in `params` is written as on the command line: `{"policy.rate": "tag(log,interval(0.01,1))"}`.
    With lists alone, it tries every combination. `per_env` picks a setting for each environment.
    """
    from nsbench._tune.command import tune as tune_policies

    given = _given(env, policy, params, {"trials": trials, **options})
    command = _command("tune", given | {"per_env": True} if checked("per_env", per_env, bool) else given)
    with _from_python():
        catalog = Catalog(config_dir)
        overrides = _parsed(given, catalog)
        ranges = [
            f"{key}={text}"
            for key, text in given.items()
            if isinstance(text, str) and text.startswith(_RANGES)
        ]
        results, choices = tune_policies(
            overrides | parse_overrides(ranges, catalog), catalog, per_env, command
        )
    for choice in choices:
        log.info("%s", choice)
    return Results(results.folder)


def _given(env: Any, policy: Any, params: dict[str, Any] | None, options: dict[str, Any]) -> dict[str, Any]:
    keys = {"env": env, "policy": policy, **(params or {}), **options}
    return {key: value for key, value in keys.items() if value is not None or "." in key}


def _command(function: str, given: dict[str, Any]) -> str:
    return f"nsbench.{function}({', '.join(f'{key}={value!r:.200}' for key, value in given.items())})"


def _parsed(given: dict[str, Any], catalog: Catalog) -> dict[str, Any]:
    overrides = dict(given)
    for key in ("env", "policy", "seed"):
        value = overrides.get(key)
        if isinstance(value, str):  # As on the command line: "a,b", "glob(*)", "range(5)".
            overrides |= parse_overrides([f"{key}={value}"], catalog)
        elif key == "seed" and isinstance(value, Iterable):
            overrides[key] = list(value)
    return overrides


@contextlib.contextmanager
def _from_python() -> Iterator[None]:
    try:
        yield
    except RunError as error:
        error.results = error.results and Results(error.results.folder)
        raise
    finally:
        withdraw()
