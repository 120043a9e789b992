"""A labelled table as a bandit problem: the policy guesses each row's class, and learns if it was right."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from nsbench._common.types import Floats, Ints, Length, Rng
from nsbench._data.datasets import LabelledRows
from nsbench.envs.base import Environment
from nsbench.envs.blocks import GIVEN, Block, spans


class Stream(Environment):
    """The arm that is a row's label pays 1, and the others 0. So regret is the number of mistakes."""

    def __init__(
        self,
        data: LabelledRows,
        horizon: Length | None,
        # These say how the file is read, which is done before `data` gets here.
        label: str | int | None,
        time: str | int | None = None,
        ignore: list[str | int] | str | int | None = None,
        date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    ) -> None:
        rows = len(data.labels)
        super().__init__(len(data.arms), min(horizon or rows, rows), arm_names=data.arms)
        self._is_cut_short, self.is_deterministic = (horizon or rows) > rows, True
        self._data, self.context_shape, self.has_clock = data, (data.n_features,), data.times is not None

    def blocks(self, rng: Rng) -> Iterator[Block]:
        data = self._data
        for start, stop in spans(0, self.horizon, self.n_arms + data.n_features):
            rewards = 1.0 * (data.labels[start:stop, None] == np.arange(self.n_arms))
            contexts = np.zeros((stop - start, data.n_features))
            contexts[:, : data.numbers.shape[1]] = data.numbers[start:stop]
            np.put_along_axis(contexts, data.categories[start:stop], 1.0, axis=1)
            block = Block(start, GIVEN, rewards, rewards, contexts=contexts[:, None])
            yield block._replace(times=self.times(np.arange(start, stop))) if self.has_clock else block

    def warnings(self) -> list[str]:
        return [f"it ends after {self.horizon:,} rounds, as each row is played once."] * self._is_cut_short

    def times(self, rounds: Ints) -> Floats:
        assert self._data.times is not None
        return self._data.times[rounds]
