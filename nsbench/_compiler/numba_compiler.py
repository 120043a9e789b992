"""Compiles a loop for NamedTuples with ordinary methods, and keeps the machine code on disk."""

import contextlib
import hashlib
import inspect
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core import types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, overload

from nsbench._common.paths import compiled_code_folder
from nsbench._common.types import Rng
from nsbench._compiler import numba_argmax, numba_vectors
from nsbench._compiler.numba_errors import Explaining, explained, is_built_in
from nsbench._compiler.numba_generator import BORROWED_GENERATOR
from nsbench._compiler.numba_inlining import ONLY_INLINED
from nsbench._compiler.numba_tuples import pass_tuples_whole
from nsbench._compiler.state import is_named_tuple
from nsbench._usercode.sources import is_library, package_digest

# Built-in loops never allocate, so they can drop Numba's reference counting, which costs more than
# a UCB step. Users' code keeps it, and gets bounds checks, so that a slip is an error and not a crash.
_BUILT_IN = {"_nrt": False, "error_model": "numpy"}
_USERS = {"boundscheck": True}

# Compiling changes Numba's registries and settings. It also parses source, which Python 3.11 cannot do in
# two threads at once.
COMPILING = threading.RLock()

_exposed: set[Any] = {*numba_vectors.INSTRUCTIONS, *numba_argmax.INSTRUCTIONS}
_entry_points: dict[tuple[Any, ...], Callable[..., Any]] = {}
pass_tuples_whole()


def compile_for(
    loop: Callable[..., Any], args: tuple[Any, ...], digest: str | None, built_in: bool = True
) -> Callable[..., Any]:
    """`loop` compiled for arguments of the same types as `args`, and for no others.

    `digest` identifies the source of the arguments' methods, as Numba's own cache does not see an edit
    to another file. With None, nothing is kept on disk.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return loop
    arg_types = tuple(
        BORROWED_GENERATOR if built_in and isinstance(arg, Rng) else numba.typeof(arg) for arg in args
    )
    key = (loop, arg_types, digest, built_in)
    with COMPILING, explained():
        if key not in _entry_points:
            for arg in args:
                _expose(arg)
            _expose_helpers(loop)
            options = {"nogil": True, "no_cfunc_wrapper": True, **(_BUILT_IN if built_in else _USERS)}
            folder = None if digest is None else _folder(loop, arg_types, digest)
            _entry_points[key] = _compile(loop, arg_types, options, folder)
    return _entry_points[key]


def returns_integers(owner: Any, method: str, *args: Any) -> bool:
    """Whether the compiled method would, None aside."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return True
    with COMPILING, explained():
        _expose(owner)
        context = cpu_target.typing_context
        context.refresh()
        bound = context.resolve_getattr(numba.typeof(owner), method)
        result = context.resolve_function_type(bound, tuple(map(numba.typeof, args)), {}).return_type
    return isinstance(result.type if isinstance(result, types.Optional) else result, types.Integer)


def _folder(loop: Callable[..., Any], arg_types: tuple[Any, ...], digest: str) -> Path:
    """A folder for one signature alone: two processes that extend one Numba index can cross its entries."""
    sources = (digest, package_digest(loop.__module__), package_digest(__name__))
    identity = (loop.__name__, str(arg_types), sources, numba.__version__, sys.version)
    return compiled_code_folder() / hashlib.sha256(repr(identity).encode()).hexdigest()[:24]


def _compile(
    loop: Callable[..., Any], arg_types: tuple[Any, ...], options: dict[str, Any], folder: Path | None
) -> Callable[..., Any]:
    dispatcher = numba.njit(**options)(loop)
    if folder is None or not _usable(folder):
        return dispatcher.compile(arg_types)
    with _cache_in(folder):
        dispatcher.enable_caching()
    try:
        return dispatcher.compile(arg_types)
    except numba.core.errors.NumbaError:
        raise
    except Exception:  # A damaged entry, or a disk too full for a new one.
        shutil.rmtree(folder, ignore_errors=True)
        return _compile(loop, arg_types, options, None)


def _usable(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)  # So that pruning by age spares code in use.
    return os.access(folder, os.W_OK)


@contextlib.contextmanager
def _cache_in(folder: Path) -> Iterator[None]:
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        config.CACHE_DIR = previous


def _expose(value: Any) -> None:
    """Lets compiled code call the methods of a NamedTuple and of those inside it."""
    if not is_named_tuple(value):
        return
    for field in value:
        _expose(field)
    if type(value) not in _exposed:
        _exposed.add(type(value))
        for name, method in inspect.getmembers(type(value), inspect.isfunction):
            if not name.startswith("__") and name not in ("_asdict", "_replace"):
                _expose_method(method)
                _expose_helpers(method)


@infer_getattr
class _Methods(AttributeTemplate):
    """Types `value.method(...)` as a call of that plain function.

    Numba's `overload_method` allows one signature for a name across all NamedTuples, and the wrapper
    that gets around that doubles the time to compile.
    """

    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:  # type: ignore[override]
        method = getattr(owner.instance_class, name, None)
        if not inspect.isfunction(method):
            return None

        class Bound(AbstractTemplate):
            key = (_Methods, method)

            def generic(self, args: Any, kwargs: Any) -> Any:
                function = self.context.resolve_value_type(method)
                return function.get_call_type(self.context, (owner, *args), kwargs).as_method()

        return types.BoundFunction(Bound, owner)


def _expose_method(method: FunctionType) -> None:
    _expose_function(method)

    @lower_builtin((_Methods, method), types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        call = context.get_function(
            function, function.get_call_type(context.typing_context, signature.args, {})
        )
        context.add_linking_libs(getattr(call, "libs", ()))
        if len(args) < len(signature.args):  # Numba takes a tuple with no fields for no `self` at all.
            args = [context.get_constant_undef(signature.args[0]), *args]
        return call(builder, args)


def _expose_function(function: FunctionType) -> None:
    if function not in _exposed:
        _exposed.add(function)
        users = {"forceinline": True, "no_cfunc_wrapper": True, "pipeline_class": Explaining, **_USERS}
        options: Any = ONLY_INLINED if is_built_in(function) else users
        overload(function, jit_options=options, strict=False)(lambda *args, **kwargs: _source_of(function))


def _source_of(function: Any) -> FunctionType:
    return getattr(function, "interpreted", function)


def _expose_helpers(function: Any) -> None:
    """Finds the plain functions that `function` calls, so that they need no decorator."""
    function = _source_of(function)
    packages = ("nsbench", function.__module__.split(".")[0])
    for helper in _named_in(function.__globals__, set(_global_names(function.__code__))):
        if not inspect.isfunction(helper) or helper in _exposed:
            continue
        if helper.__module__.split(".")[0] in packages or not is_library(helper.__code__.co_filename):
            _expose_function(helper)
            _expose_helpers(helper)


def _named_in(scope: dict[str, Any], names: set[str]) -> Iterator[Any]:
    """The values of these names, in nsbench's modules too, as in `policies.highest`."""
    for name in sorted(names & scope.keys()):
        yield (value := scope[name])
        if isinstance(value, ModuleType) and value.__name__.split(".")[0] == "nsbench":
            yield from _named_in(vars(value), names - {name})


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
