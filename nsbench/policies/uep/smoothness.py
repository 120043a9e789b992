"""Estimates d, the exponent in |μ(t) − μ(s)| ~ |t − s|^d, from unevenly spaced noisy rewards.

The paper gives no estimator. This one pools the arms' squared increments by the time between them,
and fits them with noise + c·gap^(2d).
"""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints

LAGS = 16  # Each reward is compared with the arm's 1st, 2nd, 4th, 8th and 16th previous one.
BINS = 5  # Gaps of 1, 2–3, 4–7, 8–15 and 16–31 rounds.
MIN_PAIRS = 8
SMALLEST_D, D_STEP = 0.2, 0.02
# How much a fit must gain in χ² before it displaces d = 1.
EVIDENCE = 2.0
# Unless squared increments at least double from the shortest gaps to the longest, noise hides the exponent.
MIN_RISE = 2.0


class Smoothness(NamedTuple):
    d: Floats
    times: Ints  # [arm, LAGS], a ring.
    rewards: Floats
    seen: Ints
    pairs: Floats  # Per bin: how many, the sum of their gaps, and of their squared increments.
    gaps: Floats
    squares: Floats
    powers: Floats  # Scratch.
    steps: Floats

    def observe(self, t: int, arm: int, reward: float) -> None:
        seen, lag = self.seen[arm], 1
        while lag <= min(seen, LAGS):
            slot = (seen - lag) % LAGS
            gap = t - self.times[arm, slot]
            if gap >= 1 << BINS:
                break
            bin_ = 0
            while gap >> (bin_ + 1):
                bin_ += 1
            self.pairs[bin_] += 1
            self.gaps[bin_] += gap
            self.squares[bin_] += (reward - self.rewards[arm, slot]) ** 2
            lag *= 2
        self.times[arm, seen % LAGS], self.rewards[arm, seen % LAGS] = t, reward
        self.seen[arm] += 1

    def refit(self) -> None:
        """Keeps d = 1 unless a lower value fits clearly better. On pure noise, one sometimes does."""
        self.d[0] = 1.0
        if self.squares[-1] * self.pairs[0] < MIN_RISE * self.squares[0] * self.pairs[-1]:
            return
        for bin_ in range(BINS):
            if self.pairs[bin_] < MIN_PAIRS or self.squares[bin_] <= 0:
                return
            gap = self.gaps[bin_] / self.pairs[bin_]
            self.powers[bin_], self.steps[bin_] = gap * gap, gap ** (-2 * D_STEP)
        best_d, best = 1.0, self.misfit() - EVIDENCE
        for step in range(1, round((1 - SMALLEST_D) / D_STEP) + 1):
            for bin_ in range(BINS):
                self.powers[bin_] *= self.steps[bin_]
            misfit = self.misfit()
            if misfit < best:
                best_d, best = 1 - step * D_STEP, misfit
        self.d[0] = best_d

    def misfit(self) -> float:
        """The χ² of the best line through (powers, mean squares) with no negative slope or intercept."""
        w = x = y = xx = xy = yy = 0.0
        for bin_ in range(BINS):
            power, square = self.powers[bin_], self.squares[bin_] / self.pairs[bin_]
            # Increments over longer gaps overlap, and count for less.
            weight = self.pairs[bin_] / (2 * square * square * math.sqrt(1 << bin_))
            w += weight
            x += weight * power
            y += weight * square
            xx += weight * power * power
            xy += weight * power * square
            yy += weight * square * square
        slope = (w * xy - x * y) / (w * xx - x * x)
        noise = (y - slope * x) / w
        if slope < 0:
            return yy - y * y / w
        return yy - xy * xy / xx if noise < 0 else yy - noise * y - slope * xy


def new_smoothness(n_arms: int) -> Smoothness:
    rings = np.zeros((n_arms, LAGS), np.int64), np.zeros((n_arms, LAGS)), np.zeros(n_arms, np.int64)
    return Smoothness(np.ones(1), *rings, *np.zeros((5, BINS)))


def is_refit_round(t: int) -> bool:
    """Algorithm 1, line 3, with t counted from 1."""
    return t % math.ceil(math.sqrt(t)) == 0


def estimate_d(path: Floats) -> float:
    """What UEP would make of an arm that gave these rewards, one a round."""
    smoothness = new_smoothness(1)
    for t, reward in enumerate(path):
        smoothness.observe(t, 0, reward)
    smoothness.refit()
    return float(smoothness.d[0])
