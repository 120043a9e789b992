"""Says how a folder's results were made."""

import datetime
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from nsbench._common.params import show
from nsbench._common.version import VERSION
from nsbench._config.compose.variants import Variant
from nsbench._config.grid import Cell, Grid
from nsbench._store.results import FORMAT
from nsbench._usercode.recipe import Recipe, digest_of, jsonable
from nsbench.envs.base import Environment

_LIBRARIES = ("numpy", "numba", "torch", "scipy", "pandas", "hydra-core", "joblib")
_TIMES_KEPT = 201


def manifest_of(grid: Grid, command: str) -> dict[str, Any]:
    cells, options = grid.cells, grid.options
    asked = [
        [
            cell.env_label,
            cell.policy_label,
            _as_asked(cell.job.env),
            _as_asked(cell.job.policy),
            _seeds(cell.seeds),
        ]
        for cell in cells
    ]
    return {
        "format": FORMAT,
        "created": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "command": command,
        "experiment": grid.experiment,
        "note": grid.note,
        "versions": {"nsbench": VERSION, "python": platform.python_version()}
        | {n: version(n) for n in _LIBRARIES},
        "platform": platform.platform(),
        # What was asked for, and the code and data that answered.
        "request": grid.request
        or digest_of([sorted(asked, key=lambda cell: cell[:2]), options.curve_points, options.trace]),
        "sources": digest_of(sorted(cell.key for cell in cells)),
        # Whether the same command may ask for more, or for corrected settings or ranges, after an upgrade.
        "follows_version": grid.is_built_in or grid.request is not None or "glob(" in command,
        "envs": {cell.env_label: _environment(cell) for cell in cells},
        "cells": [_cell(cell) for cell in cells],
        "failures": [],
    }


def _environment(cell: Cell) -> dict[str, Any]:
    env, recipe = cell.env, cell.job.env
    return {
        "name": recipe.name,
        **_settings(recipe),
        "path": recipe.params.get("path"),
        "horizon": env.horizon,
        "arm_names": env.arm_names,
        "change_points": env.change_points,
        "warnings": cell.env_warnings,
        "varies_by_seed": env.varies_by_seed,
        "reward_range": list(env.reward_range),
        **({"deterministic": True} if env.is_deterministic else {}),
    } | ({"times": _times(env)} if env.has_clock else {})


def _times(env: Environment) -> list[int]:
    """The clock at evenly spaced rounds from the first to the last, for the dates on a report's axes."""
    times = env.times(np.linspace(0, env.horizon - 1, _TIMES_KEPT).round().astype(np.int64))
    return times.astype(np.int64).tolist() if np.isfinite(times).all() else []


def _cell(cell: Cell) -> dict[str, Any]:
    return {
        "env": cell.env_label,
        "policy": cell.policy_label,
        "name": cell.job.policy.name,
        **_settings(cell.job.policy),
        "parts": {role: code.name for role, code in cell.job.policy.parts.items()},
        "told": cell.told,
        "knows_changes": cell.knowledge.knows_changes,
        "oracle": cell.job.policy.asks_for("oracle"),
        "swept": _swept("env", cell.env_variant, cell.job.env)
        | _swept("policy", cell.policy_variant, cell.job.policy),
        "warnings": list(cell.policy_warnings),
        "key": cell.key,
    }


def _swept(group: str, variant: Variant, recipe: Recipe) -> dict[str, Any]:
    """The values as they were used, after any interpolation."""
    values = {key: recipe.params.get(key, value) for key, value in variant.swept.items()}
    return {f"{group}.{key}": jsonable(value, show) for key, value in values.items()}


def _settings(recipe: Recipe) -> dict[str, Any]:
    return {"settings": recipe.settings | recipe.defaults, "defaulted": list(recipe.defaults)}


def _as_asked(recipe: Recipe) -> list[Any]:
    parts = [(code.origin, code.name) for code in recipe.parts.values()]
    return [parts, jsonable(recipe.params)]


def _seeds(seeds: Sequence[int]) -> str:
    return digest_of(sorted(seeds))
