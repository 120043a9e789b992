"""`nsbench run` from Python."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.parse.overrides import parse_overrides
from nsbench._runner.execute import execute
from nsbench._store.results import Results
from nsbench._usercode.importer import withdraw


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
    catalog = Catalog([config_dir] if isinstance(config_dir, str | Path) else config_dir)
    overrides = {"env": env, "policy": policy, **(params or {}), **options}
    overrides = {key: value for key, value in overrides.items() if value is not None or "." in key}
    command = f"nsbench.run({', '.join(f'{key}={value!r:.200}' for key, value in overrides.items())})"
    for key in ("env", "policy", "seed"):
        value = overrides.get(key)
        if isinstance(value, str):  # As on the command line: "a,b", "glob(*)", "range(5)".
            overrides |= parse_overrides([f"{key}={value}"], catalog)
        elif key == "seed" and isinstance(value, Iterable):
            overrides[key] = list(value)
    try:
        return execute(build_grid(overrides, catalog), command)
    finally:
        withdraw()


def load(folder: str | Path) -> Results:
    """The results in an output folder."""
    return Results(folder)
