"""Spares Numba the work on a function that is only ever inlined.

Numba optimises every function and makes machine code of it, together with all that it calls. A policy's parts
nest several deep, so the innermost would be compiled as many times, and only the last time counts.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary

from nsbench._compiler.numba_errors import Explaining


class _Unfinished(JITCodeLibrary):
    """Keeps its LLVM module as it is for the caller, and leaves nothing to be made into machine code."""

    def _optimize_final_module(self) -> None:
        self._for_callers = self._final_module.clone()
        for module, linkage in (
            (self._for_callers, "linkonce_odr"),
            (self._final_module, "available_externally"),
        ):
            for function in module.functions:
                if not function.is_declaration and function.linkage.name != "internal":
                    function.linkage = linkage

    def _get_module_for_linking(self) -> Any:
        return self._for_callers


class _BuiltIn(Explaining):
    def __init__(
        self, typing: Any, target: Any, library: Any, args: Any, result: Any, flags: Any, *rest: Any
    ) -> None:
        flags.boundscheck = flags.nrt  # Only users' code has the runtime, and it may pass any arm.
        super().__init__(typing, target, library, args, result, flags, *rest)


class _Pipeline(_BuiltIn):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


# These methods are private to Numba. Without them, compiling takes longer and gives the same code.
_HOOKS = ("_optimize_final_module", "_get_module_for_linking")
ONLY_INLINED: dict[str, Any] = {"forceinline": True, "no_cfunc_wrapper": True, "pipeline_class": _BuiltIn}
if all(hasattr(JITCodeLibrary, name) for name in _HOOKS):
    ONLY_INLINED["pipeline_class"] = _Pipeline
