"""Named numbers that a policy can change, which a NamedTuple's own fields are not."""

from typing import Any

import numpy as np

Records = Any  # A record array reads the same compiled and plain. NumPy's types lack its fields.


def new_records(shape: int | tuple[int, ...], *fields: str) -> Records:
    return np.zeros(shape, [(field, np.float64) for field in fields]).view(np.recarray)


def one_record(**values: float) -> Records:
    records = new_records(1, *values)
    records[0] = tuple(values.values())
    return records
