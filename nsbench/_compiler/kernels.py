"""Functions that run compiled even when plain Python calls them."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def always_compiled(function: F) -> F:
    """For arithmetic that is too slow to interpret. Every call must pass the same types, by position."""
    entry_points: list[Callable[..., Any]] = []

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        if not entry_points:
            from nsbench._compiler.numba_compiler import compile_for

            entry_points.append(compile_for(function, args))
        return entry_points[0](*args)

    call.interpreted = function  # type: ignore[attr-defined]
    return cast(F, call)
