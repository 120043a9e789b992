"""Machine code on disk, a file for each loop.

Numba's own cache goes by the path and the date of one source file. It would miss an edit to any other file,
and would be lost with a move or a fresh clone.
"""

import contextlib
import functools
import hashlib
import io
import os
import pickle
import sys
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from nsbench._common.files import atomic
from nsbench._common.paths import compiled_code_folder

_FILE = "loop.nbc"
_CHECKSUM_BYTES = 32
# Those of Numba's environment variables that change machine code.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "ENABLE_AVX", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")


def key_of(*contents: Any) -> str:
    return hashlib.sha256(repr([*contents, _toolchain()]).encode()).hexdigest()[:24]


def load(key: str, arg_types: tuple[Any, ...]) -> Any:
    """Numba's CompileResult. None if there is no such entry, or if it is damaged."""
    context, folder = cpu_target.target_context, compiled_code_folder() / key
    with contextlib.suppress(Exception):
        stored = (folder / _FILE).read_bytes()
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum == _checksum(key, content):
            with contextlib.suppress(OSError):
                os.utime(folder)  # So that pruning by age spares code in use.
            unpickler = _Unpickler(io.BytesIO(content))
            unpickler.arg_types = arg_types
            symbols, result = unpickler.load()
            if _provide(symbols, context):
                return CompileResult._rebuild(context, *result)
    return None


def store(key: str, result: Any) -> None:
    """Code that cannot be pickled, or a folder that cannot be written to, only costs time."""
    uses_python_objects = any(scope.consts for scope in result._find_referenced_environments())
    if uses_python_objects or result.library.has_dynamic_globals:  # Both belong to this process.
        return
    with contextlib.suppress(OSError, pickle.PicklingError, TypeError, AttributeError):
        buffer = io.BytesIO()
        pickler = _Pickler(buffer)
        pickler.arg_types = result.signature.args
        pickler.dump((_imported_symbols(result.library), result._reduce()))
        (compiled_code_folder() / key).mkdir(parents=True, exist_ok=True)
        with atomic(compiled_code_folder() / key / _FILE) as scratch:
            scratch.write_bytes(_checksum(key, buffer.getvalue()) + buffer.getvalue())


class _Pickler(pickle.Pickler):
    """The arguments' types name classes that another process may know by other names, or not at all."""

    arg_types: tuple[Any, ...]

    def persistent_id(self, value: Any) -> int | None:
        is_argument = isinstance(value, numba.types.Type) and value in self.arg_types
        return self.arg_types.index(value) if is_argument else None


class _Unpickler(pickle.Unpickler):
    arg_types: tuple[Any, ...]

    def persistent_load(self, place: int) -> Any:
        return self.arg_types[place]


def _imported_symbols(library: Any) -> list[str]:
    module = library._final_module
    declared = [value.name for value in (*module.functions, *module.global_variables) if value.is_declaration]
    return [name for name in declared if not name.startswith("llvm.")]


def _provide(symbols: list[str], context: Any) -> bool:
    """Starts no more of Numba than the code calls, as starting all of it takes longer than many a run."""
    for start in (lambda: None, lambda: rtsys.initialize(context), context.refresh):
        start()
        if all(map(llvm.address_of_symbol, symbols)):
            return True
    return False


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


@functools.cache
def _toolchain() -> list[Any]:
    """All that decides machine code, apart from the code that is compiled."""
    compiler = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
    versions = [sys.version, numba.__version__, np.__version__, llvm.llvm_version_info]
    processor = cpu_target.target_context.codegen().magic_tuple()
    return [compiler, versions, processor, [getattr(numba.config, name) for name in _SETTINGS]]
