"""What files say of a grid as a whole: the user's primary config, and the experiment."""

import functools
import logging
from dataclasses import dataclass, field
from typing import Any

from nsbench._common.errors import UsageError
from nsbench._common.params import show
from nsbench._config.catalog import BUILT_IN, GRID_GROUPS, Catalog, read_yaml
from nsbench._config.compose.config_files import BLANK, compose_file, config_error, plain_file, quoted
from nsbench._config.compose.entries import Entry
from nsbench._config.compose.template import MISSING, SEARCH
from nsbench._config.dotted_keys import Tree, leaves, with_value
from nsbench._config.parse.interpolation import partly_resolved
from nsbench._config.parse.options import DEFAULTS
from nsbench._config.parse.overrides import DELETED, Sweep, parse_overrides

_ABOUT_AN_ENTRY = ("description", "label", "told", "parts", "runs", SEARCH)
log = logging.getLogger("nsbench")


@dataclass
class ExperimentFile:
    experiment: str | None = None
    note: str = ""
    entries: dict[str, Any] = field(default_factory=dict)
    keys: Tree = field(default_factory=dict)  # Options and dotted parameters, as on the command line.
    # The parameters that were written for one choice of a group. Another choice need not have them.
    for_choice: set[str] = field(default_factory=set)
    variables: Tree = field(default_factory=dict)  # Other keys, which are there to be interpolated.


def read_experiment(overrides: Tree, catalog: Catalog) -> tuple[ExperimentFile, Tree]:
    """Also returns the overrides less those that it has used: the user's own groups and variables."""
    experiment = _single("experiment", overrides.get("experiment"))
    if experiment is None and catalog.primary is None:
        return ExperimentFile(), overrides
    choices = {key: _single(key, value) for key, value in overrides.items() if catalog.is_users_group(key)}
    overrides = {key: value for key, value in overrides.items() if key not in choices}
    config, chosen = _compose(catalog, choices | ({} if experiment is None else {"experiment": experiment}))

    swept = _sweeper_params(config.pop("hydra"), catalog) if "hydra" in config else {}
    listed = config.pop(
        "experiment", None
    )  # An experiment without `# @package _global_` is a node of its own.
    if isinstance(listed, dict):
        config |= partly_resolved(listed, listed)
    config.pop("description", None)
    saved = ExperimentFile(chosen.get("experiment"), str(config.pop("note", "")))
    for group in GRID_GROUPS:
        _take_group(saved, group, config.pop(group, None), chosen.get(group), catalog)
    for key, value in config.items():
        is_key = key in DEFAULTS or str(key).partition(".")[0] in GRID_GROUPS
        (saved.keys if is_key else saved.variables)[str(key)] = value

    rest = {}
    for key, value in (swept | overrides).items():
        if key.partition(".")[0] in saved.variables:
            saved.variables = with_value(saved.variables, key, _single(key, value))
        else:
            rest[key] = value
    return saved, rest


def _compose(catalog: Catalog, choices: Tree) -> tuple[Tree, dict[str, str]]:
    """The config with no environment or policy in it, and the choice that it makes for each group."""
    name = choices.get("experiment", DELETED)
    content = (
        None if catalog.primary or name is DELETED else plain_file(catalog.path("experiment", show(name)))
    )
    if content is not None:
        return {"experiment": content}, {"experiment": show(name)}
    primary = catalog.primary or BUILT_IN / "config.yaml"
    at_fault = (
        primary
        if choices.get("experiment") in (None, DELETED)
        else catalog.path("experiment", show(choices["experiment"]))
    )
    declared = _declared_groups(read_yaml(primary))
    words = [_override(group, name, group in declared) for group, name in choices.items()]
    words += [f"{group}={BLANK}" for group in GRID_GROUPS if declared.get(group) == MISSING]
    try:
        full = compose_file(catalog, primary, list(filter(None, words)))
        chosen = {
            group: name
            for group, name in full["hydra"]["runtime"]["choices"].items()
            if name not in (None, BLANK)
        }
        groups = [group for group in GRID_GROUPS if group in chosen]
        blanks = [f"{group}={BLANK}" for group in groups]
        own = compose_file(catalog, primary, [*filter(None, words), *blanks]) if groups else full
    except Exception as error:
        raise config_error(at_fault, error) from None
    for group in groups:  # With _self_ first in the defaults, the group's values win.
        if isinstance(own.get(group), dict):
            final = dict(leaves(full[group]))
            own[group] = {key: value for key, value in leaves(own[group]) if final.get(key, value) == value}
    return own, chosen


def _declared_groups(primary: Tree) -> Tree:
    items = [item for item in primary.get("defaults") or () if isinstance(item, dict)]
    return {str(key).split()[-1].lstrip("/"): name for item in items for key, name in item.items()}


def _override(group: str, name: Any, is_declared: bool) -> str:
    if name is DELETED:
        return f"~{group}" * is_declared
    return f"{'' if is_declared else '+'}{group}={quoted(show(name))}"


def _take_group(saved: ExperimentFile, group: str, node: Any, choice: str | None, catalog: Catalog) -> None:
    """`node` is a list of entries, or as in Hydra, the settings of the one that `defaults` chose."""
    is_entry = isinstance(node, dict) and len(node) == 1 and next(iter(node)) in catalog.files[group]
    if not isinstance(node, dict) or is_entry:
        saved.entries[group] = choice if node is None else node
        return
    settings = dict(leaves(node))
    is_about = {key: key.partition(".")[0] in _ABOUT_AN_ENTRY for key in settings}
    about: Tree = {}
    for key in filter(is_about.get, is_about):
        about = with_value(about, key, settings.pop(key))
    if "_target_" in settings:
        settings["target"] = settings.pop("_target_")
    if (target := settings.get("target")) and choice in (None, "custom"):
        settings = functools.reduce(lambda tree, item: with_value(tree, *item), settings.items(), {})
        name = str(target).replace(":", ".").rpartition(".")[2]
        saved.entries[group] = Entry("custom", settings, about.pop("label", name), about=about)
        return
    saved.entries[group] = choice and Entry(choice, {}, about.pop("label", None), about=about)
    saved.keys |= {f"{group}.{key}": value for key, value in settings.items()}
    saved.for_choice |= {f"{group}.{key}" for key in settings if choice}


def _sweeper_params(hydra: Tree, catalog: Catalog) -> Tree:
    """The one part of Hydra's own node that bears on results."""
    written = catalog.primary and read_yaml(catalog.primary).get("hydra")
    ignored = [key for key, _ in leaves(written or {}) if not key.startswith(("sweeper.params", "mode"))]
    if ignored:
        log.warning("nsbench has its own runner, and ignores hydra.%s. See 'nsbench run --help'.", ignored[0])
    params = hydra["sweeper"].get("params") or {}
    return parse_overrides([f"{key}={show(value)}" for key, value in leaves(params)], catalog)


def _single(key: str, value: Any) -> Any:
    if not isinstance(value, Sweep):
        return value
    if len(value.values) > 1:
        raise UsageError(f"{key} takes one value. Run each, then give all their folders to 'nsbench report'.")
    return value.values[0]
