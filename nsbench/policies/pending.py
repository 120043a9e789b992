"""What a policy knew when it chose, kept until that round's reward arrives."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints

_MOST_ROUNDS, _MOST_NUMBERS = 1 << 20, 1 << 24


class Pending(NamedTuple):
    """A queue of choices, each with a row of notes. Rewards arrive in order, so the oldest is settled first.

    It starts from the top whenever it is empty, so without late rewards only one row is ever touched.
    """

    rounds: Ints
    arms: Ints
    notes: Floats
    first: Ints
    size: Ints

    @property
    def longest_wait(self) -> int:
        return len(self.rounds)

    def keep(self, t: int, arm: int) -> int:
        """The row of `notes` for what the choice rested on. A full queue loses its oldest."""
        if self.size[0] == len(self.rounds):
            self.pop()
        place = self.first[0] + self.size[0]
        place -= len(self.rounds) * (place >= len(self.rounds))
        self.size[0] += 1
        self.rounds[place], self.arms[place] = t, arm
        return place

    def has_due(self, t: int) -> bool:
        """Whether round t's reward settles the oldest choice: its own, or one that was passed over."""
        return self.size[0] > 0 and self.rounds[self.first[0]] <= t

    def pop(self) -> int:
        """Removes the oldest choice, and gives its place, which holds it until the next `keep`."""
        place = self.first[0]
        self.size[0] -= 1
        self.first[0] = place + 1 if self.size[0] > 0 and place + 1 < len(self.rounds) else 0
        return place

    def settle(self, t: int) -> int:
        """The row of `notes` for round t, whichever arm was played; −1 if the policy made no choice then."""
        found = -1
        while self.has_due(t):
            place = self.pop()
            found = place if self.rounds[place] == t else -1
        return found

    def recall(self, t: int, arm: int) -> int:
        """The row of `notes` for this pull; −1 if the policy did not choose it, as when it is fed a log."""
        place = self.settle(t)
        return place if place >= 0 and self.arms[place] == arm else -1


def new_pending(horizon: int, notes: int) -> Pending:
    """Memory that is never touched costs nothing."""
    room = max(1, min(horizon, _MOST_ROUNDS, _MOST_NUMBERS // max(notes, 1)))
    rounds, arms = np.empty((2, room), np.int64)
    return Pending(rounds, arms, np.empty((room, notes)), np.zeros(1, np.int64), np.zeros(1, np.int64))
