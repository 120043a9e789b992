"""The rewards, added up by slot: a stretch of rounds that have the same time and features."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench.policies.auto_context.filters import Workings
from nsbench.policies.records import Records

NO_ENTRY = -1
_ROOM, _ROOM_PER_ARM = 12_000, 16

# One filter's part in one slot: its rewards, and then what the filter made of them.
_NUMBERS = (
    "time",
    "pulls",
    "total",
    "squares",
    "is_jump",
    "forecast",
    "variance",
    "noise",
    "surprise",
    "precision",
)
_ENTRY = np.dtype([("which", np.int64), *((name, float) for name in _NUMBERS)])


class History(NamedTuple):
    """A slot has an entry for each arm that was pulled in it and, once it is closed, the shared filter's."""

    entries: Records
    vectors: Floats  # Each entry's Workings.
    size: Ints
    first_open: Ints  # The open slot's first entry. It is `size` if there is none.
    open_entries: Ints  # Each filter's entry in the open slot.
    is_whole: Ints  # 1 until it has filled up and been cleared.

    def workings(self, place: int) -> Workings:
        return Workings(self.vectors[place, 0], self.vectors[place, 1], self.vectors[place, 2])

    def has_open_slot(self) -> bool:
        return self.size[0] > self.first_open[0]

    def open_time(self) -> float:
        return self.entries[self.first_open[0]].time

    def add_entry(self, which: int, time: float, features: Floats) -> None:
        place = self.open_entries[which] = self.size[0]
        self.size[0] += 1
        entry = self.entries[place]
        entry.which, entry.time, entry.pulls, entry.total, entry.squares = which, time, 0.0, 0.0, 0.0
        entry.is_jump = 0.0
        for i in range(len(features)):
            self.vectors[place, 0, i] = features[i]

    def add_reward(self, arm: int, reward: float) -> None:
        entry = self.entries[self.open_entries[arm]]
        entry.pulls += 1
        entry.total += reward
        entry.squares += reward * reward

    def close_slot(self) -> None:
        first = self.first_open[0]
        self.add_entry(len(self.open_entries) - 1, self.open_time(), self.vectors[first, 0])
        for place in range(first, self.size[0]):
            self.open_entries[self.entries[place].which] = NO_ENTRY
        self.first_open[0] = self.size[0]

    def is_full(self) -> bool:
        """Whether another slot might not fit."""
        return self.size[0] + len(self.open_entries) > len(self.entries)

    def clear(self) -> None:
        self.size[0] = self.first_open[0] = self.is_whole[0] = 0


def new_history(n_arms: int, n_features: int) -> History:
    room = _ROOM + _ROOM_PER_ARM * n_arms
    entries, vectors = np.zeros(room, _ENTRY).view(np.recarray), np.zeros((room, 3, n_features))
    size, first_open = np.zeros((2, 1), np.int64)
    return History(entries, vectors, size, first_open, np.full(n_arms + 1, NO_ENTRY), np.ones(1, np.int64))
