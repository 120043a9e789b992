"""The two shapes of a context, and the checks on one that a user gives."""

from typing import Any

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import MAX_FEATURES, NO_CONTEXT, Floats, Mask, Shape

CONTEXT_WORDS = {"visitor": "features of the visitor", "arms": "features of each arm"}
LARGEST_FEATURE = 1e100  # Sums of squares must stay finite.


def kind_of_context(shape: Shape) -> str:
    return "none" if shape == NO_CONTEXT else "visitor" if len(shape) == 1 else "arms"


def checked_shape(shape: Shape, what: str, n_arms: int) -> Shape:
    if shape[:-1] not in ((), (n_arms,)) or not shape or min(shape) < 1:
        raise UsageError(
            f"{what} has shape {shape}. It must be (d,), for d features of the visitor, "
            f"or ({n_arms}, d), with a row for each arm."
        )
    if shape[-1] > MAX_FEATURES:
        raise UsageError(
            f"{what} has {shape[-1]:,} features, and the limit is {MAX_FEATURES}. Leave out IDs."
        )
    return shape


def checked_context(
    values: Any, what: str, n_arms: int, shape: Shape | None = None, live: Mask | None = None
) -> Floats:
    """A new array. `shape` is that of the earlier ones. An arm that is not `live` may have NaN."""
    try:
        context = np.array(values, float, order="C")
    except (TypeError, ValueError, OverflowError):
        raise UsageError(
            f"{what} must be numbers, in a list or in rows of one length, not {values!r:.60}. "
            "Give a category as a 0 or a 1 for each of its values."
        ) from None
    if shape is None:
        checked_shape(context.shape, what, n_arms)
    elif context.shape != shape:
        raise UsageError(
            f"{what} has shape {context.shape}, not {shape}. Give every round the same features."
        )
    if live is not None and context.ndim == 2:
        context[~live] = 0.0
    if not (is_usable := np.abs(context) <= LARGEST_FEATURE).all():
        *arm, feature = place = np.argwhere(~is_usable)[0].tolist()
        of_arm = f" of arm {arm[0]}" if arm else ""
        raise UsageError(
            f"{what} has {str(context[*place]).replace('nan', 'NaN')} for feature {feature}{of_arm}, counted "
            "from 0. Put a usual value in its place."
        )
    return context
