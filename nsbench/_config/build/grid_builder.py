"""Builds a grid, and finds everything that is wrong with it, before any work starts."""

import logging
from collections.abc import Callable, Iterable
from typing import Any

from nsbench._common.errors import UsageError, unknown
from nsbench._common.labels import TUNED_EXPERIMENT, is_tuned
from nsbench._common.wording import listed
from nsbench._config.build.cells import CellBuilder
from nsbench._config.build.compatibility import CannotPlay, say_left_out
from nsbench._config.build.trial import again_if_code_grows
from nsbench._config.catalog import GRID_GROUPS, GROUPS, Catalog
from nsbench._config.compose.config_files import compose_options
from nsbench._config.compose.entries import entries
from nsbench._config.compose.experiment_file import ExperimentFile, read_experiment
from nsbench._config.compose.variants import MAX_CELLS, Variant, require_taken, variants, without_ranges
from nsbench._config.grid import Cell, Grid
from nsbench._config.parse.interpolation import is_named_in
from nsbench._config.parse.options import DEFAULTS, as_written, resolve_options
from nsbench._config.parse.overrides import Sweep

MAX_RUNS = 10_000_000
Prepare = Callable[[Variant], Variant]
log = logging.getLogger("nsbench")


@again_if_code_grows
def build_grid(overrides: dict[str, Any], catalog: Catalog, prepare: Prepare = without_ranges) -> Grid:
    """`overrides` maps each key to a value or a Sweep. `prepare` sees each policy before it is built."""
    saved, overrides = read_experiment(overrides, catalog)
    given_params, given_options = _split(overrides)
    saved_params, saved_options = _split(saved.keys)
    chosen = {group: entries(group, overrides, saved.entries.get(group), catalog) for group in GRID_GROUPS}
    configs = compose_options(catalog, [(group, entry.name) for group in chosen for entry in chosen[group]])
    _check_variables(
        saved, [overrides, *configs.values(), *(vars(e) for items in chosen.values() for e in items)]
    )
    written = DEFAULTS | as_written(saved_options | given_options)

    found = {}
    for group, items in chosen.items():
        params = saved_params[group] | given_params[group]
        found[group] = variants(group, items, params, configs, catalog, saved.variables)
        optional = saved.for_choice if overrides.get(group) is not None else set()
        required = [key for key in params if key in given_params[group] or f"{group}.{key}" not in optional]
        require_taken(group, required, found[group], configs)
    envs, policies = found["env"], list(map(prepare, found["policy"]))
    only_ones = {
        group: items[0].template.values(items[0].settings)
        for group, items in found.items()
        if len(items) == 1
    }
    options = resolve_options(given_options, saved_options, saved.variables | only_ones)
    if len(envs) * len(policies) > MAX_CELLS:
        raise UsageError(f"the grid has more than {MAX_CELLS:,} cells, the limit. Split it.")

    is_glob = any(getattr(overrides.get(group), "is_glob", False) for group in GRID_GROUPS)
    if overrides.get("policy") is not None:
        _check_tuned_for(policies, envs, may_leave_out=is_glob or saved.experiment == TUNED_EXPERIMENT)
    if overrides.get("env") is None and "~env" not in overrides:  # Or the user left some out on purpose.
        _check_only(policies, envs)

    builders = (CellBuilder(env, options, written, saved.variables) for env in envs)
    cells = _cells(builders, policies, may_leave_out=is_glob)
    is_built_in = saved.experiment is not None and catalog.is_built_in("experiment", saved.experiment)
    return Grid(cells, options, saved.experiment, saved.note, is_built_in)


def _cells(builders: Iterable[CellBuilder], policies: list[Variant], may_leave_out: bool) -> list[Cell]:
    cells: dict[tuple[str, str], Cell] = {}
    left_out: list[tuple[str, CannotPlay]] = []
    for builder in builders:
        for policy in policies:
            if policy.is_for(builder.variant):
                try:
                    cell = builder.cell(policy)
                except CannotPlay as error:
                    if not may_leave_out:
                        raise
                    left_out.append((builder.variant.label, error))
                    continue
                if cells.setdefault((cell.env_label, cell.policy_label), cell).key != cell.key:
                    raise UsageError(
                        f"two cells are named {cell.policy_label} on {cell.env_label}. Give one a label."
                    )
    if left_out and not cells:
        raise left_out[0][1]
    if not cells:
        raise UsageError("the experiment's policies are only for other environments. Leave env= out.")
    if sum(len(cell.seeds) for cell in cells.values()) > MAX_RUNS:
        raise UsageError(f"the grid has more than {MAX_RUNS:,} runs, the limit. Split it.")
    say_left_out(left_out)
    return list(cells.values())


def _check_only(policies: list[Variant], envs: list[Variant]) -> None:
    known = {name for env in envs for name in env.names}
    for name in (name for policy in policies for name in policy.only or ()):
        if name not in known:
            raise unknown("environment in 'only',", str(name), known)


def _check_tuned_for(policies: list[Variant], envs: list[Variant], may_leave_out: bool) -> None:
    """A policy that was tuned for each of some environments has no setting for any other."""
    homes: dict[str, list[str]] = {}
    for policy in policies:
        if policy.only and is_tuned(policy.label):
            homes.setdefault(policy.label, []).extend(policy.only)
    plays = any(policy.is_for(env) for policy in policies for env in envs)
    for label, own in homes.items():
        if others := [env.label for env in envs if env.names.isdisjoint(own)]:
            problem = f"{label} was tuned for {listed(own)}, and has no setting for {listed(others)}."
            if not (may_leave_out and plays):
                fix = f"Use experiment={TUNED_EXPERIMENT} in place of env=, or tune without --per-env."
                raise UsageError(f"{problem} {fix}")
            log.warning("%s It is left out there.", problem)


def _check_variables(saved: ExperimentFile, elsewhere: list[Any]) -> None:
    """A key that nothing interpolates is a misspelt one."""
    swept = [value.values for tree in elsewhere for value in tree.values() if isinstance(value, Sweep)]
    everything = [vars(saved), elsewhere, swept]
    as_written({key: None for key in saved.variables if not is_named_in(key, everything)})


def _split(values: dict[str, Any]) -> tuple[dict[str, dict[str, Any]], dict[str, Any]]:
    """Into each group's parameters, and the options."""
    params: dict[str, dict[str, Any]] = {"env": {}, "policy": {}}
    options = {}
    for key, value in values.items():
        group, _, name = str(key).partition(".")
        if name and group in params:
            params[group][name] = value
        elif str(key).lstrip("~") not in GROUPS:
            options[str(key)] = value
    return params, options
