"""Cuts Numba's account of a failure, a page for each level of calls, down to its cause and its place."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core.compiler import Compiler
from numba.core.errors import NumbaError, TypingError

from nsbench._common.errors import CompileError

# Numba hands a caller only the text of its callee's error, so the cause travels up between these marks.
_MARKED = re.compile("⟦(.*?)⟧")
_COLOURS = re.compile(r"\x1b\[\d+m")
_FRAMING = re.compile(r"Failed in \w+ mode pipeline|- Resolution failure|Exception of type|raised from")
_NO_RUNTIME = re.compile("NRT required but not enabled|Only accept returning of array passed into")
_ALLOCATES = (
    "built-in code cannot allocate, as a new array, a list or a method such as max() does. "
    "Make the array in the factory, and write the loop out"
)


class Explaining(Compiler):
    """A pipeline whose errors name their cause."""

    def compile_extra(self, function: Any) -> Any:
        try:
            return super().compile_extra(function)
        except Exception as error:
            raise TypingError(f"⟦{_account(function, error)}⟧") from error


@contextlib.contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except NumbaError as error:
        account = _marked(error) or f"the policy: {_cause(error)}"
        raise CompileError(f"cannot compile {account}. compiled=false runs it as plain Python.") from error


def _marked(error: Exception) -> str:
    return found[1] if (found := _MARKED.search(str(error))) else ""


def _account(function: FunctionType, error: Exception) -> str:
    """The innermost failure, and if that is in nsbench, the line of the user's that led to it."""
    line = getattr(getattr(error, "loc", None), "line", None)
    file = function.__code__.co_filename
    if not line or getattr(error, "loc").filename != file:  # noqa: B009 (not every error has one)
        line = function.__code__.co_firstlineno
    file = function.__globals__.get("__file__", file)  # Pickling drops the name from the code.
    place = f"{function.__qualname__} ({Path(file).name}, line {line})"
    inner = _marked(error)
    if not inner:
        return f"{'built-in ' * is_built_in(function)}{place}: {_cause(error)}"
    return (
        f"{place}, which calls {inner}"
        if inner.startswith("built-in ") and not is_built_in(function)
        else inner
    )


def _cause(error: Exception) -> str:
    text = _COLOURS.sub("", str(error))
    if _NO_RUNTIME.search(text):
        return _ALLOCATES
    lines = [line.strip() for line in text.splitlines() if line.strip() and not _FRAMING.search(line)]
    cause = lines[0] if lines else type(error).__name__
    if cause.endswith("found for signature:"):
        cause = f"Numba cannot do {lines[1].removeprefix('>>> ')}"
        if reason := re.search(r"specific error:\s+\w+: (?!Failed in)(.+)", text):
            cause += f": {reason[1]}"
    for _ in range(4):  # A NamedTuple is spelt out with all its fields, and theirs.
        cause = re.sub(
            r"\b([A-Z]\w*)\((?:[^()]|\([^()]*\))*\barray\([^()]*\)(?:[^()]|\([^()]*\))*\)", r"\1", cause
        )
    cause = re.sub(r"(?<=\w)#[0-9a-f]{12}", "", cause)  # Or it has a digest of them.
    return cause.rstrip(".:")


def is_built_in(function: FunctionType) -> bool:
    return function.__module__.startswith("nsbench.")
