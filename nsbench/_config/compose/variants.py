"""Expands entries, with their configs and the swept parameters, into variants."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nsbench._common.errors import UsageError, unknown
from nsbench._common.labels import split_label
from nsbench._common.params import show, takes_list
from nsbench._config.catalog import Catalog
from nsbench._config.compose.config_files import Option
from nsbench._config.compose.entries import Entry
from nsbench._config.compose.template import RESERVED, Template
from nsbench._config.dotted_keys import Tree, without
from nsbench._config.parse.interpolation import partly_resolved, resolved
from nsbench._config.parse.intervals import Interval
from nsbench._config.parse.overrides import DELETED, Sweep

MAX_CELLS = 100_000
DELETION = "~"  # Before a key in a config or an entry, as on the command line.


@dataclass
class Variant:
    """An entry with one value for each parameter."""

    stem: str  # The label, before the swept parameters.
    template: Template
    settings: dict[str, Any]
    swept: dict[str, Any]
    only: list[str] | None
    space: dict[str, Interval | Sweep] = field(default_factory=dict)  # What is left for `tune` to set.
    deleted: list[str] = field(default_factory=list)  # The keys of its file that `~key` took away.

    @property
    def names(self) -> set[str]:
        return {self.label, self.stem, self.template.name}

    @property
    def label(self) -> str:
        swept = ",".join(f"{key}={show(value)}" for key, value in self.swept.items())
        return f"{self.stem}[{swept}]" if swept else self.stem

    def is_for(self, env: "Variant") -> bool:
        return self.only is None or not env.names.isdisjoint(self.only)


def variants(
    group: str, items: list[Entry], params: Tree, configs: dict[Option, Any], catalog: Catalog, context: Tree
) -> list[Variant]:
    """A parameter goes to the entries that have it. One with several values shows in the labels."""
    deleted = [key for key, value in params.items() if _is_deletion(value)]
    params = {key: value for key, value in params.items() if key not in deleted}
    found: list[Variant] = []
    for entry in items:
        config, beside = configs[group, entry.name] | entry.about, catalog.files[group][entry.name].parent
        marked = [key for key in (*config, *entry.settings) if str(key).startswith(DELETION)]
        config = functools.reduce(without, marked, config)
        entry = replace(entry, settings=functools.reduce(without, [*marked, *deleted], entry.settings))
        lost = []
        if catalog.is_built_in(group, entry.name):
            beside = catalog.primary.parent if catalog.primary else beside
        else:
            unwanted = [*deleted, *(key.removeprefix(DELETION) for key in marked)]
            lost = [key for key in dict.fromkeys(unwanted) if without(config, key) != config]
            config = functools.reduce(without, lost, config)
        config |= resolved(group, config, {}, context, keys=RESERVED)
        targets = [entry.settings.get("target")]
        if "target" in params and not (config.get("target") or config.get("_target_") or targets[0]):
            targets = _sweep(params["target"], Any).values
        for target in partly_resolved(targets, context):
            template = Template(group, entry.name, {**config, "target": target} if target else config, beside)
            template.given_data = entry.data
            shown = {"target": target} if len(targets) > 1 else {}
            found += (replace(one, deleted=lost) for one in _expand(entry, template, params, shown, context))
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
    if template.group == "env":
        _require_true_label(entry, given)
    label = entry.label or template.config.get("label") or entry.name
    if template.takes_label:
        if entry.label and not (template.defaults.get("label") or "label" in {*entry.settings, *given}):
            entry = replace(entry, settings=entry.settings | {"label": entry.label}, label=None)
        label = entry.label or entry.name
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
        yield Variant(str(label), template, settings, swept, entry.only, dict(space))


def _require_true_label(entry: Entry, given: dict[str, Sweep]) -> None:
    """`tune` saves each environment of a sweep under its label, which holds the swept value."""
    swept = f",{split_label(str(entry.label))[1]},"
    for key, sweep in given.items():
        if f",{key}=" in swept and any(f",{key}={show(value)}," not in swept for value in sweep.values):
            raise UsageError(
                f"env.{key} would make the label {entry.label} untrue. Leave it out, or the experiment."
            )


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
