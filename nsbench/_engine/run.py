"""One run, which can be paused at any round."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._common.errors import describe
from nsbench._common.types import Floats, Ints
from nsbench._engine import loop
from nsbench._engine.detection import Changes
from nsbench._engine.loop import Ledger, Record
from nsbench._engine.seeds import ENVIRONMENT, POLICY, generator
from nsbench._engine.timing import Stopwatch
from nsbench._engine.wrappers import (
    Checked,
    InvalidArm,
    Late,
    RewardBuffer,
    among_live_arms,
    invalid_arm,
    observing,
)
from nsbench._usercode.sources import is_library
from nsbench.envs.base import Environment
from nsbench.envs.blocks import Block, reordered

_PACKAGE = Path(__file__).parent.parent


class Run:
    """`masked` says whether the policy is shown the live arms, and `observes` whether it has `observe`.

    `buffer` holds rewards that come late. With an `order`, the policy's arm i is the environment's arm
    `order[i]`, here and in the ledger.
    """

    def __init__(
        self,
        env: Environment,
        policy: Any,
        seed: int,
        ledger: Ledger,
        masked: bool,
        buffer: RewardBuffer | None,
        changes: Changes | None,
        order: Ints | None = None,
        observes: bool = False,
    ) -> None:
        self.env, self.policy, self.seed, self.ledger = env, policy, seed, ledger
        self.rng = generator(seed, POLICY)
        self.t = 0
        self._blocks = env.blocks(generator(seed, ENVIRONMENT))
        self._clock = np.zeros(1, np.int64)
        self._masked, self._buffer, self._absent_choice = masked, buffer, np.full(1, -1)
        self.changes, self.order, self._observes = changes, order, observes
        self._next_block()

    @property
    def round(self) -> int:
        """The round being played, or the last one played."""
        return int(self._clock[0])

    def player(self, interpreted: bool = False) -> Any:
        """The policy as the loop sees it, for the present block."""
        player = Checked(self.policy, self.env.n_arms) if interpreted else self.policy
        if self._masked:
            player = among_live_arms(player, self.block, self._absent_choice)
        if self._buffer:
            player = Late(player, self._buffer)
        return observing(player, self.block) if self._observes else player

    def advance(
        self, stop: int, play: Callable[..., bool], score: Callable[..., None], stopwatch: Stopwatch
    ) -> None:
        """Plays up to, and not including, round `stop`. Drawing blocks and scoring them are not timed."""
        while self.t < stop:
            if self.t == self._block_stop:
                self._next_block()
            block, until = self.block, min(stop, self._block_stop)
            player = self.player(interpreted=play is loop.play)
            rows = self.t - block.start, until - block.start
            if not stopwatch.call(play, player, block, self.record, *rows, self.rng):
                if (arm := self._absent_choice[0]) >= 0:
                    raise InvalidArm(f"select returned arm {arm}, which `available` marks as absent")
                raise invalid_arm(int(self.record.arms[self.round - block.start]), self.env.n_arms)
            self.t = until
            if until == self._block_stop:
                score(block, self.record, self.ledger)

    def last_means(self) -> Floats:
        row = self.t - 1 - self.block.start
        return np.array([self.block.mean(row, arm) for arm in range(self.env.n_arms)])

    def _next_block(self) -> None:
        self.block: Block = next(self._blocks)
        if self.order is not None:
            self.block = reordered(self.block, self.order)
        if self.changes:
            self.changes.see(self.block)
        rounds = len(self.block.draws)
        self._block_stop = self.block.start + rounds
        low, high = self.env.reward_range
        self.record = Record(np.empty(rounds, np.int64), np.empty(rounds), self._clock, low, 1 / (high - low))


def explain(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's own code that it passed."""
    if isinstance(error, InvalidArm):
        return str(error)
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if not is_library(path) and _PACKAGE not in path.parents:
            return f"{describe(error)} ({path.name}, line {frame.lineno})"
    return describe(error)
