"""Warns of a reward that is so large that one would outweigh all the others."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

# Times the largest reward so far, or 1. A policy that learns the scale is allowed more, and most at first.
_USUAL_LEAP, _LEAP_WITH_A_LEARNT_SCALE, _LARGEST_FIRST = 10, 100, 1e5


def largest_after(rewards: ArrayLike, largest: float, name: str, learns_scale: bool) -> float:
    """`largest` is the size of the largest earlier reward."""
    sizes = np.abs(np.ravel(rewards).astype(float))
    before = np.maximum.accumulate(np.append(largest, sizes))
    usual = np.clip(before[:-1], 1, 1e300)
    if learns_scale:
        limits = np.where(before[:-1] > 0, _LEAP_WITH_A_LEARNT_SCALE * usual, _LARGEST_FIRST)
    else:  # After one warning, the next needs a further leap.
        limits = _USUAL_LEAP * np.where(usual > _USUAL_LEAP, usual, 1)
    for wild in np.ravel(rewards)[sizes > limits][:1]:
        fix = "Cap it, or check its unit." if learns_scale else "Scale the rewards to [0, 1]."
        warnings.warn(
            f"a reward of {wild:g} is far out of scale, and may mislead {name} for good. {fix}",
            stacklevel=3,
        )
    return float(before[-1])
