"""Checks a factory's arguments and parts. Compiled code would take a wrong one for a crash or a riddle."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast

from nsbench._common.errors import UsageError
from nsbench._common.params import checked
from nsbench._common.types import MAX_ARMS, Length, Range

F = TypeVar("F", bound=Callable[..., Any])
_SIZES = {"n_arms": Annotated[int, Range(1, MAX_ARMS)], "horizon": Length}


def checks_arguments(factory: F) -> F:
    """Holds a call from Python to the annotations, as a config's values are held to them."""
    signature = inspect.signature(factory)

    @functools.wraps(factory)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{factory.__name__}({', '.join(signature.parameters)}): {error}") from None
        for name, value in given.items():
            annotation = _SIZES.get(name, signature.parameters[name].annotation)
            given[name] = checked(f"{factory.__name__}: {name}", value, annotation)
        return factory(**given)

    return cast(F, call)


def check_parts(n_arms: int | None = None, /, **parts: tuple[Any, type]) -> None:
    """Each part, given with its protocol, must have all that it lists, and be for the same number of arms."""
    arms = {} if n_arms is None else {"n_arms": n_arms}
    for role, (part, protocol) in parts.items():
        if isinstance(part, type) or inspect.isfunction(part):
            raise UsageError(f"{role} is {part.__name__} itself. Call it, and pass what it builds.")
        kind: type = type(part)
        for name, arguments in _members(protocol).items():
            if not hasattr(part, name) or not _takes(kind, name, arguments):
                wanted = name if arguments is None else f"{name}({', '.join(arguments)})"
                raise UsageError(
                    f"{role} must be a {protocol.__name__}, and {kind.__name__} has no {wanted}."
                )
        if count := getattr(getattr(part, "tally", part), "n_arms", None):
            arms[role] = count
    if len(set(arms.values())) > 1:
        counts = ", ".join(f"{role}: {count}" for role, count in arms.items())
        raise UsageError(
            f"the parts are for different numbers of arms ({counts}). Give each the same n_arms."
        )


@functools.lru_cache(maxsize=256)
def names_available(method: Callable[..., Any]) -> bool:
    return "available" in inspect.signature(method).parameters


@functools.cache
def _members(protocol: type) -> dict[str, tuple[str, ...] | None]:
    """Each method with its arguments, and each attribute with None."""
    return {
        name: tuple(inspect.signature(member).parameters)[1:] if inspect.isfunction(member) else None
        for name, member in inspect.getmembers(protocol)
        if not name.startswith("_")
    }


@functools.lru_cache(maxsize=256)
def _takes(kind: type, name: str, arguments: tuple[str, ...] | None) -> bool:
    method = inspect.getattr_static(kind, name, None)
    try:
        if arguments is not None and inspect.isfunction(method):
            inspect.signature(method).bind("self", *arguments, *["available"] * names_available(method))
    except TypeError:
        return False
    return True
