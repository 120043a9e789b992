"""What a policy's `trace()` says of each arm, beside the true mean."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nsbench._common.types import Floats

# The columns that traces.parquet has of its own.
_TAKEN = ("env", "policy", "seed", "t", "arm", "played", "mean")


def traced(policy: Any, means: Floats) -> dict[str, Floats]:
    trace = policy.trace()
    if not isinstance(trace, Mapping):
        raise TypeError(f"trace() must return a dict of names and numbers, not {type(trace).__name__}")
    columns = {"mean": means}
    for name, values in trace.items():
        try:
            column = np.broadcast_to(np.asarray(values, float), means.shape)
        except (TypeError, ValueError):
            raise ValueError(
                f"trace()[{name!r}] must be a number, or one for each of {len(means)} arms"
            ) from None
        columns[f"policy_{name}" if name in _TAKEN else str(name)] = column
    return columns
