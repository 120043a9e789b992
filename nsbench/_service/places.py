"""Gives named arms their places among a policy's."""

from collections.abc import Iterable

import numpy as np

from nsbench._common.types import Mask
from nsbench._store.journal import Arm, Journal


class Places:
    """Arms take their places as they appear, and keep them."""

    def __init__(self, room: int, journal: Journal) -> None:
        self._room, self._journal = room, journal
        self.arms: list[Arm] = []
        self.of_arm: dict[Arm, int] = {}

    def needed_with(self, arms: Iterable[Arm]) -> int:
        return len(self.arms) + sum(arm not in self.of_arm for arm in arms)

    def mask(self, live: int) -> Mask:
        """For one of the journal's lists of live arms."""
        mask = np.zeros(self._room, bool)
        for arm in self._journal.live_arms(live):
            if arm not in self.of_arm:
                self.of_arm[arm] = len(self.arms)
                self.arms.append(arm)
            mask[self.of_arm[arm]] = True
        return mask
