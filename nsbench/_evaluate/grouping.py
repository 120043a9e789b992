"""Sums and ratios over groups of rows."""

from typing import Any

import numpy as np

from nsbench._common.types import Floats, Ints, Mask


def numbered(*keys: Any) -> Ints:
    """Numbers the different combinations of the keys, from 0 and in rising order."""
    numbers = np.unique(keys[0], return_inverse=True)[1]
    for key in map(numbered, keys[1:]):
        numbers = np.unique(numbers * (key.max() + 1) + key, return_inverse=True)[1]
    return numbers


def numbered_with_blanks(codes: Ints, is_blank: Mask) -> Ints:
    """As for visitors, of whom each blank is another."""
    return numbered(np.where(is_blank, -1 - np.arange(len(codes)), codes))


def sum_table(rows: Ints, columns: Ints, values: Any, shape: tuple[int, int]) -> Floats:
    """The sum of the values that fall in each row and column."""
    return np.bincount(rows * shape[1] + columns, values, shape[0] * shape[1]).reshape(shape).astype(float)


def group_sums(group: Ints, values: Any) -> Floats:
    """For each row, the sum over its group."""
    return np.bincount(group, values)[group].astype(float)


def ratio(top: Any, bottom: Any) -> Floats:
    """0 where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=np.greater(bottom, 0))
