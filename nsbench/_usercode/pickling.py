"""Pickles a class from a notebook by value, to the same bytes in every process."""

import functools
import inspect
import io
import pickle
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
            if not (isinstance(value, type) and isinstance(reduced, tuple)) or reduced[0] is type:
                return reduced  # `type` rebuilds NoneType and its like, which have no tag.
            make, args, *state = reduced  # By pickle's protocol.
            named = zip(inspect.signature(make).parameters, args, strict=False)
            return make, tuple(None if name == "class_tracker_id" else arg for name, arg in named), *state

    buffer = io.BytesIO()
    Pickler(buffer).dump(target)
    return buffer.getvalue()
