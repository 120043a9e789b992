"""Expands `env=` or `policy=`, with an experiment's settings and the swept parameters, into variants."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nsbench._common.errors import UsageError, unknown
from nsbench._common.params import show, takes_list
from nsbench._config.catalog import GROUPS, Catalog
from nsbench._config.compose.config_files import Option
from nsbench._config.compose.template import RESERVED, SEARCH, Template
from nsbench._config.dotted_keys import Tree, without
from nsbench._config.parse.interpolation import partly_resolved, resolved
from nsbench._config.parse.intervals import Interval
from nsbench._config.parse.overrides import DELETED, Sweep

MAX_CELLS = 100_000


@dataclass
class Entry:
    """One item of `env=` or `policy=`, or of those lists in an experiment."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    label: str | None = None
    only: list[str] | None = None  # The environments that a policy's entry is for.
    about: Tree = field(default_factory=dict)  # What a primary config says in place of the entry's own file.
    data: Any = None  # What a command has read for it, in place of a file that it names.


@dataclass
class Variant:
    """An entry with one value for each parameter."""

    stem: str  # The label, before the swept parameters.
    template: Template
    settings: dict[str, Any]
    swept: dict[str, Any]
    only: list[str] | None
    space: dict[str, Interval | Sweep] = field(default_factory=dict)  # What is left for `tune` to set.

    @property
    def names(self) -> set[str]:
        return {self.label, self.stem, self.template.name}

    @property
    def label(self) -> str:
        swept = ",".join(f"{key}={show(value)}" for key, value in self.swept.items())
        return f"{self.stem}[{swept}]" if swept else self.stem


def entries(group: str, overrides: Tree, saved: Any) -> list[Entry]:
    """What the user chose, each with the saved settings if it has any; else the saved list."""
    chosen = _items(overrides.get(group))
    from_files = (
        [] if any(item is DELETED for item in chosen) else [_entry(group, item) for item in _items(saved)]
    )
    found = []
    for entry in (_entry(group, item) for item in chosen if item is not DELETED):
        bare = not entry.settings and not entry.label
        found += [other for other in from_files if bare and other.name == entry.name] or [entry]
    found = found or from_files
    for name in _items(overrides.get(f"~{group}")):
        if not any(name in (entry.name, entry.label) for entry in found):
            raise unknown(f"{GROUPS[group]} to leave out,", str(name), (entry.name for entry in found))
        found = [entry for entry in found if name not in (entry.name, entry.label)]
    if not found:
        example = {"env": "abrupt", "policy": "ucb1"}[group]
        raise UsageError(f"no {GROUPS[group]} given. Add {group}={example} or another from 'nsbench list'.")
    return found


def variants(
    group: str, items: list[Entry], params: Tree, configs: dict[Option, Any], catalog: Catalog, context: Tree
) -> list[Variant]:
    """A parameter goes to the entries that have it. One with several values shows in the labels."""
    deleted = [key for key, value in params.items() if _is_deletion(value)]
    params = {key: value for key, value in params.items() if key not in deleted}
    found: list[Variant] = []
    for entry in items:
        config, beside = configs[group, entry.name] | entry.about, catalog.files[group][entry.name].parent
        if catalog.is_built_in(group, entry.name):
            beside = catalog.primary.parent if catalog.primary else beside
        else:
            config = functools.reduce(without, deleted, config)
        entry = replace(entry, settings=functools.reduce(without, deleted, entry.settings))
        config |= resolved(group, config, {}, context, keys=RESERVED)
        targets = [entry.settings.get("target")]
        if "target" in params and not (config.get("target") or config.get("_target_") or targets[0]):
            targets = _sweep(params["target"], Any).values
        for target in partly_resolved(targets, context):
            template = Template(group, entry.name, {**config, "target": target} if target else config, beside)
            template.given_data = entry.data
            shown = {"target": target} if len(targets) > 1 else {}
            found += _expand(entry, template, params, shown, context)
    return found


def require_taken(group: str, keys: Iterable[str], found: list[Variant], configs: dict[Option, Any]) -> None:
    templates = list({id(variant.template): variant.template for variant in found}.values())
    for key in keys:
        if not any(_takes(template, key, configs) for template in templates):
            names = list(dict.fromkeys(template.name for template in templates))
            known = {
                f"{group}.{name}"
                for template in templates
                for name in template.parameters
                if ("." in name) == ("." in key)
            }
            whose = ", ".join(names[:3]) + ", ..." * (len(names) > 3)
            raise unknown(f"parameter for {whose}:", f"{group}.{key}", known, prefix=f"{group}.")


def without_ranges(policy: Variant) -> Variant:
    for key, interval in policy.space.items():
        raise UsageError(
            f"policy.{key}={interval} is a range to search, with 'nsbench tune ... trials=60'. "
            "For a grid, list the values, as a,b or range(start,stop,step)."
        )
    return policy


def _is_deletion(value: Any) -> bool:
    return isinstance(value, Sweep) and value.values[0] is DELETED


def _takes(template: Template, key: str, configs: dict[Option, Any]) -> bool:
    if key == "target":
        return not configs[template.group, template.name].get("target")
    return template.has(key)


def _expand(entry: Entry, template: Template, params: Tree, shown: Tree, context: Tree) -> Iterator[Variant]:
    given = {
        key: _sweep(value, template.annotation(key)) for key, value in params.items() if template.has(key)
    }
    own = {
        key: value if isinstance(value, Sweep) else Sweep([value]) for key, value in entry.settings.items()
    }
    sweeps = {
        key: partly_resolved(sweep.values, context)
        for key, sweep in {**own, **given}.items()
        if key != "target"
    }
    space = {key: values[0] for key, values in sweeps.items() if isinstance(values[0], Interval)}
    sweeps = {key: values for key, values in sweeps.items() if key not in space}
    if math.prod(map(len, sweeps.values())) > MAX_CELLS:
        raise UsageError(f"the grid has more than {MAX_CELLS:,} cells, the limit. Split it.")
    for values in itertools.product(*sweeps.values()):
        settings = dict(zip(sweeps, values, strict=True))
        swept = {**shown, **{key: value for key, value in settings.items() if len(sweeps[key]) > 1}}
        label = entry.label or template.config.get("label") or entry.name
        yield Variant(str(label), template, settings, swept, entry.only, dict(space))


def _sweep(value: Any, annotation: Any) -> Sweep:
    """From Python, a list sweeps, unless the parameter itself takes a list."""
    if isinstance(value, Sweep):
        return value
    if isinstance(value, np.ndarray) and annotation is not np.ndarray:
        value = value.tolist()
    if isinstance(value, list | range) and not takes_list(annotation):
        if not value:
            raise UsageError("an empty list is an empty sweep. Give at least one value.")
        return Sweep(list(value))
    return Sweep([value])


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
