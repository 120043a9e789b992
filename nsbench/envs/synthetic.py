"""The five environments of the UEP paper (appendix B.5), with arms and rounds counted from 0.

The noise is part of the mean: a reward is the clipped noisy mean, and regret is measured on it.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated

import numpy as np
from numpy import cos, pi, sin

from nsbench._common.types import Floats, Length, NonNegative, Positive, Range, Rng
from nsbench.envs.base import Environment, even_points, to_rounds
from nsbench.envs.blocks import NOISY_MEANS, Block, spans

Smoothness = Annotated[float, Range(0, above_low=True, infinite=True)]
# From a column of rounds to the noise-free means and the noise's standard deviation.
Pattern = Callable[[Floats], tuple[Floats, Floats | float]]

LOWEST, HIGHEST = 0.1, 0.9
ARM = np.arange(4)
PHASES = np.array(
    [
        [0.7, 0.3, 0.5, 0.4],
        [0.4, 0.6, 0.3, 0.7],
        [0.6, 0.4, 0.8, 0.2],
        [0.3, 0.7, 0.4, 0.6],
        [0.8, 0.5, 0.3, 0.7],
    ]
)


class Synthetic(Environment):
    def __init__(self, horizon: int, pattern: Pattern, change_points: Sequence[int] = ()) -> None:
        super().__init__(len(ARM), horizon, change_points)

        @functools.lru_cache(maxsize=2)  # The sines cost more than a run, and every seed has the same.
        def evaluate(start: int, stop: int) -> tuple[Floats, Floats, Floats | float]:
            signal, spread = pattern(np.arange(start, stop, dtype=float)[:, None])
            return signal, signal.clip(LOWEST, HIGHEST), spread

        self._evaluate = evaluate

    def blocks(self, rng: Rng) -> Iterator[Block]:
        for start, stop in spans(0, self.horizon, self.n_arms):
            signal, means, spread = self._evaluate(start, stop)
            noisy = rng.standard_normal(signal.shape)
            noisy *= spread
            noisy += signal
            yield Block(start, NOISY_MEANS, means, noisy.clip(LOWEST, HIGHEST, out=noisy))


def _angle(t: Floats, period: float, step: float = 0) -> Floats:
    return 2 * pi * t / (period + step * ARM)


def static(horizon: Length, noise: NonNegative) -> Synthetic:
    return Synthetic(horizon, lambda t: (np.tile([0.35, 0.75, 0.45, 0.6], (len(t), 1)), noise))


def smooth(horizon: Length, d: Smoothness, noise: NonNegative) -> Synthetic:
    def pattern(t: Floats) -> tuple[Floats, Floats]:
        waves = 0.6 * sin(_angle(t, 120, 15)) + 0.3 * sin(_angle(t, 200, 25)) + 0.1 * cos(_angle(t, 80, 10))
        trend = 0.15 * sin(_angle(t, 300) + ARM * pi / 2)
        return np.array([0.3, 0.7, 0.4, 0.6]) + 0.25 * waves + trend, noise * (t + 1) ** (-d / 2)

    return Synthetic(horizon, pattern)


def abrupt(
    horizon: Length, d: Smoothness, noise: NonNegative, change_points: list[Positive] | None
) -> Synthetic:
    """With more than four change points, the paper's five phases repeat."""
    if change_points is None:
        points = even_points(len(PHASES), horizon)
    else:
        points = to_rounds("env.change_points", change_points, horizon)

    def pattern(t: Floats) -> tuple[Floats, float]:
        phase = np.searchsorted(points, t[:, 0], side="right") % len(PHASES)
        return PHASES[phase] + 0.1 * (t + 1) ** -d * sin(t / 30 + ARM * pi / 3), noise

    return Synthetic(horizon, pattern, points)


def high_freq(horizon: Length, d: Smoothness, noise: NonNegative) -> Synthetic:
    def pattern(t: Floats) -> tuple[Floats, Floats]:
        waves = 0.5 * sin(_angle(t, 25, 5)) + 0.3 * sin(_angle(t, 45, 8)) + 0.2 * cos(_angle(t, 70, 12))
        return np.array([0.4, 0.6, 0.3, 0.7]) + 0.2 * waves, noise * (t + 1) ** -d

    return Synthetic(horizon, pattern)


def balanced(horizon: Length, d: Smoothness, noise: NonNegative) -> Synthetic:
    def pattern(t: Floats) -> tuple[Floats, float]:
        cycles = 0.15 * sin(_angle(t, 80, 15) + ARM * pi / 2)
        shared = 0.08 * sin(_angle(t, 200))
        local = 0.12 * (t + 1) ** -d * sin(t / 40 + ARM * pi / 3)
        return np.array([0.45, 0.55, 0.4, 0.6]) + cycles + shared + local, noise

    return Synthetic(horizon, pattern)
