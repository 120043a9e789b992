"""Turns any reward into 0 or 1, for policies whose model has no other."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Ints, Rng

_MODULUS, _MULTIPLIER = 2**31 - 1, 48271


class Coin(NamedTuple):
    """`update` is given no generator, so this keeps its own (MINSTD), which the first choice seeds."""

    state: Ints

    def seed(self, rng: Rng) -> None:
        if self.state[0] == 0:
            self.state[0] = 1 + int(rng.random() * (_MODULUS - 1))

    def toss(self, reward: float) -> bool:
        """True with probability `reward`."""
        if not 0 < reward < 1:
            return reward >= 1
        self.state[0] = max(self.state[0], 1) * _MULTIPLIER % _MODULUS
        return bool(self.state[0] < reward * _MODULUS)


def new_coin() -> Coin:
    return Coin(np.zeros(1, np.int64))
