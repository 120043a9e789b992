"""Each round's context, kept until its reward arrives."""

import math
from typing import NamedTuple

from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Shape
from nsbench.policies.pending import Pending, new_pending

_MOST_NUMBERS = 100_000_000


class Contexts(NamedTuple):
    """A note has the context's rows end to end, and then the time. A visitor's one row serves every arm."""

    pending: Pending
    size: int  # Of a row.
    step: int  # From one arm's row to the next.

    def keep(self, t: int, time: float, context: Floats) -> None:
        note = self.pending.notes[self.pending.keep(t, 0)]
        for place in range(context.size):
            note[place] = context.flat[place]
        note[-1] = time

    def present(self) -> int:
        """The place of the last that was kept."""
        return (self.pending.first[0] + self.pending.size[0] - 1) % len(self.pending.rounds)

    def settle(self, t: int) -> int:
        """The place of round t's, or −1 if that round was not observed."""
        return self.pending.settle(t)

    def copy_row(self, place: int, arm: int, features: Floats) -> None:
        for i in range(self.size):
            features[i] = self.pending.notes[place, arm * self.step + i]

    def time(self, place: int) -> float:
        return self.pending.notes[place, -1]


def new_contexts(horizon: int, shape: Shape) -> Contexts:
    return Contexts(new_pending(horizon, math.prod(shape) + 1), shape[-1], shape[-1] * (len(shape) == 2))


def require_room(regressions: int, features: int) -> None:
    if regressions * features**2 > _MOST_NUMBERS:
        raise UsageError(f"{regressions:,} arms with {features} features need too much memory. Use fewer.")
