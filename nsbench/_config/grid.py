"""Builds a grid, and finds everything that is wrong with it, before any work starts."""

import contextlib
import copy
import dataclasses
import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from nsbench._common.errors import UsageError, describe, unknown
from nsbench._common.params import checked
from nsbench._compiler.state import can_compile
from nsbench._config.build.compatibility import IgnoresAbsentArms, require_patience, say_left_out
from nsbench._config.build.prior_knowledge import told_and_values
from nsbench._config.catalog import GRID_GROUPS, GROUPS, Catalog
from nsbench._config.compose.config_files import compose_options
from nsbench._config.compose.entries import (
    MAX_CELLS,
    Variant,
    entries,
    require_taken,
    variants,
    without_ranges,
)
from nsbench._config.compose.experiment_file import ExperimentFile, read_experiment
from nsbench._config.dotted_keys import Tree
from nsbench._config.parse.interpolation import is_named_in, resolved
from nsbench._config.parse.options import DEFAULTS, Options, Runs, as_written, resolve_options
from nsbench._config.parse.overrides import Sweep
from nsbench._engine.cost import step_cost
from nsbench._engine.job import Job, build_env
from nsbench._engine.oracle import Oracle
from nsbench._engine.wrappers import honours_absent_arms
from nsbench._usercode.code import adopt_imports
from nsbench._usercode.exits import exits_raise
from nsbench._usercode.global_generators import GlobalGenerators
from nsbench._usercode.recipe import Recipe, digest_of
from nsbench._usercode.sources import package_digest
from nsbench.envs.base import Environment

MAX_RUNS = 10_000_000
T = TypeVar("T")
Prepare = Callable[[Variant], Variant]


@dataclass(frozen=True)
class Cell:
    env_variant: Variant
    policy_variant: Variant
    job: Job
    seeds: Sequence[int]
    env: Environment
    told: str  # What the policy knows that others do not.
    compiles: bool  # Whether its policy does.
    step_cost: float  # Rough nanoseconds a round, by which work is cut up and progress is weighed.
    _remake: Callable[[Variant], "Cell"]

    @property
    def env_label(self) -> str:
        return self.env_variant.label

    @property
    def policy_label(self) -> str:
        return self.policy_variant.label

    @property
    def env_warnings(self) -> list[str]:
        """The papers' datasets are benchmarks, and nobody's own problem."""
        recipe = self.job.env
        return (
            []
            if recipe.name != "pools" and str(recipe.params.get("path")).startswith("bundled:")
            else _doubts_of(self.env)
        )

    def with_policy(self, variant: Variant) -> "Cell":
        """The same environment and seeds under other settings, with no new composition."""
        while True:
            with exits_raise(), contextlib.suppress(_MoreCode):
                return dataclasses.replace(self._remake(variant), seeds=self.seeds)

    @functools.cached_property
    def key(self) -> str:
        """Covers everything that a run's result depends on, except the seed."""
        job = self.job
        code = [job.env.code_digest, job.policy.code_digest, package_digest("nsbench._engine.simulate")]
        stored = [job.curve_points, job.trace, job.compiled]
        return digest_of([job.env.settings, job.policy.settings, code, stored, _library_versions()])[:24]


@dataclass(frozen=True)
class Grid:
    cells: list[Cell]
    options: Options
    experiment: str | None = None
    note: str = ""  # The experiment's word on where its settings come from.
    is_built_in: bool = False  # Whether that experiment is one of nsbench's own.
    request: str | None = None  # A digest of what was asked for, where a search found the cells.

    def with_options(self, **changes: Any) -> "Grid":
        return dataclasses.replace(self, options=dataclasses.replace(self.options, **changes))


@exits_raise()
def build_grid(overrides: dict[str, Any], catalog: Catalog, prepare: Prepare = without_ranges) -> Grid:
    """`overrides` maps each key to a value or a Sweep. `prepare` sees each policy before it is built."""
    while True:
        with contextlib.suppress(_MoreCode):
            return _build_grid(overrides, catalog, prepare)


class _MoreCode(Exception):
    """A trial of the user's class imported a module that its digest lacked, and now has."""


def _build_grid(overrides: dict[str, Any], catalog: Catalog, prepare: Prepare) -> Grid:
    saved, overrides = read_experiment(overrides, catalog)
    given_params, given_options = _split(overrides)
    saved_params, saved_options = _split(saved.keys)
    chosen = {group: entries(group, overrides, saved.entries.get(group)) for group in GRID_GROUPS}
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

    if overrides.get("env") is None and "~env" not in overrides:  # Or the user left some out on purpose.
        _check_only(policies, envs)

    cells: dict[tuple[str, str], Cell] = {}
    left_out: list[tuple[str, str]] = []
    for env_variant in envs:
        template = env_variant.template
        about = {"runs": template.config.get("runs", 25)}
        values = resolved("env", template.values(env_variant.settings), written | about, saved.variables)
        recipe = template.recipe(values)
        env = _try(f"env={env_variant.label}", recipe, functools.partial(build_env, recipe))
        seeds = options.seed or range(options.runs or checked("runs", about["runs"], Runs))
        facts = recipe.defaults | values | {"n_arms": env.n_arms, "horizon": env.horizon}
        scope = written | {"runs": len(seeds)}, saved.variables | {"env": facts}
        for policy in policies:
            if policy.only is None or env_variant.names & set(policy.only):
                try:
                    cell = _cell(env_variant, recipe, env, policy, scope, seeds, options)
                except IgnoresAbsentArms:
                    if not any(getattr(overrides.get(group), "is_glob", False) for group in GRID_GROUPS):
                        raise
                    left_out.append((env_variant.label, policy.label))
                    continue
                if cells.setdefault((cell.env_label, cell.policy_label), cell).key != cell.key:
                    raise UsageError(
                        f"two cells are named {cell.policy_label} on {cell.env_label}. Give one a label."
                    )
    if left_out and not cells:
        raise IgnoresAbsentArms(*left_out[0][::-1])
    say_left_out(left_out)
    if not cells:
        raise UsageError("the experiment's policies are only for other environments. Leave env= out.")
    if sum(len(cell.seeds) for cell in cells.values()) > MAX_RUNS:
        raise UsageError(f"the grid has more than {MAX_RUNS:,} runs, the limit. Split it.")
    is_built_in = saved.experiment is not None and catalog.is_built_in("experiment", saved.experiment)
    return Grid(list(cells.values()), options, saved.experiment, saved.note, is_built_in)


def _check_only(policies: list[Variant], envs: list[Variant]) -> None:
    known = {name for env in envs for name in env.names}
    for name in (name for policy in policies for name in policy.only or ()):
        if name not in known:
            raise unknown("environment in 'only',", str(name), known)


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


def _cell(
    env_variant: Variant,
    env_recipe: Recipe,
    env: Environment,
    variant: Variant,
    scope: tuple[Tree, Tree],
    seeds: Sequence[int],
    options: Options,
) -> Cell:
    values = resolved("policy", variant.template.values(variant.settings), *scope)
    told, values = told_and_values(variant, values, env)
    recipe = variant.template.recipe(values)
    is_oracle = recipe.asks_for("oracle")
    if is_oracle and not variant.template.config.get("told"):
        told = "the means and change points"

    context: dict[str, Any] = {"n_arms": env.n_arms, "horizon": env.horizon}
    if is_oracle:  # A trial needs no more than the first rounds.
        context["oracle"] = Oracle(_first_block_of(env), 0)
    policy = _try(f"policy={variant.label}", recipe, lambda: recipe.builder()(**context))
    if not (hasattr(policy, "select") and hasattr(policy, "update")):
        raise UsageError(
            f"policy={variant.label} needs the methods select(t, rng) and update(t, arm, reward)."
        )
    if env.has_absent_arms and not honours_absent_arms(policy):
        raise IgnoresAbsentArms(variant.label, env_variant.label)
    lateness = {key: env_recipe.params.get(key, default) for key, default in env_recipe.for_engine.items()}
    traced = options.trace and hasattr(policy, "trace")
    job = Job(env_recipe, recipe, options.curve_points, traced, options.compiled, **lateness)
    require_patience(variant.label, policy, job, env.horizon)
    compiles = options.compiled and can_compile(policy)
    remake = functools.partial(_cell, env_variant, env_recipe, env, scope=scope, seeds=seeds, options=options)
    cost = step_cost(job, policy, env, compiles)
    return Cell(env_variant, variant, job, seeds, env, told, compiles, cost, remake)


@functools.lru_cache(maxsize=64)
def _doubts_of(env: Environment) -> list[str]:
    return env.doubts()


def _first_block_of(env: Environment) -> Environment:
    short = copy.copy(env)
    short.blocks = lambda rng: iter([next(env.blocks(rng))])  # type: ignore[method-assign]
    return short


def _try(what: str, recipe: Recipe, build: Callable[[], T]) -> T:
    loaded = set() if recipe.built_in else set(sys.modules)
    try:
        with contextlib.nullcontext() if recipe.built_in else GlobalGenerators():
            built = build()
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot set up {what}: {describe(error)}") from None
    if adopt_imports(recipe.parts.values(), loaded):
        raise _MoreCode
    return built


@functools.cache
def _library_versions() -> list[str]:
    """These draw the random numbers and do the arithmetic."""
    from importlib.metadata import version

    return [version(name) for name in ("numpy", "numba", "torch")]
