"""Change detectors that cost a few operations a reward."""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np

from nsbench._common.types import ASSUMED_CHANGES, Count, Floats, Ints, Length, NonNegative, Positive, Range
from nsbench.policies.argument_checks import checks_arguments
from nsbench.policies.memories import check_window_size

Threshold = Positive | Literal["auto"]


class Cusum(NamedTuple):
    """Two sums g± = max(0, g± ± (r − u) − ε) and an alarm when one exceeds h (Liu, Lee and Shroff 2018).

    The reference u is the mean of the first `warm_up` rewards. The Page-Hinkley test is the same with u
    the mean of all rewards so far.
    """

    warm_up: int
    running_mean: bool
    tolerance: float
    threshold: float
    seen: Ints
    reference: Floats
    rise: Floats
    fall: Floats

    @property
    def n_arms(self) -> int:
        return len(self.seen)

    def observe(self, arm: int, reward: float) -> bool:
        self.seen[arm] += 1
        warming_up = self.seen[arm] <= self.warm_up
        if warming_up or self.running_mean:
            self.reference[arm] += (reward - self.reference[arm]) / self.seen[arm]
        if warming_up:
            return False
        self.rise[arm] = max(0.0, self.rise[arm] + reward - self.reference[arm] - self.tolerance)
        self.fall[arm] = max(0.0, self.fall[arm] - reward + self.reference[arm] - self.tolerance)
        return max(self.rise[arm], self.fall[arm]) > self.threshold

    def reset(self, arm: int) -> None:
        self.seen[arm] = 0
        self.reference[arm] = self.rise[arm] = self.fall[arm] = 0.0

    def why_no_alarm(self, horizon: int) -> str:
        if self.tolerance >= 1:
            return f"no reward can stray by more than its tolerance, {self.tolerance:g}"
        if self.warm_up >= horizon:
            return f"its warm_up, {self.warm_up:,}, takes the whole horizon"
        if (highest := (horizon - self.warm_up) * (1 - self.tolerance)) <= self.threshold:
            return f"its sums reach at most {highest:g}, and its threshold is {self.threshold:g}"
        return ""


class MeanShift(NamedTuple):
    """An alarm when the means of the two halves of an arm's last w rewards differ by more than a threshold.

    The detector of M-UCB (Cao, Wen, Kveton and Xie 2019), whose b is the threshold times w / 2.
    """

    threshold: float
    rewards: Floats
    seen: Ints
    difference: Floats  # The newer half's sum less the older half's.

    @property
    def n_arms(self) -> int:
        return len(self.seen)

    def observe(self, arm: int, reward: float) -> bool:
        window, seen = self.rewards.shape[1], self.seen[arm]
        half, slot = window // 2, seen % window
        self.difference[arm] += reward
        if seen >= half:
            self.difference[arm] -= 2 * self.rewards[arm, slot - half]
        if seen >= window:
            self.difference[arm] += self.rewards[arm, slot]
        self.rewards[arm, slot] = reward
        self.seen[arm] += 1
        return seen + 1 >= window and abs(self.difference[arm]) > self.threshold * half

    def reset(self, arm: int) -> None:
        self.seen[arm] = 0
        self.difference[arm] = 0.0

    def why_no_alarm(self, horizon: int) -> str:
        window = self.rewards.shape[1]
        if self.threshold >= 1:
            converted = 2 * self.threshold / window
            return (
                f"its threshold, {self.threshold:g}, is on the gap between two means. If it is auto, "
                f"lengthen the window. If it is a paper's b, use 2b / window, which is {converted:.4g}"
            )
        return f"its window, {window:,}, is longer than the horizon" * (window > horizon)


@checks_arguments
def cusum(
    n_arms: int,
    horizon: int,
    warm_up: Length = 150,
    tolerance: NonNegative = 0.1,
    threshold: Threshold = "auto",
    changes: Count = ASSUMED_CHANGES,
) -> Cusum:
    """A detector that sums how far rewards stray, beyond `tolerance`, from the mean of the first `warm_up`.

    'auto' is a threshold of ln(T / L) for L changes.

    >>> from nsbench.policies import cusum
    >>> detector = cusum(n_arms=1, horizon=100, warm_up=2, threshold=1.0)
    >>> [bool(detector.observe(0, reward)) for reward in (0.0, 0.0, 1.0, 1.0)]
    [False, False, False, True]
    """
    return _new_cusum(n_arms, horizon, warm_up, tolerance, threshold, changes)


def _new_cusum(
    n_arms: int, horizon: int, warm_up: int, tolerance: float, threshold: Threshold, changes: int
) -> Cusum:
    if threshold == "auto":
        threshold = max(1.0, math.log(horizon / max(changes, 1)))
    seen, reference, rise, fall = np.zeros(n_arms, np.int64), *np.zeros((3, n_arms))
    return Cusum(warm_up, False, tolerance, threshold, seen, reference, rise, fall)


def page_hinkley(
    n_arms: int, horizon: int, tolerance: NonNegative, threshold: Threshold, changes: Count
) -> Cusum:
    return _new_cusum(n_arms, horizon, 1, tolerance, threshold, changes)._replace(running_mean=True)


def mean_shift(
    n_arms: int,
    horizon: int,
    window: Annotated[int, Range(2, 1_000_000_000)] | Literal["auto"],
    threshold: Threshold,
) -> MeanShift:
    """An odd window is rounded down. 'auto' is a tenth of the horizon, at most 800, and Cao's
    b = sqrt(w·ln(2 K T²) / 2). So short a window is cautious: it takes a jump of over 0.2 at any horizon.
    """
    half = max(1, min(horizon // 20, 400)) if window == "auto" else window // 2
    check_window_size(n_arms * 2 * half)
    if threshold == "auto":
        threshold = math.sqrt(math.log(2 * n_arms * horizon**2) / half)
    return MeanShift(threshold, np.zeros((n_arms, 2 * half)), np.zeros(n_arms, np.int64), np.zeros(n_arms))
