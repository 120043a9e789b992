"""EFF-RAW-UCB (Seznec, Ménard, Lazaric and Valko 2020), for means that never rise."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, NonNegative, Range, Rng
from nsbench.policies.live_arms import is_live, nth_live


class RawUcb(NamedTuple):
    """The least, over windows of an arm's last h pulls, of the window's mean + σ·sqrt(2 α ln t / h).

    Only h = 1, m, m², ... are kept, and a window's mean is refreshed when a newer h rewards have gathered.
    Those start from the rewards gathered by the next shorter window. Here t counts the rounds that are over.
    """

    scale: float  # σ·sqrt(2 α)
    lengths: Ints
    widths: Floats  # 1 / sqrt(h)
    filled: Ints  # How many of an arm's windows have a mean.
    means: Floats  # [arm, window]
    gathered_sums: Floats
    gathered: Ints

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        level = self.scale * math.sqrt(math.log(max(t, 1)))
        best, best_index = nth_live(available, 0), -math.inf
        for arm in range(len(self.filled)):
            index = math.inf
            for window in range(self.filled[arm]):
                index = min(index, self.means[arm, window] + level * self.widths[window])
            if index > best_index and is_live(available, arm):
                best, best_index = arm, index
        return best

    def update(self, t: int, arm: int, reward: float) -> None:
        shorter_sum, shorter_count = 0.0, 0
        for window in range(min(self.filled[arm] + 1, len(self.lengths))):
            total, count = self.gathered_sums[arm, window] + reward, self.gathered[arm, window] + 1
            self.gathered_sums[arm, window], self.gathered[arm, window] = total, count
            if count == self.lengths[window]:
                self.means[arm, window] = total / count
                self.gathered_sums[arm, window], self.gathered[arm, window] = shorter_sum, shorter_count
                if window == self.filled[arm]:
                    self.filled[arm] += 1
                    self.gathered_sums[arm, window + 1], self.gathered[arm, window + 1] = total, count
            shorter_sum, shorter_count = total, count


def eff_raw_ucb(
    n_arms: int,
    horizon: int,
    alpha: NonNegative,
    sigma: NonNegative,
    growth: Annotated[float, Range(1.01, 100)],
) -> RawUcb:
    """`growth` is m. Each window is ceil(m × the one before)."""
    lengths = [1]
    while lengths[-1] < horizon:
        lengths.append(math.ceil(growth * lengths[-1]))
    shape = (n_arms, len(lengths) + 1)  # The longest window, too, hands its rewards on.
    return RawUcb(
        scale=sigma * math.sqrt(2 * alpha),
        lengths=np.array(lengths),
        widths=1 / np.sqrt(lengths),
        filled=np.zeros(n_arms, np.int64),
        means=np.zeros(shape),
        gathered_sums=np.zeros(shape),
        gathered=np.zeros(shape, np.int64),
    )
