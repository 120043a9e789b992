"""Which objects can be compiled: NamedTuples of arrays, numbers and other such tuples."""

from typing import Any

import numpy as np


def can_compile(value: Any) -> bool:
    if is_named_tuple(value):
        return all(can_compile(field) for field in value)
    if isinstance(value, np.ndarray):
        return value.dtype != object
    return isinstance(value, int | float | np.number | np.bool_) or value is None


def is_named_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")
