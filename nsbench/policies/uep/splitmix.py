"""The network's random numbers. `update` is given no generator, so it keeps one: SplitMix64 (Steele, Lea and
Flood 2014), whose whole state is one integer."""

import math

import numpy as np

from nsbench._common.types import Ints


def uniform(stream: Ints) -> float:
    """In (0, 1)."""
    bits = np.uint64(stream[0]) + np.uint64(0x9E3779B97F4A7C15)
    stream[0] = np.int64(bits)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (float((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) * 2.0**-52


def normal_pair(stream: Ints) -> tuple[float, float]:
    """Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
        squared = x * x + y * y
        if squared < 1:
            scale = math.sqrt(-2 * math.log(squared) / squared)
            return x * scale, y * scale
