"""From a composed config and its overrides to a checked Recipe."""

import inspect
from pathlib import Path
from typing import Any

from nsbench._common.errors import UsageError, unknown
from nsbench._common.params import checked, show, takes_code
from nsbench._common.types import Count, Length
from nsbench._config.compose.nested_targets import TARGET, FlatParts, is_part, parameters_of
from nsbench._config.dotted_keys import Tree, with_value
from nsbench._usercode.code import Code, find_code
from nsbench._usercode.recipe import Part, Recipe, signature, takes_any_keyword
from nsbench.envs.base import COMMON_KNOWLEDGE

SEARCH = "_search_"  # The ranges that `tune` searches.
# Keys of a config file that are not parameters.
RESERVED = (
    "description",
    "target",
    TARGET,
    "_recursive_",
    "_convert_",
    "parts",
    "reads",
    "runs",
    "told",
    "label",
)
MISSING = "???"
_CONTEXT = {"env": ("data",), "policy": (*COMMON_KNOWLEDGE, "oracle")}
# The engine's, on every environment but a user's class that has such a parameter of its own.
_LATENESS = {"batch": (Length, 1), "delay": (Count, 0)}
_PACKAGES = {"env": "nsbench.envs", "policy": "nsbench.policies"}


class Template:
    """An environment or a policy whose code is found, and whose parameters can still be set.

    A plain key goes to each of `parts` that names it, and `rule.alpha` to that part alone.
    """

    def __init__(self, group: str, name: str, config: Tree, beside: Path | None) -> None:
        self.group, self.name, self.config, self._beside = group, name, config, beside
        self._found: dict[Any, Code] = {}
        self._data: dict[str, Any] = {}
        self.given_data: Any = None
        target = config.get(TARGET) or config.get("target")
        if not target:
            example = f"my_{group}.py:My{group.title()}"
            raise UsageError(f"{group}={name} needs a class: set {group}.target={example}.")
        if not isinstance(parts := config.get("parts", {}), dict):
            raise UsageError(f"{group}={name}: 'parts' must map names to code, such as rule: .rules.ucb:ucb.")
        self.parts = {role: self._find(part) for role, part in {**parts, "target": target}.items()}
        self.supplied = frozenset({*_CONTEXT[group], *self.parts})
        # A stream's `label` names its column of classes, where any other's names the environment.
        self.takes_label = config.get("reads") == "stream"
        reserved = {*RESERVED, SEARCH} - ({"label"} if self.takes_label else set())
        self.defaults = {key: value for key, value in config.items() if key not in reserved}
        self._takes_any = any(takes_any_keyword(code.load()) for code in self.parts.values())
        self.parameters = self._parameters(self._assembly(self.defaults))

    def has(self, key: str) -> bool:
        head, _, rest = key.partition(".")
        if head in self.parts:
            return head != "target" and (key in self.parameters or rest in ("", TARGET))
        return head in self.parameters or (self._takes_any and head not in self.supplied)

    def has_default(self, key: str) -> bool:
        required = key in self.parameters and self.parameters[key].default is inspect.Parameter.empty
        return key in self.defaults or "." in key or not (required or key == "target")

    def annotation(self, key: str) -> Any:
        return self.parameters[key].annotation if key in self.parameters else Any

    def values(self, settings: Tree) -> Tree:
        """The file's parameters, with `settings` over them."""
        values = dict(self.defaults)
        for key, value in settings.items():
            head = str(key).partition(".")[0]
            if (
                isinstance(value, dict)
                and not is_part(value)
                and (key in self.parts or is_part(values.get(key)))
            ):
                values[key] = {**values.get(key, {}), **value}
            elif head in (*self.parts, *self.parameters, *values):
                values = with_value(values, key, value)
            else:
                values[key] = value
        return values

    def recipe(self, values: Tree) -> Recipe:
        assembly = self._assembly(values)
        parameters, parts = self._parameters(assembly), assembly.parts
        plugged = {
            role: key
            for role, code in parts.items()
            for key, parameter in signature(code.load()).items()
            if takes_code(parameter.annotation) and _is_code(assembly.values.get(key))
        }
        params = {}
        for key, value in assembly.values.items():
            self._require_known(key, parameters, parts)
            if key in plugged.values() or isinstance(value, Part):
                params[key] = value
            elif not (isinstance(value, str) and value == MISSING):
                annotation = parameters[key].annotation if key in parameters else Any
                params[key] = checked(f"{self.group}.{key}", value, annotation)
        self._require_values(params, parameters, assembly)
        for role, key in plugged.items():
            parts[role] = self._find(params[key])
            params[key] = parts[role].name
        shape = {"nested": frozenset(assembly.nested), "partial": frozenset(assembly.partial)}
        for_engine = {
            key: default
            for key, (_, default) in _LATENESS.items()
            if self.group == "env" and key not in assembly.shared
        }
        return Recipe(
            self.name,
            parts,
            params,
            self._read(params),
            self.supplied,
            plugged,
            for_engine=for_engine,
            **shape,
        )

    def _assembly(self, values: Tree) -> FlatParts:
        return FlatParts(self.parts, values, self._find, self.config.get("_recursive_", True))

    def _parameters(self, assembly: FlatParts) -> dict[str, inspect.Parameter]:
        found = {}
        for key, parameter in (assembly.shared | assembly.scoped).items():
            role, _, name = key.rpartition(".")
            if name not in (_CONTEXT[self.group] if role in assembly.nested else self.supplied):
                found[key] = parameter
        if self.group == "env" and not (self.parts["target"].built_in and "horizon" in found):
            # The engine needs it, whether or not the user's class does.
            found["horizon"] = found.get("horizon", _parameter("horizon")).replace(annotation=Length)
        if self.group == "env":
            found = {
                key: _parameter(key).replace(annotation=kind, default=default)
                for key, (kind, default) in _LATENESS.items()
            } | found
        if "reads" in self.config:
            found["path"] = _parameter("path")
        return found

    def _require_known(self, key: str, parameters: Tree, parts: dict[str, Code]) -> None:
        role, _, name = key.rpartition(".")
        if role not in parts:
            if key not in parameters and not (self._takes_any and key not in self.supplied):
                raise unknown(
                    f"parameter of {self.name},", key, (own for own in parameters if "." not in own)
                )
        elif key not in parameters and not takes_any_keyword(parts[role].load()):
            known = (own.rpartition(".")[2] for own in parameters if own.rpartition(".")[0] == role)
            raise unknown(f"parameter of {self.name}'s {role},", name, known)

    def _require_values(
        self, params: Tree, parameters: dict[str, inspect.Parameter], assembly: FlatParts
    ) -> None:
        lacking = [key for key in assembly.values if key not in params]
        for key, parameter in parameters.items():
            role, _, name = key.rpartition(".")
            if key in params or parameter.default is not parameter.empty or role in assembly.partial:
                continue
            if role in assembly.nested:
                lacking.append(key)
            elif role and name not in params:
                lacking.append(name)
            elif not role and (
                name in parameters_of({"": self.parts["target"]}) or name not in assembly.shared
            ):
                lacking.append(key)
        for key in lacking:
            misnamed = self.group == "policy" and "n_arms" not in signature(self.parts["target"].load())
            advice = " For the numbers of arms and rounds, name them n_arms and horizon." * misnamed
            raise UsageError(f"{self.group}={self.name} needs a value for {self.group}.{key}.{advice}")

    def _find(self, target: Any) -> Code:
        key = target if isinstance(target, str) else id(target)
        if key not in self._found:
            self._found[key] = find_code(target, _PACKAGES[self.group], self._beside)
        return self._found[key]

    def _read(self, params: Tree) -> Any:
        if "reads" not in self.config:
            return self.given_data
        from nsbench._data.readers import READERS, locate

        if params.get("path") is None:
            raise UsageError(f"env={self.name} needs a file: set env.path=FILE.")
        path = params["path"] = show(params["path"])
        read = READERS[self.config["reads"]]
        # In a user's class, a parameter named like a reader's option is the user's own.
        names = signature(read) if self.parts["target"].built_in else {}
        options = {name: params[name] for name in names if name in params and name != "path"}
        if (key := repr((path, options))) not in self._data:
            self._data[key] = read(locate(path, self._beside), **options)
        return self._data[key]


def _is_code(value: Any) -> bool:
    return callable(value) or (isinstance(value, str) and ":" in value)


def _parameter(name: str) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=Any)
