"""Expands `env=` or `policy=`, with an experiment's settings and the swept parameters, into variants."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nsbench._config.catalog import GROUPS, Catalog
from nsbench._config.composing import Option
from nsbench._config.overrides import Sweep
from nsbench._config.recipes import Template
from nsbench._errors import UsageError, unknown
from nsbench._params import show, takes_list

MAX_CELLS = 100_000


@dataclass
class Entry:
    """One item of `env=` or `policy=`, or of those lists in an experiment."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    label: str | None = None
    only: list[str] | None = None  # The environments that a policy's entry is for.


@dataclass
class Variant:
    """An entry with one value for each parameter."""

    stem: str  # The label, before the swept parameters.
    template: Template
    settings: dict[str, Any]
    swept: dict[str, Any]
    only: list[str] | None

    @property
    def names(self) -> set[str]:
        return {self.label, self.stem, self.template.name}

    @property
    def label(self) -> str:
        swept = ",".join(f"{key}={show(value)}" for key, value in self.swept.items())
        return f"{self.stem}[{swept}]" if swept else self.stem


def entries(group: str, chosen: Any, saved: Any) -> list[Entry]:
    """What the user chose, each with the experiment's settings if it has any; else the experiment's list."""
    from_experiment = [_entry(group, item) for item in _items(saved)]
    found = []
    for entry in (_entry(group, item) for item in _items(chosen)):
        bare = not entry.settings and not entry.label
        found += [other for other in from_experiment if bare and other.name == entry.name] or [entry]
    if not (found or from_experiment):
        example = {"env": "abrupt", "policy": "ucb1"}[group]
        raise UsageError(f"no {GROUPS[group]} given. Add {group}={example} or another from 'nsbench list'.")
    return found or from_experiment


def variants(
    group: str, items: list[Entry], params: dict[str, Any], configs: dict[Option, Any], catalog: Catalog
) -> list[Variant]:
    """A parameter goes to the entries that have it. One with several values shows in the labels."""
    found: list[Variant] = []
    for entry in items:
        config, beside = configs[group, entry.name], catalog.files[group][entry.name].parent
        given = {**entry.settings, **params}
        targets = [entry.settings.get("target")]
        if "target" in params and not (config.get("target") or config.get("_target_") or targets[0]):
            targets = _sweep(given["target"], Any).values
        for target in targets:
            template = Template(group, entry.name, {**config, "target": target} if target else config, beside)
            shown = {"target": target} if len(targets) > 1 else {}
            found += _expand(entry, template, params, shown)
    for key in params:
        if not any(_takes(variant.template, key, configs) for variant in found):
            names = ", ".join(dict.fromkeys(entry.name for entry in items[:3])) + (", ..." * (len(items) > 3))
            known = {f"{group}.{name}" for variant in found for name in variant.template.parameters}
            raise unknown(f"parameter for {names}:", f"{group}.{key}", known, prefix=f"{group}.")
    return found


def _takes(template: Template, key: str, configs: dict[Option, Any]) -> bool:
    if key == "target":
        return not configs[template.group, template.name].get("target")
    return template.has(key)


def _expand(
    entry: Entry, template: Template, params: dict[str, Any], shown: dict[str, Any]
) -> Iterator[Variant]:
    given = {
        key: _sweep(value, template.annotation(key)) for key, value in params.items() if template.has(key)
    }
    own = {
        key: value if isinstance(value, Sweep) else Sweep([value]) for key, value in entry.settings.items()
    }
    sweeps = {key: sweep.values for key, sweep in {**own, **given}.items() if key != "target"}
    if math.prod(map(len, sweeps.values())) > MAX_CELLS:
        raise UsageError(f"the grid has more than {MAX_CELLS:,} cells, the limit. Split it.")
    for values in itertools.product(*sweeps.values()):
        settings = dict(zip(sweeps, values, strict=True))
        swept = {**shown, **{key: value for key, value in settings.items() if len(sweeps[key]) > 1}}
        label = entry.label or template.config.get("label") or entry.name
        yield Variant(str(label), template, settings, swept, entry.only)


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
    if isinstance(item, dict):
        if len(item) != 1 or not isinstance(settings := next(iter(item.values())) or {}, dict):
            raise UsageError(f"each {GROUPS[group]} is a name, or 'name: {{key: value}}', not {item}.")
        entry, settings = _entry(group, next(iter(item))), dict(settings)
        sweeps, only = settings.pop("sweep", {}), settings.pop("only", None)
        if not isinstance(sweeps, dict) or not all(isinstance(v, list) and v for v in sweeps.values()):
            raise UsageError(f"{entry.name}: 'sweep' maps parameters to lists, such as window: [50, 100].")
        entry.label, entry.only = settings.pop("label", entry.label), only and _items(only)
        entry.settings |= settings | {key: Sweep(values) for key, values in sweeps.items()}
        return entry
    if callable(item):
        return Entry("custom", {"target": item}, getattr(item, "__name__", "custom"))
    if not isinstance(item, str | int | float):
        raise UsageError(
            f"{group} takes names or classes, not a {type(item).__name__} object. Pass its class."
        )
    return Entry(str(item))
