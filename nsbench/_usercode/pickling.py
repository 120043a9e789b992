"""Pickles a class from a notebook by value, to the same bytes in every process."""

import functools
import io
import pickle
import re
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

_TAG = re.compile("[0-9a-f]{32}")  # A UUID.


def pickle_by_value(target: Any, modules: Sequence[ModuleType]) -> bytes:
    """`target` with all that it uses from `modules`, which a worker then does not need."""
    import cloudpickle

    _require_copies()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return _untagged(target)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


@functools.lru_cache(maxsize=64)
def unpickle(pickled: bytes) -> Callable[..., Any]:
    return pickle.loads(pickled)


def _untagged(target: Any) -> bytes:
    """cloudpickle tags a class, so as to load it onto the original. That would alter the user's class and
    freeze its globals, and the random tag would change the digest. Untagged, it loads as a copy."""
    import cloudpickle

    class Untagged(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            reduced = super().reducer_override(value)
            if not (isinstance(value, type) and isinstance(reduced, tuple)):
                return reduced
            make, args, *state = reduced
            args = tuple(None if isinstance(arg, str) and _TAG.fullmatch(arg) else arg for arg in args)
            return (make, args, *state)

    buffer = io.BytesIO()
    Untagged(buffer).dump(target)
    return buffer.getvalue()


def _require_copies() -> None:
    """The form of the tag is not part of cloudpickle's API, so a class of our own goes first."""

    class Probe:
        pass

    if pickle.loads(_untagged(Probe)) is Probe:
        raise pickle.PicklingError("this version of cloudpickle cannot copy a class")
