"""A log's rows as arrays."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask


class LogRows(NamedTuple):
    """A log's columns. `reward` is a row's total over its `trials`, and `row` its place in the files."""

    arm: Ints
    reward: Floats
    trials: Ints
    time: Floats | None = None
    propensity: Floats | None = None
    unit: Ints | None = None
    row: Ints | None = None
    segment: Ints | None = None
    live: Ints | None = None  # In a Bandit's journal, the row's audience: its live arms and time zone.

    def take(self, kept: Ints | Mask) -> "LogRows":
        return LogRows._make(None if column is None else column[kept] for column in self)

    @property
    def are_totals(self) -> bool:
        return bool(self.trials.max() > 1)

    @property
    def rewarded(self) -> Floats:
        """Each row's number of trials with a reward."""
        return self.reward if self.are_totals else 1.0 * (self.reward != 0)

    @property
    def are_clicks(self) -> bool:
        return self.are_totals or bool(np.isin(self.reward, (0, 1)).all())
