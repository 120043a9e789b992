"""Lets compiled code call plain functions and the methods of NamedTuples, with no decorator on either."""

import inspect
from types import FunctionType
from typing import Any

from numba.core import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, overload

from nsbench._compiler import numba_argmax, numba_vectors
from nsbench._compiler.call_graph import CallGraph, source_of
from nsbench._compiler.numba_errors import Explaining, is_built_in
from nsbench._compiler.numba_pipelines import PartPipeline
from nsbench._compiler.numba_state import State

_INLINED = {"forceinline": True, "no_cfunc_wrapper": True}
_BUILT_IN = {**_INLINED, "pipeline_class": PartPipeline}
_USERS = {**_INLINED, "pipeline_class": Explaining, "boundscheck": True}
_functions: set[Any] = {*numba_vectors.INSTRUCTIONS, *numba_argmax.INSTRUCTIONS}
_methods: set[FunctionType] = set()


def expose(graph: CallGraph) -> None:
    for function in graph.functions.keys() - _functions:
        _functions.add(function)
        _expose_function(function)
    for method in set(graph.methods) - _methods:
        _methods.add(method)
        _expose_method(method)


def _expose_function(function: FunctionType) -> None:
    options: Any = _BUILT_IN if is_built_in(function) else _USERS
    overload(function, jit_options=options, strict=False)(lambda *args, **kwargs: source_of(function))


class _Methods(AttributeTemplate):
    """Types `value.method(...)` as a call of that plain function, if it has been exposed.

    Numba's `overload_method` allows one signature for a name across all NamedTuples, and the wrapper
    that gets around that doubles the time to compile.
    """

    def generic_resolve(self, owner: Any, name: str) -> Any:  # type: ignore[override]
        method: Any = getattr(owner.instance_class, name, None)
        if not (inspect.isfunction(method) and method in _methods):
            return None

        class Bound(AbstractTemplate):
            key = (_Methods, method)

            def generic(self, args: Any, kwargs: Any) -> Any:
                function = self.context.resolve_value_type(method)
                # Left out here and filled in when it is lowered, a default would be compiled for twice.
                defaults = () if kwargs else _omitted(method, 1 + len(args))
                return function.get_call_type(self.context, (owner, *args, *defaults), kwargs).as_method()

        return types.BoundFunction(Bound, owner)


for _owner in (types.BaseNamedTuple, State):
    infer_getattr(type("_Methods", (_Methods,), {"key": _owner}))


def _omitted(method: Any, given: int) -> list[Any]:
    rest = list(inspect.signature(method).parameters.values())[given:]
    defaults = [parameter.default for parameter in rest]
    return [] if inspect.Parameter.empty in defaults else list(map(types.Omitted, defaults))


def _expose_method(method: FunctionType) -> None:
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
