"""Arithmetic that compiled policies cannot leave to NumPy, which would allocate."""

from nsbench._common.types import Floats


def dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total
