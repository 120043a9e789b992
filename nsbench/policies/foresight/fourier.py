"""A fast Fourier transform. Compiled code cannot call NumPy's."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Fourier(NamedTuple):
    """Stockham's algorithm, which goes back and forth between two rows and needs no reordering."""

    rows: NDArray[np.complex128]
    roots: NDArray[np.complex128]  # The first half of the roots of unity, for the longest transform.

    def transform(self, size: int) -> int:
        """Of the first `size` numbers in row 0, a power of two. Returns the row that holds the result."""
        rows, source, stride, half = self.rows, 0, 1, size // 2
        while stride < size:
            spacing = len(self.roots) // half
            for start in range(0, half, stride):
                root = self.roots[start * spacing]
                for place in range(start, start + stride):
                    low, high = rows[source, place], rows[source, place + half]
                    rows[1 - source, start + place] = low + high
                    rows[1 - source, start + place + stride] = (low - high) * root
            source, stride = 1 - source, 2 * stride
        return source


def new_fourier(longest: int) -> Fourier:
    return Fourier(np.zeros((2, longest), complex), np.exp(-2j * np.pi * np.arange(longest // 2) / longest))
