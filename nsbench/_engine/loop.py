"""The inner loops. Each runs compiled, or as it stands for a plain Python policy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsbench._common.types import Floats, Ints, Rng
from nsbench.envs.base import NOISY_MEANS, Block

REGRET, PSEUDO_REGRET, REWARD, OPTIMAL_PULLS = range(4)


class Record(NamedTuple):
    """What happened in each round of a block, and how its rewards are scaled for the policy."""

    arms: Ints
    rewards: Floats
    clock: Ints  # The round being played, for the report if the policy raises.
    low: float
    scale: float


class Ledger(NamedTuple):
    """One run's totals, and its curves at `rounds` (counted from 1)."""

    totals: Floats
    rounds: Ints
    regret: NDArray[np.float32]
    pseudo_regret: NDArray[np.float32]
    arms: NDArray[np.int32]
    next_point: Ints


def play(policy: Any, block: Block, record: Record, first: int, last: int, rng: Rng) -> bool:
    """Plays rows first..last of the block. Returns False, with the arm recorded, at an invalid arm."""
    n_arms = block.means.shape[1]
    for i in range(first, last):
        t = block.start + i
        record.clock[0] = t
        arm = policy.select(t, rng)
        record.arms[i] = arm
        if not 0 <= arm < n_arms:
            return False
        reward = block.reward(i, arm)
        record.rewards[i] = reward
        policy.update(t, arm, (reward - record.low) * record.scale)
    return True


def score(block: Block, record: Record, ledger: Ledger) -> None:
    """Adds a block that has been played to the ledger. Policies never see any of this."""
    totals = ledger.totals
    regret, pseudo_regret = totals[REGRET], totals[PSEUDO_REGRET]
    reward, optimal = totals[REWARD], totals[OPTIMAL_PULLS]
    n_arms = block.means.shape[1]
    point = ledger.next_point[0]
    best = 0.0
    for i in range(len(block.draws)):
        arm = record.arms[i]
        if i == 0 or len(block.means) > 1 or len(block.available) > 1:
            best = block.best_mean(i)
        gap = best - block.mean(i, arm)
        pseudo_regret += gap
        optimal += gap == 0
        reward += record.rewards[i]
        if block.kind == NOISY_MEANS:
            luckiest = block.draws[i, 0]
            for other in range(1, n_arms):
                luckiest = max(luckiest, block.draws[i, other])
            gap = luckiest - block.draws[i, arm]
        regret += gap
        if block.start + i + 1 == ledger.rounds[point]:
            ledger.regret[point], ledger.pseudo_regret[point], ledger.arms[point] = regret, pseudo_regret, arm
            point += 1
    totals[REGRET], totals[PSEUDO_REGRET] = regret, pseudo_regret
    totals[REWARD], totals[OPTIMAL_PULLS] = reward, optimal
    ledger.next_point[0] = point
