"""Takes a tree of settings apart: into its parts, in the order of building, and flat, dotted values."""

from collections.abc import Callable
from typing import Any, get_origin

from nsbench._common.errors import UsageError
from nsbench._config.dotted_keys import Tree
from nsbench._usercode.code import Code
from nsbench._usercode.recipe import Part, Signature, signature

TARGET = "_target_"
_HYDRAS_KEYS = (TARGET, "_partial_", "_recursive_", "_convert_")


class FlatParts:
    """`listed` are a file's `parts` and its target, which share its plain keys. A nested `_target_` is a part
    that has only its own, and is named by its place: `memory`, `memory.detector`, `experts.0`."""

    def __init__(
        self, listed: dict[str, Code], values: Tree, find: Callable[[Any], Code], recursive: bool
    ) -> None:
        self._find = find
        self.parts: dict[str, Code] = {}
        self.nested: set[str] = set()
        self.partial: set[str] = set()
        own = {role: values.get(role) or {} for role in listed}
        for role in (role for role in own if not isinstance(own[role], dict)):
            raise UsageError(
                f"{role} is a part. Set its keys, as {role}.NAME, or replace it with {role}._target_."
            )
        chosen = {role: find(own[role][TARGET]) if TARGET in own[role] else listed[role] for role in listed}
        self.shared = parameters_of(chosen)
        of_replaced_parts = parameters_of(listed).keys() - self.shared.keys()
        self.values: Tree = {}
        shared = {key: value for key, value in values.items() if key not in (*listed, *of_replaced_parts)}
        self._take("", shared, self.shared, recursive)
        for role, code in chosen.items():
            self._add(role, code, own[role])

    @property
    def scoped(self) -> Signature:
        """Each part's parameters, by their dotted keys."""
        named = {role: signature(code.load()) for role, code in self.parts.items() if role != "target"}
        return {f"{role}.{key}": value for role in named for key, value in named[role].items()}

    def _add(self, role: str, code: Code, node: Tree) -> None:
        values = {key: value for key, value in node.items() if key not in _HYDRAS_KEYS}
        self._take(f"{role}.", values, signature(code.load()), node.get("_recursive_", True))
        self.parts[role] = code
        if node.get("_partial_"):
            self.partial.add(role)

    def _take(self, prefix: str, values: Tree, parameters: Signature, recursive: bool) -> None:
        for key, value in values.items():
            annotation = parameters[key].annotation if key in parameters else None
            as_written = not recursive or (is_part(value) and dict in (annotation, get_origin(annotation)))
            self.values[f"{prefix}{key}"] = value if as_written else self._with_parts(f"{prefix}{key}", value)

    def _with_parts(self, place: str, value: Any) -> Any:
        if is_part(value):
            self.nested.add(place)
            self._add(place, self._find(value[TARGET]), value)
            return Part(place)
        if type(value) is dict:
            return {key: self._with_parts(f"{place}.{key}", item) for key, item in value.items()}
        if type(value) is list:
            return [self._with_parts(f"{place}.{number}", item) for number, item in enumerate(value)]
        return value


def is_part(value: Any) -> bool:
    return isinstance(value, dict) and TARGET in value


def parameters_of(parts: dict[str, Code]) -> Signature:
    return {key: value for code in parts.values() for key, value in signature(code.load()).items()}
