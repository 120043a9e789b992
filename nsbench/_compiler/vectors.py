"""Arithmetic on 32 single-precision numbers at once, for small dense networks.

Here a vector is a NumPy array. In compiled code it lives in the processor's registers, and takes +, −, *
and / with another or with a number. Numba's own vectoriser would keep a product's sums in memory.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDTH = 32
Matrix = NDArray[np.float32]  # Its rows are contiguous, and a whole number of vectors long.
Vector = Any


def spread(number: float) -> Vector:
    return np.full(WIDTH, number, np.float32)


def load(matrix: Matrix, row: int, column: int) -> Vector:
    return matrix[row, column : column + WIDTH].copy()


def store(matrix: Matrix, row: int, column: int, vector: Vector) -> None:
    matrix[row, column : column + WIDTH] = vector


def multiply_add(number: float, vector: Vector, addend: Vector) -> Vector:
    return np.float32(number) * vector + addend


def where_positive(gate: Vector, vector: Vector) -> Vector:
    """`vector` where `gate` is above 0, and 0 elsewhere."""
    return np.where(gate > 0, vector, np.float32(0))


def root(vector: Vector) -> Vector:
    return np.sqrt(vector)


def total(vector: Vector) -> float:
    return float(vector.sum())


def multiply(product: Matrix, left: Matrix, right: Matrix) -> None:
    """product = left @ right, where `left` may be transposed. Two rows at once keep the multipliers busy."""
    for column in range(0, product.shape[1], WIDTH):
        for upper in range(0, len(product), 2):
            lower = min(upper + 1, len(product) - 1)
            upper_sum = lower_sum = spread(0.0)
            for inner in range(len(right)):
                factors = load(right, inner, column)
                upper_sum = multiply_add(left[upper, inner], factors, upper_sum)
                lower_sum = multiply_add(left[lower, inner], factors, lower_sum)
            store(product, upper, column, upper_sum)
            store(product, lower, column, lower_sum)


def transpose(transposed: Matrix, matrix: Matrix) -> None:
    for row in range(len(transposed)):
        for column in range(len(matrix)):
            transposed[row, column] = matrix[column, row]


def aligned_zeros(rows: int, columns: int) -> Matrix:
    """On a 64-byte boundary, so that no load straddles two cache lines."""
    room = np.zeros(rows * columns + 16, np.float32)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + rows * columns].reshape(rows, columns)
