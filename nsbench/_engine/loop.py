"""The inner loops. Each runs compiled, or as it stands for a plain Python policy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsbench._common.types import Floats, Ints, Rng
from nsbench.envs.blocks import NOISY_MEANS, RESTED, Block

REGRET, PSEUDO_REGRET, REWARD, OPTIMAL_PULLS = range(4)
_ROUNDING = 1e-12  # In a round. Rested arms' gaps have either sign, and cancel only so far.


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
    point, first = ledger.next_point[0], 0
    # Most blocks have one row of means, and then a round costs a look-up and four additions.
    is_steady = len(block.means) == 1 and len(block.available) <= 1 and block.kind < NOISY_MEANS
    best, means = block.best_mean(0), block.means[0]
    while first < len(block.draws):
        last = min(ledger.rounds[point] - block.start, len(block.draws))
        for i in range(first, last):
            arm = record.arms[i]
            gap = best - means[arm] if is_steady else block.best_mean(i) - block.mean(i, arm)
            pseudo_regret += gap
            optimal += gap == 0
            reward += record.rewards[i]
            regret += block.noisy_gap(i, arm) if not is_steady and block.kind == NOISY_MEANS else gap
        if block.kind == RESTED and abs(regret) < _ROUNDING * (block.start + last):
            regret = pseudo_regret = 0.0
        if block.start + last == ledger.rounds[point]:
            ledger.regret[point], ledger.pseudo_regret[point] = regret, pseudo_regret
            ledger.arms[point] = record.arms[last - 1]
            point += 1
        first = last
    totals[REGRET], totals[PSEUDO_REGRET] = regret, pseudo_regret
    totals[REWARD] = reward
    totals[OPTIMAL_PULLS] = block.rested.optimal_pulls() if block.kind == RESTED else optimal
    ledger.next_point[0] = point
