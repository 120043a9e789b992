"""How a policy says that it has detected a change, so that reports can score it."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Ints

MAX_ALARMS = 1 << 14


class Alarms(NamedTuple):
    """A policy's record of its alarms. A run finds it among the policy's parts, at any depth."""

    kept: Ints  # A row for each alarm: its round and its arm.
    sounded: Ints  # One number.

    def sound(self, t: int, arm: int) -> None:
        """The reward of round `t` has shown a change in `arm`, which may be EVERY_ARM."""
        row = self.sounded[0]
        if row < len(self.kept):
            self.kept[row, 0], self.kept[row, 1] = t, arm
        self.sounded[0] = row + 1

    def alarms_raised(self) -> Ints | None:
        """None if there were too many to keep."""
        return self.kept[: self.sounded[0]] if self.sounded[0] <= len(self.kept) else None


def new_alarms() -> Alarms:
    """Room for 16,384 alarms. `sound(t, arm)` records one, and an arm of -1 stands for all.

    >>> from nsbench.policies import new_alarms
    >>> alarms = new_alarms()
    >>> alarms.sound(40, 2)
    >>> alarms.alarms_raised().tolist()
    [[40, 2]]
    """
    return Alarms(np.zeros((MAX_ALARMS, 2), np.int64), np.zeros(1, np.int64))
