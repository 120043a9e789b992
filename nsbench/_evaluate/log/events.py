"""A log's rows, and the sums that are taken over them."""

from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask

HOUR, DAY, WEEK = 3600, 24 * 3600, 7 * 24 * 3600
MONDAY = 4 * DAY  # The first of 1970, in seconds.


class Events(NamedTuple):
    """A log's columns. `reward` is a row's total over its `trials`, and `row` its place in the files."""

    arm: Ints
    reward: Floats
    trials: Ints
    time: Floats | None = None
    propensity: Floats | None = None
    unit: Ints | None = None
    row: Ints | None = None

    def take(self, rows: Ints | Mask) -> "Events":
        return Events._make(None if column is None else column[rows] for column in self)

    @property
    def are_totals(self) -> bool:
        return bool(self.trials.max() > 1)

    @property
    def paid(self) -> Floats:
        """Each row's number of trials with a reward."""
        return self.reward if self.are_totals else 1.0 * (self.reward != 0)

    @property
    def are_clicks(self) -> bool:
        return self.are_totals or bool(np.isin(self.reward, (0, 1)).all())


def numbered(*keys: Any) -> Ints:
    """Numbers the different combinations of the keys, from 0 and in rising order."""
    numbers = np.unique(keys[0], return_inverse=True)[1]
    for key in map(numbered, keys[1:]):
        numbers = np.unique(numbers * (key.max() + 1) + key, return_inverse=True)[1]
    return numbers


def table(rows: Ints, columns: Ints, values: Any, shape: tuple[int, int]) -> Floats:
    """The sum of the values that fall in each row and column."""
    return np.bincount(rows * shape[1] + columns, values, shape[0] * shape[1]).reshape(shape).astype(float)


def group_sums(group: Ints, values: Any) -> Floats:
    """For each row, the sum over its group."""
    return np.bincount(group, values)[group].astype(float)


def ratio(top: Any, bottom: Any) -> Floats:
    """0 where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=np.greater(bottom, 0))
