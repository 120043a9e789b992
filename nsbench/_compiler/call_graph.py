"""Finds all that a compiled loop can reach: functions, methods, and the globals that Numba will freeze."""

import builtins
import cmath
import dis
import enum
import functools
import hashlib
import inspect
import math
import operator
import random
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from nsbench._compiler.state import is_named_tuple
from nsbench._usercode.sources import is_library

# Numba has its own code for what these hold, so its version says all there is to know.
_KNOWN_TO_NUMBA = (builtins, cmath, math, operator, random, np, np.random, np.linalg)
_CONSTANTS = (type(None), type(...), bool, int, float, complex, str, bytes, np.dtype, numba.types.Number)


class CallGraph:
    """What `loop(*args)` may call and read. Comments, line numbers and paths play no part in it."""

    def __init__(self, loop: Callable[..., Any], args: tuple[Any, ...]) -> None:
        # Each function, with a digest of its bytecode and of the values that it reads.
        self.functions: dict[FunctionType, str] = {}
        self.methods: list[FunctionType] = []
        self.classes: list[type] = []
        self.is_complete = True  # False if it reads an object whose content it cannot tell.
        self._attributes: set[str] = set()
        self._roots = [self._function(loop), *map(self._structure, args)]
        while uncovered := self._uncovered_methods():
            for kind, name, method in uncovered:
                self._roots.append((self.classes.index(kind), name, self._function(method)))
                self.methods.append(method)

    @property
    def digest(self) -> str:
        return _digest([self._roots, list(self.functions.values())])

    def _uncovered_methods(self) -> list[tuple[type, str, FunctionType]]:
        """Types are not known yet, so a method counts if any function uses its name."""
        return [
            (kind, name, method)
            for kind in self.classes
            for name in sorted(self._attributes)
            if inspect.isfunction(method := getattr(kind, name, None)) and method not in self.methods
        ]

    def _structure(self, arg: Any) -> Any:
        """Two classes may share a name, so each also has its number."""
        if not is_named_tuple(arg):
            return None
        return self._class(type(arg)), self.classes.index(type(arg)), *map(self._structure, arg)

    def _class(self, kind: Any) -> Any:
        if kind not in self.classes:
            self.classes.append(kind)
        return kind.__module__, kind.__qualname__, kind._fields

    def _function(self, function: Any) -> str:
        name = f"{function.__module__}.{function.__qualname__}"
        if function not in self.functions:
            self.functions[function] = ""  # It may call itself.
            source = source_of(function)
            paths, attributes = _names_in(source.__code__)
            self._attributes |= attributes
            scope = source.__globals__
            read = [_through_modules(scope[key], rest) for key, *rest in paths if key in scope]
            read += [cell.cell_contents for cell in source.__closure__ or ()]
            read += [source.__defaults__, tuple((source.__kwdefaults__ or {}).items())]
            values = [self._value(value, source) for value in read]
            self.functions[function] = _digest([name, _bytecode(source.__code__, source.__doc__), values])
        return name

    def _value(self, value: Any, reader: FunctionType) -> Any:
        def each(values: Any) -> list[Any]:
            return [self._value(item, reader) for item in values]

        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return repr(value.dtype), value.shape, value.strides, _digest(value.tobytes())
        if isinstance(value, enum.Enum):
            return value.name, each([type(value)])
        if isinstance(value, _CONSTANTS):
            return repr(value)
        if isinstance(value, tuple):
            return is_named_tuple(value) and self._class(type(value)), each(value)
        if isinstance(value, enum.EnumType):
            return value.__name__, each((name, member.value) for name, member in value.__members__.items())  # type: ignore[var-annotated]
        if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
            return self._class(value), each(getattr(value, "_field_defaults", {}).items())
        if known := _known_name(value):
            return known
        if inspect.isfunction(value) and _is_helper(value, reader):
            return self._function(value)
        if inspect.isfunction(getattr(value, "py_func", None)) and hasattr(value, "stats"):
            # The user's own @njit. Machine code that it has already may hold older values of its globals.
            self.is_complete &= not (value.signatures or value.stats.cache_path)
            return self._function(value.py_func), repr([value.targetoptions, value.locals])
        self.is_complete = False
        return None


def source_of(function: Any) -> FunctionType:
    """The function itself, or the one that `always_compiled` wraps."""
    return getattr(function, "interpreted", function)


def _is_helper(function: FunctionType, caller: FunctionType) -> bool:
    """Whether it is ours or the user's. Another library's function is for Numba to know."""
    packages = ("nsbench", caller.__module__.split(".")[0])
    return function.__module__.split(".")[0] in packages or not is_library(function.__code__.co_filename)


def _through_modules(value: Any, attributes: list[str]) -> Any:
    """What `module.name` stands for. A module that is used whole stays one, and any of it may be read."""
    for name in attributes:
        if not isinstance(value, ModuleType) or value in _KNOWN_TO_NUMBA:
            break
        value = getattr(value, name, value)
    return value


def _known_name(value: Any) -> str:
    name = getattr(value, "__name__", "")
    if isinstance(value, ModuleType):
        return name if value in _KNOWN_TO_NUMBA else ""
    homes = (module for module in _KNOWN_TO_NUMBA if vars(module).get(name, _known_name) is value)
    return next((f"{module.__name__}.{name}" for module in homes), "")


@functools.lru_cache(maxsize=2048)
def _names_in(code: CodeType) -> tuple[list[list[str]], frozenset[str]]:
    """The globals that it loads, each with the attributes that follow it, and then all its names."""
    codes = list(_with_nested(code))
    paths: list[list[str]] = []
    path: list[str] = []
    for op in (op for one in codes for op in dis.get_instructions(one) if op.opname != "EXTENDED_ARG"):
        if op.opname == "LOAD_GLOBAL":
            paths.append(path := [op.argval])
        elif op.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            path.append(op.argval)
        else:
            path = []
    return paths, frozenset(name for one in codes for name in one.co_names)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _bytecode(code: CodeType, docstring: str | None) -> list[Any]:
    def constant(value: Any) -> Any:
        if isinstance(value, frozenset):  # Its order differs from process to process.
            return sorted(map(repr, value))
        return None if isinstance(value, CodeType) or value is docstring else value

    return [
        (one.co_code, one.co_exceptiontable, one.co_names, one.co_varnames, *map(constant, one.co_consts))
        for one in _with_nested(code)
    ]


def _digest(value: Any) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else repr(value).encode()).hexdigest()
