"""Spares Numba the work that a policy's loop does not need, which is about half of it.

Numba optimises every function and makes machine code of it, together with all that it calls. A policy's parts
nest several deep, so the innermost would be compiled many times over. Here only the whole loop is.

These classes build on Numba's internals, which is why pyproject.toml caps its version. They are used for
nsbench's loops alone, and change no result.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from nsbench._compiler.numba_errors import Explaining
from nsbench._compiler.numba_lowering import ShortLowering

ENABLED = True  # A test turns it off, to show that the runs are the same.
# For what built-in code does not have: closures, `with`, array expressions and functions inlined by Numba.
_UNUSED_PASSES = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
)
# By the functions in a loop. Numba's repeated passes make a small loop up to a tenth faster, at little cost.
# They gain nothing in a larger one, and in the largest neither does unrolling, a third of LLVM's time.
_MOST_FOR_ALL_PASSES, _MOST_TO_UNROLL = 40, 90
_signatures: dict[Any, Any] = {}


class _Library(JITCodeLibrary):
    def __init__(self, codegen: Any, name: str, is_built_in: bool) -> None:
        super().__init__(codegen, name)
        self.is_built_in = is_built_in
        self.enable_object_caching()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout


class _PartLibrary(_Library):
    """Keeps a function's LLVM module as it is for the loop, and makes no machine code."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.callees: dict[Any, None] = {}  # Direct or not.

    def add_linking_library(self, library: Any) -> None:
        self.callees |= {library: None, **getattr(library, "callees", {})}

    def _optimize_final_module(self) -> None:
        self.module = self._final_module
        # Numba goes on to store a pointer in each of these variables, so they alone are made.
        variables = (str(one) for one in self.module.global_variables if one.linkage.name == "common")
        self._final_module = llvm.parse_assembly("\n".join(variables))

    def _get_module_for_linking(self) -> Any:
        whole = self.module.clone()
        for callee in self.callees:
            whole.link_in(getattr(callee, "module", None) or callee._get_module_for_linking(), preserve=True)
        _change_linkage(whole, "external", "linkonce_odr")
        return whole


class _LoopLibrary(_Library):
    def _optimize_final_module(self) -> None:
        # Or a function of the same name that another process compiled could be called in its place.
        functions = _change_linkage(self._final_module, "linkonce_odr", "internal")
        if not self.is_built_in or functions <= _MOST_FOR_ALL_PASSES:
            JITCodeLibrary._optimize_functions(self, self._final_module)
            super()._optimize_final_module()  # For users' code, it also removes needless reference counting.
            return
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization, options.slp_vectorization = True, False
        options.loop_unrolling = options.loop_interleaving = functions <= _MOST_TO_UNROLL
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        _loop_preparation().run(self._final_module, builder)
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


def _loop_preparation() -> Any:
    """Without these passes first, LLVM does not see that a `range` counts up, and vectorises no loop."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    passes.add_loop_rotate_pass()
    passes.add_instruction_combine_pass()
    passes.add_jump_threading_pass()
    return passes


def _change_linkage(module: Any, before: str, after: str) -> int:
    """Of the functions that were compiled from Python, and not those of Numba's runtime. Says how many."""
    found = [one for one in module.functions if not one.is_declaration and one.linkage.name == before]
    for function in found:
        function.linkage = after if function.name.startswith("_Z") else "linkonce_odr"
    return len(found)


class _CachedTyping:
    """Numba's typing context, with a memory. It would try dozens of templates for each `+` and each index."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, kwargs: Any) -> Any:
        key = (function, tuple(args), *dict(kwargs).items())
        if key not in _signatures:
            _signatures[key] = self._context.resolve_function_type(function, args, kwargs)
        return _signatures[key]


class _Pipeline(Compiler):
    library_class: type[_Library]

    def __init__(
        self, typing: Any, target: Any, library: Any, args: Any, result: Any, flags: Any, *rest: Any
    ) -> None:
        flags.boundscheck = flags.nrt  # Only users' code has the runtime, and it may pass any arm.
        self.is_built_in = not flags.nrt
        typing = _CachedTyping(typing) if ENABLED and self.is_built_in else typing
        super().__init__(typing, target, library, args, result, flags, *rest)

    def define_pipelines(self) -> Any:
        (manager,) = super().define_pipelines()
        if ENABLED and self.is_built_in:
            manager.passes = [
                (ShortLowering if step is typed_passes.NativeLowering else step, about)
                for step, about in manager.passes
                if step not in _UNUSED_PASSES
            ]
            manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        if ENABLED:
            codegen = self.state.targetctx.codegen()
            self.state.library = self.library_class(codegen, function.__qualname__, self.is_built_in)
        return super().compile_extra(function)


class PartPipeline(Explaining, _Pipeline):
    """For a built-in function, which is only ever inlined."""

    library_class = _PartLibrary


class LoopPipeline(_Pipeline):
    library_class = _LoopLibrary
