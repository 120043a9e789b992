"""From a composed config and its overrides to a checked Recipe."""

import inspect
from pathlib import Path
from typing import Any

from nsbench._code import Code, find_code
from nsbench._errors import UsageError, unknown
from nsbench._params import checked, show, takes_code
from nsbench._recipe import Recipe, Signature, signature, takes_any_keyword
from nsbench._types import Length

# Keys of a config file that are not parameters.
_RESERVED = ("description", "target", "_target_", "parts", "reads", "runs", "told", "label")
_CONTEXT = {"env": ("data",), "policy": ("n_arms", "horizon", "oracle")}
_PACKAGES = {"env": "nsbench._envs", "policy": "nsbench._policies"}


class Template:
    """An environment or a policy whose code is found, and whose parameters can still be set."""

    def __init__(self, group: str, name: str, config: dict[str, Any], beside: Path | None) -> None:
        self.group, self.name, self.config, self._beside = group, name, config, beside
        target = config.get("_target_") or config.get("target")
        if not target:
            example = f"my_{group}.py:My{group.title()}"
            raise UsageError(f"{group}={name} needs a class: set {group}.target={example}.")
        if isinstance(target, str) and ":" not in target and not target.endswith(".py"):
            target = ":".join(target.rsplit(".", 1))  # Hydra's spelling, package.module.Class.
        if not isinstance(parts := config.get("parts", {}), dict):
            raise UsageError(f"{group}={name}: 'parts' must map names to code, such as rule: .ucb:ucb.")
        self.parts = {role: self._find(part) for role, part in {**parts, "target": target}.items()}
        self.supplied = frozenset({*_CONTEXT[group], *self.parts})
        self.parameters = self._parameters(self.parts)
        if group == "env":  # The engine needs it, whether or not the user's class does.
            self.parameters.setdefault("horizon", _parameter("horizon", Length))
        if "reads" in config:
            self.parameters["path"] = _parameter("path", Any)
        self._takes_any = any(takes_any_keyword(code.load()) for code in self.parts.values())
        self.defaults = {key: value for key, value in config.items() if key not in _RESERVED}
        self._data: dict[str, Any] = {}

    def has(self, key: str) -> bool:
        return key in self.parameters or (self._takes_any and key not in self.supplied)

    def has_default(self, key: str) -> bool:
        required = key in self.parameters and self.parameters[key].default is inspect.Parameter.empty
        return key in self.defaults or not (required or key == "target")

    def annotation(self, key: str) -> Any:
        if (self.group, key) == ("env", "horizon") and not self.parts["target"].built_in:
            return Length
        return self.parameters[key].annotation if key in self.parameters else Any

    def recipe(self, settings: dict[str, Any]) -> Recipe:
        values, parts = {**self.defaults, **settings}, dict(self.parts)
        plugged = {
            role: key
            for role, code in parts.items()
            for key, parameter in signature(code.load()).items()
            if takes_code(parameter.annotation) and _is_code(values.get(key))
        }
        parts |= {role: self._find(values[key]) for role, key in plugged.items()}
        classes = {key: parts[role].name for role, key in plugged.items()}
        for key in values:
            if not self.has(key):
                raise unknown(f"parameter of {self.name},", key, self.parameters)
        params = {
            key: classes.get(key) or checked(f"{self.group}.{key}", value, self.annotation(key))
            for key, value in values.items()
        }
        for key in self.parameters:
            if key not in params and not self.has_default(key):
                misnamed = self.group == "policy" and "n_arms" not in signature(parts["target"].load())
                advice = " For the numbers of arms and rounds, name them n_arms and horizon." * misnamed
                raise UsageError(f"{self.group}={self.name} needs a value for {self.group}.{key}.{advice}")
        return Recipe(self.name, parts, params, self._read(params), self.supplied, plugged)

    def _find(self, target: Any) -> Code:
        return find_code(target, _PACKAGES[self.group], self._beside)

    def _parameters(self, parts: dict[str, Code]) -> Signature:
        found: Signature = {}
        for code in parts.values():
            found |= {key: value for key, value in signature(code.load()).items() if key not in self.supplied}
        return found

    def _read(self, params: dict[str, Any]) -> Any:
        if "reads" not in self.config:
            return None
        from nsbench._data.files import READERS, locate

        if params.get("path") is None:
            raise UsageError(f"env={self.name} needs a file: set env.path=FILE.")
        path = params["path"] = show(params["path"])
        if path not in self._data:
            self._data[path] = READERS[self.config["reads"]](locate(path, self._beside))
        return self._data[path]


def _is_code(value: Any) -> bool:
    return callable(value) or (isinstance(value, str) and ":" in value)


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation)
