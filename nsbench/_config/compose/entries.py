"""Finds the entries that `env=` or `policy=` choose, among the configs and in an experiment."""

from dataclasses import dataclass, field
from typing import Any

from hydra.core.override_parser.types import Glob

from nsbench._common.errors import UsageError, unknown
from nsbench._common.labels import TUNED_EXPERIMENT, TUNED_SUFFIX, is_tuned
from nsbench._config.catalog import GROUPS, Catalog, read_yaml
from nsbench._config.compose.template import SEARCH
from nsbench._config.dotted_keys import Tree
from nsbench._config.parse.overrides import DELETED, Sweep


@dataclass
class Entry:
    """One item of `env=` or `policy=`, or of those lists in an experiment."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    label: str | None = None
    only: list[str] | None = None  # The environments that a policy's entry is for.
    about: Tree = field(default_factory=dict)  # What a primary config says in place of the entry's own file.
    data: Any = None  # What a command has read for it, in place of a file that it names.


def entries(group: str, overrides: Tree, saved: Any, catalog: Catalog) -> list[Entry]:
    """What the user chose, each with the saved settings if it has any; else the saved list."""
    chosen = _items(overrides.get(group))
    is_cleared = any(item is DELETED for item in chosen)
    listed = [] if is_cleared else [_entry(group, item) for item in _items(saved)]
    wanted = [_entry(group, item) for item in chosen if item is not DELETED]
    glob = getattr(overrides.get(group), "pattern", None) if group == "policy" else None
    labelled = _by_label(listed)
    if group == "policy" and (glob or any(is_tuned(entry.name) for entry in wanted)):
        labelled = _by_label(_tuned_policies(catalog)) | labelled
    if glob:
        wanted = list(map(Entry, _with_tuned_labels(glob, chosen, labelled)))
    found = []
    for entry in wanted:
        if entry.settings or entry.label:
            found.append(entry)
        elif named := [other for other in listed if other.name == entry.name]:
            found += named
        else:
            found += [entry] if entry.name in catalog.files[group] else labelled.get(entry.name, [entry])
    found = _less(group, found or listed, overrides.get(f"~{group}"))
    if not found:
        example = {"env": "abrupt", "policy": "ucb1"}[group]
        raise UsageError(f"no {GROUPS[group]} given. Add {group}={example} or another from 'nsbench list'.")
    return found


def _by_label(listed: list[Entry]) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for entry in listed:
        if entry.label:
            found.setdefault(str(entry.label), []).append(entry)
    return found


def _tuned_policies(catalog: Catalog) -> list[Entry]:
    """With --per-env, `tune` gives them no files, and only its experiment has them."""
    path = catalog.files["experiment"].get(TUNED_EXPERIMENT)
    listed = read_yaml(path).get("policy") if path else None
    found = (_entry("policy", item) for item in (listed if isinstance(listed, list) else ()))
    return [entry for entry in found if is_tuned(str(entry.label))]


def _with_tuned_labels(glob: Glob, names: list[str], labelled: dict[str, list[Entry]]) -> list[str]:
    """`names` are the configs that it matched. A glob for the tuned policies does not mean UCB1-Tuned."""
    is_excluded = Glob(include=glob.exclude, exclude=[]).filter
    tuned = [label for label in glob.filter(list(labelled)) if is_tuned(label)]
    labels = [label for label in tuned if not is_excluded([labelled[label][0].name])]
    found = list(dict.fromkeys([*names, *labels]))
    if labels and all(pattern.endswith(TUNED_SUFFIX) for pattern in glob.include):
        return list(filter(is_tuned, found))
    if not found:
        raise UsageError(f"policy=glob({','.join(glob.include)}) is an empty sweep. See 'nsbench list'.")
    return found


def _less(group: str, found: list[Entry], unwanted: Any) -> list[Entry]:
    names = _items(unwanted)
    if glob := getattr(unwanted, "pattern", None):
        tuned = (str(entry.label) for entry in found if is_tuned(str(entry.label)))
        names = glob.filter([*(entry.name for entry in found), *tuned]) or glob.include
    for name in names:
        if not any(name in (entry.name, entry.label) for entry in found):
            raise unknown(f"{GROUPS[group]} to leave out,", str(name), (entry.name for entry in found))
    return [entry for entry in found if entry.name not in names and entry.label not in names]


def _items(value: Any) -> list[Any]:
    if isinstance(value, Sweep):
        return [item for choice in value.values for item in _items(choice)]
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, str):
        return [name.strip() for name in value.split(",")]
    return [] if value is None else [value]


def _entry(group: str, item: Any) -> Entry:
    """From a name, a class, or {name or class: settings}."""
    if isinstance(item, Entry):
        return item
    if isinstance(item, dict):
        if len(item) != 1 or not isinstance(settings := next(iter(item.values())) or {}, dict):
            raise UsageError(f"each {GROUPS[group]} is a name, or 'name: {{key: value}}', not {item}.")
        entry, settings = _entry(group, next(iter(item))), dict(settings)
        sweeps, only = settings.pop("sweep", {}), settings.pop("only", None)
        if not isinstance(sweeps, dict) or not all(isinstance(v, list) and v for v in sweeps.values()):
            raise UsageError(f"{entry.name}: 'sweep' maps parameters to lists, such as window: [50, 100].")
        entry.label, entry.only = settings.pop("label", entry.label), only and _items(only)
        if "_target_" in settings:
            settings["target"] = settings.pop("_target_")
        if "target" in settings:  # With a target of its own, an entry stands for a whole file.
            entry.about = {key: settings.pop(key) for key in ("parts", "told") if key in settings}
        if SEARCH in settings:
            entry.about[SEARCH] = settings.pop(SEARCH)
        entry.settings |= settings | {key: Sweep(values) for key, values in sweeps.items()}
        return entry
    if callable(item):
        return Entry("custom", {"target": item}, getattr(item, "__name__", "custom"))
    if not isinstance(item, str | int | float):
        raise UsageError(
            f"{group} takes names or classes, not a {type(item).__name__} object. Pass its class."
        )
    return Entry(str(item))
