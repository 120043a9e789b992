"""Pickles a class from a notebook by value, to the same bytes in every process."""

import enum
import functools
import io
import pickle
import types
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any


def pickle_by_value(target: Any, modules: Sequence[ModuleType]) -> bytes:
    """`target` with all that it uses from `modules`, which a worker then does not need."""
    import cloudpickle

    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return _pickled_as_copy(target)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


@functools.lru_cache(maxsize=64)
def unpickle(pickled: bytes) -> Callable[..., Any]:
    return pickle.loads(pickled)


def _pickled_as_copy(target: Any) -> bytes:
    """cloudpickle would load a class onto the original, which alters it, by a tag that is new each time."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            reduced = super().reducer_override(value)
            is_by_value = isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2
            if not is_by_value:
                return reduced
            # By pickle's protocol, the first two items make the object and the rest fill it in.
            return (
                _empty_class,
                (type(value), value.__name__, value.__bases__, _body_of(value)),
                *reduced[2:],
            )

    buffer = io.BytesIO()
    Pickler(buffer).dump(target)
    return buffer.getvalue()


def _body_of(kind: type) -> dict[str, Any]:
    """What a class must have as it is made, and cannot be given later."""
    body = {
        key: vars(kind)[key] for key in ("__module__", "__slots__", "__orig_bases__") if key in vars(kind)
    }
    if isinstance(kind, enum.EnumType):
        body |= {name: member.value for name, member in kind.__members__.items()}  # type: ignore[var-annotated]
    return body | {"__qualname__": kind.__qualname__}


def _empty_class(metaclass: type, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> type:
    def fill(namespace: dict[str, Any]) -> None:
        for key, value in body.items():  # An Enum's namespace takes note of each.
            namespace[key] = value

    return types.new_class(name, bases, {"metaclass": metaclass}, fill)
