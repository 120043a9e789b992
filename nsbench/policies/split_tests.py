"""Detectors that test every split of an arm's rewards into an older and a newer part.

Plot the running sum of the rewards against their number. Both tests below are convex in a split's point
on that plot, so the best split is a corner of its convex hull (the idea of FOCuS: Romano, Eckley,
Fearnhead and Rigaill 2023). The hull of n noisy rewards has about 2 ln n corners, and stands in for n splits.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.types import ASSUMED_CHANGES, Count, Floats, Ints, Length, Risk
from nsbench.policies.argument_checks import checks_arguments
from nsbench.policies.rules.kl_ucb import entropy
from nsbench.policies.tally import unit

# Noise never fills a side of the hull, but a smooth trend does; the oldest corners are then thinned.
MAX_CORNERS = 32


class Hulls(NamedTuple):
    """Each arm's lower (side 0) and upper (side 1) hull. Both run from (0, 0) to the latest sum."""

    counts: Floats  # [arm, side, corner]
    sums: Floats
    sizes: Ints  # [arm, side]

    def seen(self, arm: int) -> float:
        return self.counts[arm, 0, self.sizes[arm, 0] - 1]

    def total(self, arm: int) -> float:
        return self.sums[arm, 0, self.sizes[arm, 0] - 1]

    def add(self, arm: int, reward: float) -> None:
        count, total = self.seen(arm) + 1, self.total(arm) + reward
        for side in range(2):
            counts, sums, size = self.counts[arm, side], self.sums[arm, side], self.sizes[arm, side]
            while size >= 2:
                turn = (counts[size - 1] - counts[size - 2]) * (total - sums[size - 1])
                turn -= (sums[size - 1] - sums[size - 2]) * (count - counts[size - 1])
                if (turn > 0 and side == 0) or (turn < 0 and side == 1):
                    break
                size -= 1
            if size == MAX_CORNERS:
                size = _thin(counts, sums)
            counts[size], sums[size] = count, total
            self.sizes[arm, side] = size + 1

    def reset(self, arm: int) -> None:
        self.sizes[arm, 0] = self.sizes[arm, 1] = 1


def _thin(counts: Floats, sums: Floats) -> int:
    """Drops the corner whose neighbours are closest, relative to their age. Returns the new size."""
    now, drop, smallest = counts[MAX_CORNERS - 1] + 1, 1, math.inf
    for corner in range(1, MAX_CORNERS - 1):
        ratio = (now - counts[corner - 1]) / (now - counts[corner + 1])
        if ratio < smallest:
            drop, smallest = corner, ratio
    for corner in range(drop, MAX_CORNERS - 1):
        counts[corner], sums[corner] = counts[corner + 1], sums[corner + 1]
    return MAX_CORNERS - 1


class Glr(NamedTuple):
    """An alarm when, for some split s of n rewards, s·kl(m₁, m) + (n − s)·kl(m₂, m) ≥ ln(3 n^1.5 / δ).

    The Bernoulli GLR test (Besson, Kaufmann, Maillard and Seznec 2022), on rewards clipped to [0, 1].
    They test every 10th split to save time; the hull tests them all.
    """

    hulls: Hulls
    log_three_over_delta: float
    test_every: int

    @property
    def n_arms(self) -> int:
        return len(self.hulls.sizes)

    def observe(self, arm: int, reward: float) -> bool:
        hulls = self.hulls
        hulls.add(arm, unit(reward))
        n = hulls.seen(arm)
        if int(n) % self.test_every:
            return False
        total = hulls.total(arm)
        mean = total / n
        threshold = self.log_three_over_delta + 1.5 * math.log(n)
        for side in range(2):
            for corner in range(1, hulls.sizes[arm, side] - 1):
                s, head = hulls.counts[arm, side, corner], hulls.sums[arm, side, corner]
                # The χ² statistic is never below this one, and needs no logarithm.
                if (head - s * mean) ** 2 * n < threshold * s * (n - s) * mean * (1 - mean):
                    continue
                within = s * entropy(head / s) + (n - s) * entropy((total - head) / (n - s))
                if n * entropy(mean) - within >= threshold:
                    return True
        return False

    def reset(self, arm: int) -> None:
        self.hulls.reset(arm)

    def why_no_alarm(self, horizon: int) -> str:
        """The clearest change is from half of the rewards at 0 to half at 1."""
        if self.test_every > horizon:
            return f"its test_every, {self.test_every:,}, is more than the horizon"
        threshold, highest = self.log_three_over_delta + 1.5 * math.log(horizon), horizon * math.log(2)
        return f"its statistic reaches at most {highest:.3g}, and needs {threshold:.3g}" * (
            highest < threshold
        )


class Adwin(NamedTuple):
    """An alarm when, for some split, |m₁ − m₂| > sqrt(ln(1/δ) / (2 n₁)) + sqrt(ln(1/δ) / (2 n₂)).

    ADWIN (Bifet and Gavaldà 2007), with the threshold of Komiyama, Fouché and Honda (2024).
    """

    hulls: Hulls
    radius: float  # sqrt(ln(1/δ) / 2)

    @property
    def n_arms(self) -> int:
        return len(self.hulls.sizes)

    def observe(self, arm: int, reward: float) -> bool:
        self.hulls.add(arm, reward)
        return self.newer_part(arm) > 0

    def newer_part(self, arm: int) -> int:
        """How many rewards come after the clearest split that passes the test; 0 if none does."""
        hulls = self.hulls
        n, total = hulls.seen(arm), hulls.total(arm)
        newer, clearest = 0, 0.0
        for side in range(2):
            for corner in range(1, hulls.sizes[arm, side] - 1):
                s, head = hulls.counts[arm, side, corner], hulls.sums[arm, side, corner]
                scaled_gap = abs(head * n - s * total)  # |m₁ − m₂|·s·(n − s)
                if scaled_gap**2 <= self.radius**2 * s * (n - s) * n:  # Rules most out with no square root.
                    continue
                excess = scaled_gap - self.radius * (math.sqrt(s) * (n - s) + s * math.sqrt(n - s))
                if excess > clearest:
                    newer, clearest = int(n - s), excess
        return newer

    def reset(self, arm: int) -> None:
        self.hulls.reset(arm)

    def why_no_alarm(self, horizon: int) -> str:
        least = self.radius * math.sqrt(8 / horizon)  # At the even split.
        return f"its delta asks for a gap of over {least:.3g} between two means" * (least >= 1)


@checks_arguments
def glr(
    n_arms: int,
    horizon: int,
    delta: Risk | Literal["auto"] = "auto",
    test_every: Length = 10,
    changes: Count = ASSUMED_CHANGES,
) -> Glr:
    """The Bernoulli likelihood-ratio detector, run at every `test_every`th reward of an arm.

    'auto' is δ = 1 / sqrt(K L T) for L changes.

    >>> from nsbench.policies import glr
    >>> detector = glr(n_arms=1, horizon=1000)
    >>> [detector.observe(0, reward) for reward in [0.0] * 50 + [1.0] * 50].index(True)
    59
    """
    if delta == "auto":
        delta = 1 / math.sqrt(n_arms * max(changes, 1) * horizon)
    return Glr(new_hulls(n_arms), math.log(3 / delta), test_every)


@checks_arguments
def adwin(n_arms: int, delta: Risk = 0.001) -> Adwin:
    """A detector that compares the means of an arm's older and newer rewards, at every split."""
    return Adwin(new_hulls(n_arms), math.sqrt(-math.log(delta) / 2))


def new_hulls(n_arms: int) -> Hulls:
    shape = (n_arms, 2, MAX_CORNERS)
    return Hulls(np.zeros(shape), np.zeros(shape), np.ones((n_arms, 2), np.int64))
