"""How to build a policy or an environment from its parts and flat parameters."""

import contextlib
import copy
import functools
import hashlib
import inspect
import json
import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from nsbench._common.errors import UsageError
from nsbench._common.source_digests import with_our_parts
from nsbench._usercode.code import Code

Signature = dict[str, inspect.Parameter]


class Part(str):
    """Stands among the parameters for the part of this name."""


@dataclass(frozen=True)
class Recipe:
    """Each part is called with the parameters, context and earlier parts that its signature names.

    A parameter `role.name` is for that part alone.
    The last part, "target", is the policy or environment itself.
    """

    name: str
    parts: dict[str, Code]
    params: dict[str, Any]
    data: Any = field(default=None, compare=False)  # The content of the file that `path` names.
    supplied: frozenset[str] = frozenset()  # What nsbench itself gives to a part that names it.
    plugged: dict[str, str] = field(
        default_factory=dict
    )  # The parts that a parameter replaced, and its name.

    nested: frozenset[str] = frozenset()  # The parts that share no parameters.
    partial: frozenset[str] = frozenset()  # Those that are handed over uncalled.
    for_engine: dict[str, Any] = field(default_factory=dict)  # Parameters of no part, with their defaults.

    @functools.cached_property
    def built_in(self) -> bool:
        return all(code.built_in for code in self.parts.values())

    @property
    def may_exit(self) -> bool:
        return any(code.may_exit for code in self.parts.values())

    @functools.cached_property
    def code_digest(self) -> str:
        return digest_of({role: (code.name, code.digest) for role, code in self.parts.items()})

    @property
    def users_digest(self) -> str | None:
        """None if none of the code is the user's."""
        return None if self.built_in else self.code_digest

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        """All that decides results but nsbench's own code. A file counts by its content, not its name."""
        settings = jsonable(self.params)
        if self.data is not None:
            settings.pop("path", None)
            settings["data"] = self.data.digest
        for role, code in self.parts.items():
            if not code.built_in:
                settings[role] = f"{code.name}@{code.digest[:12]}"
            elif role in self.nested:
                settings[role] = code.name
        settings |= {f"{role}._partial_": True for role in sorted(self.partial)}
        return settings

    @functools.cached_property
    def defaults(self) -> dict[str, Any]:
        """The parameters that were not set, and so have the default of a part's signature."""
        found = {key: value for key, value in self.for_engine.items() if key not in self.params}
        for role, code in self.parts.items():
            prefix = f"{self.plugged.get(role, role)}." if role in (*self.plugged, *self.nested) else ""
            for name, parameter in signature(code.load()).items():
                is_set = (
                    name in self.supplied or prefix + name in self.params or f"{role}.{name}" in self.params
                )
                if not is_set and parameter.default is not parameter.empty:
                    found[prefix + name] = jsonable(parameter.default, _by_name)
        return found

    def asks_for(self, name: str) -> bool:
        return any(name in signature(code.load()) for code in self.parts.values())

    def builder(self) -> Callable[..., Any]:
        """A function from context (`n_arms=4, ...`) to a new instance."""
        calls = [
            (role, self._factory(role), *self._arguments(role, code)) for role, code in self.parts.items()
        ]
        # A user's class may change a list that it is given, and one run must not see another's.
        fresh = dict if self.built_in else copy.deepcopy

        def build(**context: Any) -> Any:
            for role, factory, given, wanted in calls:
                arguments = _with_parts(fresh(given), context) if self.nested else fresh(given)
                arguments |= {key: context[key] for key in wanted if key in context}
                context[role] = (
                    functools.partial(factory, **arguments) if role in self.partial else factory(**arguments)
                )
            return context["target"]

        return build

    def _factory(self, role: str) -> Callable[..., Any]:
        """Without a built-in's checks on its arguments, which the config has passed once for all runs."""
        code = self.parts[role]
        return inspect.unwrap(code.load()) if code.built_in and role not in self.partial else code.load()

    def _arguments(self, role: str, code: Code) -> tuple[dict[str, Any], set[str]]:
        """A part's parameters, and the names of what else it takes."""
        names = set(signature(code.load()))
        takes_any = not code.built_in and takes_any_keyword(code.load()) and role not in self.nested
        shares = role not in (*self.nested, *self.plugged)
        given = {}
        for key, value in sorted(self.params.items(), key=lambda item: "." in item[0]):
            owner, _, name = key.rpartition(".")
            if owner == role:
                given[name] = value
            elif shares and owner not in self.parts and (key in names or takes_any):
                given[key] = value
        for name in (name for name in given if code.built_in and _is_object(given[name])):
            raise UsageError(
                f"{name} is given as an object, and each run must build its own. "
                f'Give what builds it, as "{name}": {{"_target_": its class or function}}.'
            )
        wanted = {*names, *(("n_arms", "horizon") if takes_any else ())} - set(given)
        return given, wanted - set(self.parts) if role in self.nested else wanted - self.nested


def _is_object(value: Any) -> bool:
    return not (isinstance(value, str | numbers.Number | None) or type(value) in (list, tuple, dict))


def _with_parts(value: Any, built: dict[str, Any]) -> Any:
    if type(value) is dict:
        return {key: _with_parts(item, built) for key, item in value.items()}
    if type(value) is list:
        return [_with_parts(item, built) for item in value]
    return built[value] if isinstance(value, Part) else value


@functools.lru_cache(maxsize=512)
def signature(factory: Callable[..., Any]) -> Signature:
    """A factory's named parameters, with their annotations evaluated."""
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return {name: parameter for name, parameter in _parameters(factory).items() if parameter.kind in named}


def takes_any_keyword(factory: Callable[..., Any]) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in _parameters(factory).values())


def _parameters(factory: Callable[..., Any]) -> Signature:
    for evaluate in (True, False):  # An annotation may name what is imported only for type checking.
        with contextlib.suppress(Exception):
            return dict(inspect.signature(factory, eval_str=evaluate).parameters)
    return {}


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _by_content(value: Any) -> str:
    import cloudpickle  # A repr may not show all that an object holds.

    pickled = cloudpickle.dumps(value)
    return f"{type(value).__name__}@{with_our_parts(hashlib.sha256(pickled).hexdigest(), pickled)[:12]}"


def _by_name(value: Any) -> str:
    return str(getattr(value, "__name__", type(value).__name__))


def jsonable(value: Any, other: Callable[[Any], str] = _by_content) -> Any:
    """A parameter's value as strict JSON can hold it. `other` describes an object that it cannot."""
    if isinstance(value, dict):
        return {str(key): jsonable(item, other) for key, item in value.items()}
    if isinstance(value, list | tuple) and not type(value).__module__.startswith("nsbench."):
        return [jsonable(item, other) for item in value]
    if hasattr(value, "tolist") and not isinstance(value, type):
        return jsonable(value.tolist(), other)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, Part):
        return f"<{value}>"
    return value if value is None or isinstance(value, bool | int | float | str) else other(value)
