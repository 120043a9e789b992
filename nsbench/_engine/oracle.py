"""What the labelled reference policies are told about a run. No other policy gets one."""

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench._engine.seeds import ENVIRONMENT, generator
from nsbench.envs.base import Environment
from nsbench.envs.blocks import RESTED


class Oracle:
    def __init__(self, env: Environment, seed: int) -> None:
        self._env, self._seed = env, seed

    def mean_totals(self) -> Floats:
        """Each arm's means, summed over the horizon, if it were always played."""
        totals = np.zeros(self._env.n_arms)
        for block in self._env.blocks(generator(self._seed, ENVIRONMENT)):
            if block.kind == RESTED:
                return block.rested.means.sum(axis=0)
            rounds = len(block.draws)
            if len(block.blend):
                totals += rounds * block.means[0] + block.blend.sum() * (block.means[1] - block.means[0])
            else:
                totals += rounds * block.means.mean(axis=0)
        return totals

    def changes(self) -> tuple[Ints, Ints]:
        """The round and the arm of every change, in order."""
        changes = self._env.changes(generator(self._seed, ENVIRONMENT))
        pairs = [(point, arm) for point, mask in changes for arm in np.flatnonzero(mask)]
        rounds, arms = np.array(pairs, np.int64).reshape(-1, 2).T
        return rounds.copy(), arms.copy()
