"""Compiles a loop for NamedTuples with ordinary methods, or takes its machine code from the cache."""

import contextlib
import gc
import logging
import threading
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numba
from numba.core import types
from numba.core.registry import cpu_target
from numba.core.typing.templates import builtin_registry

from nsbench._compiler import numba_cache
from nsbench._compiler.call_graph import CallGraph
from nsbench._compiler.numba_errors import explained
from nsbench._compiler.numba_state import built_in_type_of

Loop = Callable[..., Any]
Notice = Callable[[], contextlib.AbstractContextManager[Any]]  # Entered for as long as Numba compiles.

# Built-in loops never allocate, so they can drop Numba's reference counting, which costs more than
# a UCB step. Users' code keeps it, and gets bounds checks, so that a slip is an error and not a crash.
_BUILT_IN = {"_nrt": False, "error_model": "numpy"}
_USERS = {"boundscheck": True}

# Compiling changes Numba's registries and settings. It also parses source, which Python 3.11 cannot do in
# two threads at once.
COMPILING = threading.RLock()
_entry_points: dict[Any, Loop] = {}
_results: list[Any] = []  # Machine code points to objects that only its CompileResult keeps alive.
# Numba compiles a function once in a process, with the globals that it read then. This is their digest.
_frozen: dict[FunctionType, str] = {}
log = logging.getLogger("nsbench")


def compile_for(
    loop: Loop,
    args: tuple[Any, ...],
    users_digest: str | None = None,
    notice: Notice = contextlib.nullcontext,
    only_if: Callable[[], bool] = lambda: True,
) -> Loop:
    """`loop` compiled for arguments of the same types as `args`, and for no others; or else `loop` itself.

    `users_digest` identifies the user's source, if any of the code is theirs. `only_if` is asked before
    compiling, and may use `returns_integers`.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return loop
    arg_types = tuple(map(numba.typeof if users_digest else built_in_type_of, args))
    with COMPILING, explained():
        if not users_digest and (loop, arg_types) in _entry_points:  # Built-in code has no globals to change.
            return _entry_points[loop, arg_types]
        graph = CallGraph(loop, args)
        key = numba_cache.key_of(graph.digest, str(arg_types), users_digest)
        if key not in _entry_points:
            uses_disk = graph.is_complete and not (users_digest and _has_foreign_overloads())
            result = numba_cache.load(key, arg_types) if uses_disk else None
            if result is None:
                with notice(), _no_garbage_collection():
                    if _expose(graph) and only_if():
                        result = _compile(loop, arg_types, key, not users_digest)
                if result and uses_disk:
                    numba_cache.store(key, result)
            _results.append(result)
            _entry_points[key] = result.entry_point if result else loop
        _entry_points[loop, arg_types] = _entry_points[key]
        return _entry_points[key]


def returns_integers(owner: Any, method: str, *args: Any) -> bool:
    """Whether the compiled method would, None aside."""
    context = cpu_target.typing_context
    context.refresh()
    bound = context.resolve_getattr(numba.typeof(owner), method)
    result = context.resolve_function_type(bound, tuple(map(numba.typeof, args)), {}).return_type
    return isinstance(result.type if isinstance(result, types.Optional) else result, types.Integer)


def _has_foreign_overloads() -> bool:
    """An `@overload` puts other code in a function's place, where the call graph cannot follow."""
    templates = (*builtin_registry.functions, *builtin_registry.attributes)
    overloads = filter(None, (getattr(template, "_overload_func", None) for template in templates))
    modules = (getattr(function, "__globals__", {}).get("__name__", "") for function in overloads)
    return any(not module.startswith(("numba.", "nsbench.")) for module in modules)


def _expose(graph: CallGraph) -> bool:
    """False if compiled code would go on with the old value of a global."""
    from nsbench._compiler.numba_methods import expose  # Code from the cache does without these imports.

    for function, digest in graph.functions.items():
        if _frozen.setdefault(function, digest) != digest:
            log.warning(
                "%s reads a global that has changed since it was compiled, so it runs as plain Python. "
                "Make that value a field of the policy.",
                function.__qualname__,
            )
            return False
    expose(graph)
    return True


def _compile(loop: Loop, arg_types: tuple[Any, ...], key: str, built_in: bool) -> Any:
    from nsbench._compiler.numba_pipelines import LoopPipeline

    # Machine code is found by its name, which must differ from that of any that another process stored.
    named = FunctionType(loop.__code__, loop.__globals__, argdefs=loop.__defaults__)
    named.__qualname__ = f"{loop.__name__}_{key}"
    options: Any = {"nogil": True, "no_cfunc_wrapper": True, **(_BUILT_IN if built_in else _USERS)}
    dispatcher = numba.njit(pipeline_class=LoopPipeline, **options)(named)
    dispatcher.compile(arg_types)
    return dispatcher.overloads[arg_types]


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Compiling makes millions of objects, and little garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
