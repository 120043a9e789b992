"""Arrays of records, whose fields read the same in compiled and in plain code."""

from typing import Any

import numpy as np

Records = Any  # NumPy's types do not know a record's fields.


def new_records(shape: int | tuple[int, ...], *fields: str) -> Records:
    return np.zeros(shape, [(field, np.float64) for field in fields]).view(np.recarray)
