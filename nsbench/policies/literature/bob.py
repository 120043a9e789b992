"""Bandit-over-Bandit (Cheung, Simchi-Levi and Zhu), in its K-armed case."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Length, Mask, NonNegative, Positive, Rng
from nsbench.policies.compose import as_chooser
from nsbench.policies.exponential import Exp3, exp3
from nsbench.policies.memories import LastRounds, sliding_window
from nsbench.policies.pending import new_pending
from nsbench.policies.protocols import Rule
from nsbench.policies.restarts import MAX_KEPT_ROUNDS


class Bob(NamedTuple):
    """In each block of H rounds, Exp3 picks the window of a fresh SW-UCB.

    The windows are floor(H^(j/Δ)) for j = 0..Δ, with Δ = ceil(ln H), and none is above 2^20. Exp3 is paid
    ½ + (the block's reward) / Q, where Q = 2H + 4σ·sqrt(H ln(T / √H)). A reward that comes late is paid to
    the block that earned it, and joins the window of the block that is under way.
    """

    memory: LastRounds  # Of the longest window.
    rule: Any
    chooser: Exp3
    length: int
    scale: float  # 1 / Q
    windows: Ints
    window: Ints
    block: Ints
    choices: Ints  # For each block that has not been paid for, or else −1. A ring.
    earned: Floats

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        if t >= (self.block[0] + 1) * self.length:
            self.block[0] = block = t // self.length
            self.choices[block % len(self.choices)] = choice = self.chooser.select(block, rng)
            self.window[0], self.memory.slot[0] = self.windows[choice], 0
            for arm in range(len(self.memory.tally.pulls)):
                self.memory.tally.forget(arm)
        return self.rule.choose(self.memory.tally, t, rng, available)

    def update(self, t: int, arm: int, reward: float) -> None:
        memory, window = self.memory, self.window[0]
        LastRounds(memory.tally, memory.arms[:window], memory.rewards[:window], memory.slot).update(
            t, arm, reward
        )
        self.earned[0] += reward
        if (t + 1) % self.length == 0:
            block = t // self.length
            place = block % len(self.choices)
            if self.choices[place] >= 0:
                self.chooser.update(block, self.choices[place], 0.5 + self.earned[0] * self.scale)
            self.choices[place], self.earned[0] = -1, 0.0


def bob(
    n_arms: int,
    horizon: int,
    rule: Rule,
    block: Length | Literal["auto"],
    sigma: NonNegative,
    chooser_scale: Positive = 1.0,
) -> Bob:
    """'auto' is H = floor(K·sqrt(T)). Exp3's γ is its own default, for ceil(T / H) blocks.

    `chooser_scale` multiplies the rate at which Exp3 learns.
    """
    length = math.floor(n_arms * math.sqrt(horizon)) if block == "auto" else block
    steps, blocks = max(1, math.ceil(math.log(length))), math.ceil(horizon / length)
    memory = sliding_window(n_arms, horizon, min(length, MAX_KEPT_ROUNDS))
    assert isinstance(memory, LastRounds)
    # The margin keeps a whole power, such as 8^(2/3), from being rounded down.
    windows = [min(math.floor(length ** (j / steps) + 1e-9), len(memory.arms)) for j in range(steps + 1)]
    chooser = exp3(steps + 1, blocks, "auto", "auto")
    chooser = chooser._replace(rate=chooser_scale * chooser.rate, pending=new_pending(horizon, 1))
    chooser.weights[:] = 1 / (steps + 1)
    spread = math.sqrt(length * max(0.0, math.log(horizon / math.sqrt(length))))
    return Bob(
        memory=memory,
        rule=as_chooser(rule, n_arms),
        chooser=chooser,
        length=length,
        scale=1 / (2 * length + 4 * sigma * spread),
        windows=np.array(windows),
        window=np.ones(1, np.int64),
        block=np.full(1, -1),
        choices=np.full(min(blocks, MAX_KEPT_ROUNDS), -1),
        earned=np.zeros(1),
    )
