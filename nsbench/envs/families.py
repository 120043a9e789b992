"""Random environments of any size. Each seed draws a new problem, unless `instance` fixes one."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np

from nsbench._common.clock import DAY
from nsbench._common.errors import UsageError
from nsbench._common.types import (
    Arms,
    Count,
    Floats,
    Ints,
    Length,
    NonNegative,
    Positive,
    Range,
    Rate,
    Rng,
    Share,
)
from nsbench.envs.base import Environment
from nsbench.envs.blocks import Block, sampled, spans
from nsbench.envs.tables import Reward

Changes = Annotated[int, Range(0, 1_000_000)]
LOWEST, HIGHEST = 0.1, 0.9


class Family(Environment):
    def __init__(self, n_arms: int, horizon: int, reward: str, sigma: float, instance: int | None) -> None:
        super().__init__(n_arms, horizon)
        self._reward, self._sigma, self._instance = reward, sigma, instance
        self.varies_by_seed = instance is None

    def blocks(self, rng: Rng) -> Iterator[Block]:
        for start, stop, means in self._means(self._problem_rng(rng)):
            block = sampled(start, stop, means, self._reward, self._sigma, rng)
            yield block._replace(times=self.times(np.arange(start, stop))) if self.has_clock else block

    def _problem_rng(self, rng: Rng) -> Rng:
        """The means have a stream of their own, so that they are the same under any kind of reward."""
        return np.random.default_rng(rng.integers(1 << 63) if self._instance is None else self._instance)

    def _means(self, rng: Rng) -> Iterator[tuple[int, int, Floats]]:
        raise NotImplementedError


class Switching(Family):
    """Means are uniform on [0.1, 0.9]. At each of `changes` random rounds, each arm is redrawn with
    probability `share`, and at least one is."""

    def __init__(
        self,
        n_arms: Arms,
        horizon: Length,
        changes: Changes,
        share: Rate,
        reward: Reward,
        sigma: NonNegative,
        instance: Count | None,
    ) -> None:
        super().__init__(n_arms, horizon, reward, sigma, instance)
        if changes >= horizon:
            raise UsageError(f"env.changes must be below the horizon, {horizon:,}.")
        self.n_changes, self._share = changes, share
        if instance is not None:
            self.change_points = [point for point, _ in self.changes(np.random.default_rng(instance))]

    def changes(self, rng: Rng) -> Iterator[tuple[int, Floats]]:
        for (_, point, before), (_, _, after) in pairwise(self._segments(self._problem_rng(rng))):
            yield point, 1.0 * (before != after)

    def _draw(self, rng: Rng) -> Floats:
        return rng.uniform(LOWEST, HIGHEST, self.n_arms)

    def _segments(self, rng: Rng) -> Iterator[tuple[int, int, Floats]]:
        points = np.sort(rng.choice(self.horizon - 1, self.n_changes, replace=False)) + 1
        means = self._draw(rng)
        for start, stop in pairwise([0, *points.tolist(), self.horizon]):
            yield start, stop, means
            redrawn = rng.random(self.n_arms) < self._share
            if not redrawn.any():
                redrawn[rng.integers(self.n_arms)] = True
            means = np.where(redrawn, self._draw(rng), means)

    def _means(self, rng: Rng) -> Iterator[tuple[int, int, Floats]]:
        for first, last, means in self._segments(rng):
            for start, stop in spans(first, last):
                yield start, stop, means[None]


class RareClicks(Switching):
    """Switching click rates, drawn from a gamma distribution of shape 2 and mean `rate`."""

    def __init__(
        self, n_arms: Arms, horizon: Length, changes: Changes, share: Rate, rate: Rate, instance: Count | None
    ) -> None:
        self._rate = rate
        super().__init__(n_arms, horizon, changes, share, "bernoulli", 0.0, instance)

    def _draw(self, rng: Rng) -> Floats:
        return np.minimum(rng.gamma(2.0, self._rate / 2, self.n_arms), 1.0)


class RandomWalk(Family):
    """Each mean takes a Gaussian step of deviation `step` every round, and reflects at 0.1 and 0.9."""

    def __init__(
        self,
        n_arms: Arms,
        horizon: Length,
        step: Share,
        reward: Reward,
        sigma: NonNegative,
        instance: Count | None,
    ) -> None:
        super().__init__(n_arms, horizon, reward, sigma, instance)
        self._step = step

    def _means(self, rng: Rng) -> Iterator[tuple[int, int, Floats]]:
        width = HIGHEST - LOWEST
        position = rng.uniform(0, width, self.n_arms)
        for start, stop in spans(0, self.horizon, self.n_arms):
            free = position + np.cumsum(rng.normal(0, self._step, (stop - start, self.n_arms)), axis=0)
            position = free[-1]
            folded = free - 2 * width * np.rint(free / (2 * width))
            yield start, stop, LOWEST + np.abs(folded)


class Seasonal(Family):
    """Each mean is a sine wave with its own level, phase, and amplitude of up to `amplitude`.

    `period` is in rounds, or a share of the horizon if under 1.
    """

    def __init__(
        self,
        n_arms: Arms,
        horizon: Length,
        period: Positive,
        amplitude: Annotated[float, Range(0, 0.4)],
        reward: Reward,
        sigma: NonNegative,
        instance: Count | None,
    ) -> None:
        super().__init__(n_arms, horizon, reward, sigma, instance)
        self._period, self._amplitude = period * horizon if period < 1 else period, amplitude

    def _means(self, rng: Rng) -> Iterator[tuple[int, int, Floats]]:
        amplitude = self._amplitude * rng.uniform(0.5, 1, self.n_arms)
        level = rng.uniform(LOWEST + amplitude, HIGHEST - amplitude)
        phase = rng.uniform(0, 2 * np.pi, self.n_arms)
        of_sine, of_cosine = amplitude * np.cos(phase), amplitude * np.sin(phase)
        for start, stop in spans(0, self.horizon, self.n_arms):
            angle = 2 * np.pi * np.arange(start, stop)[:, None] / self._period
            yield start, stop, level + np.sin(angle) * of_sine + np.cos(angle) * of_cosine


# One period of each, for a phase from 0 to 1. All run from −1 to 1.
SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "sine": lambda phase: np.sin(2 * np.pi * phase),
    "triangle": lambda phase: 4 * np.abs(phase - 0.5) - 1,
    "square": lambda phase: np.where(phase < 0.5, 1.0, -1.0),
    "sawtooth": lambda phase: 2 * phase - 1,
    "pulse": lambda phase: 2 * np.sin(np.pi * phase) ** 6 - 1,
}

_FIRST_MONDAY = 1_704_067_200  # Of 2024, at midnight.
_DAY_PARTS, _QUIETEST = np.linspace(0, 1, 24 * 12 + 1), 4 / 24


class Cycles(Switching):
    """Each mean is a level plus `waves` periodic waves, whose amplitudes add up to at most `amplitude`.

    A wave repeats from `fewest_cycles` to `most_cycles` times in the horizon, uniformly in the logarithm.
    With probability `shared` all arms have the same period for it, though never the same phase. A `mixed`
    shape is drawn for each wave. At each of `changes` rounds, about half of the levels are redrawn.

    With `days`, the rounds fall on a clock, and are `peak` times as dense at 16:00 as at 04:00. The waves
    then follow the time: the first repeats every day, and the second every week.
    """

    def __init__(
        self,
        n_arms: Arms,
        horizon: Length,
        waves: Annotated[int, Range(1, 100)],
        shared: Share,
        fewest_cycles: Positive,
        most_cycles: Positive,
        shape: Literal["mixed", "sine", "triangle", "square", "sawtooth", "pulse"],
        amplitude: Annotated[float, Range(0, 0.4)],
        changes: Changes,
        reward: Reward,
        sigma: NonNegative,
        instance: Count | None,
        days: Annotated[float, Range(0.01, 36_500)] | None = None,
        peak: Annotated[float, Range(1, 1e6)] = 10.0,
    ) -> None:
        super().__init__(n_arms, horizon, changes, 0.5, reward, sigma, instance)
        if fewest_cycles > most_cycles:
            raise UsageError(f"env.fewest_cycles must be at most env.most_cycles, {most_cycles:g}.")
        self._waves, self._shared, self._amplitude = waves, shared, amplitude
        self._log_cycles = float(np.log(fewest_cycles)), float(np.log(most_cycles))
        self._shapes = list(SHAPES) if shape == "mixed" else [shape]
        self.has_clock, self._days = days is not None, days or 0.0
        volume = peak ** ((1 - np.cos(2 * np.pi * (_DAY_PARTS[1:] - _QUIETEST))) / 2)
        self._share_by = np.append(0, volume.cumsum() / volume.sum())  # Of a day's rounds, by each part.

    def times(self, rounds: Ints) -> Floats:
        return _FIRST_MONDAY + DAY * self._days_at(rounds)

    def _days_at(self, rounds: Ints) -> Floats:
        in_all = self._days // 1 + np.interp(self._days % 1, _DAY_PARTS, self._share_by)
        whole, share = np.divmod(rounds * (in_all / self.horizon), 1)
        return whole + np.interp(share, self._share_by, _DAY_PARTS)

    def _draw(self, rng: Rng) -> Floats:
        """Where each level lies in the room that the arm's waves leave it."""
        return rng.random(self.n_arms)

    def _means(self, rng: Rng) -> Iterator[tuple[int, int, Floats]]:
        (own,), size = rng.spawn(1), (self._waves, self.n_arms)  # `changes` needs `rng` for the levels alone.
        reach = self._amplitude * own.uniform(0.5, 1, self.n_arms)
        amplitudes = own.uniform(0.3, 1, size)
        amplitudes *= reach / amplitudes.sum(axis=0)
        rates = np.exp(own.uniform(*self._log_cycles, size)) / self.horizon
        rates = np.where(own.random((self._waves, 1)) < self._shared, rates[:, :1], rates)
        if self.has_clock:  # In cycles a day.
            rates *= self.horizon / self._days
            rates[:1], rates[1:2] = 1, 1 / 7
        waves = list(
            zip(amplitudes, rates, own.random(size), own.choice(self._shapes, self._waves), strict=True)
        )
        for first, last, places in self._segments(rng):
            levels = LOWEST + reach + places * (HIGHEST - LOWEST - 2 * reach)
            for start, stop in spans(first, last, self.n_arms):
                rounds = np.arange(start, stop)[:, None]
                t = self._days_at(rounds) if self.has_clock else rounds
                heights = (a * SHAPES[shape]((t * rate + phase) % 1) for a, rate, phase, shape in waves)
                yield start, stop, levels + sum(heights)
