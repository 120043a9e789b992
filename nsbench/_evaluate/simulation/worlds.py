"""The environment in which each seed is one world that could have given the log."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from nsbench._common.types import Finite, Floats, Ints, Length, Rng
from nsbench._data.values.arms import in_order
from nsbench._engine.seeds import ARM_ORDER, generator
from nsbench._evaluate.model.rates import RateModel, World
from nsbench.envs.base import Environment, range_of
from nsbench.envs.blocks import BERNOULLI, GIVEN, Block, spans

_WIDEST_BLOCK = 128  # With more arms than this, shorter blocks would cost more than they save.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Worlds(Environment):
    """Plays the log's traffic, lifetimes and clock, scaled to `horizon`.

    `log` only tells the folder of one log's results from that of another's. With `show_segments`, policies
    get each visitor's segment as their context.
    """

    def __init__(
        self,
        data: RateModel,
        horizon: Length,
        lifetimes: Literal["seen", "always"] = "seen",
        reward_range: list[Finite] | None = None,
        log: str = "",
        shuffle: bool | Literal["auto"] = "auto",
        show_segments: bool = False,
    ) -> None:
        self.model, self._always_live, self._shuffle = data, lifetimes == "always", shuffle
        timeline = data.timeline
        traffic, period = timeline.traffic, timeline.period
        self._ends = np.rint(traffic.cumsum() / traffic.sum() * horizon).astype(np.int64)
        self.rounds = np.diff(self._ends, prepend=0)  # Of each step.
        changes = np.setdiff1d(self._ends[:-1][np.diff(period) > 0], [0, horizon]).tolist()
        extremes = np.array(data.reward_range)
        super().__init__(len(data.arms), horizon, changes, range_of(extremes, reward_range), data.arms)
        self.has_absent_arms = not self._always_live and not (timeline.live & ~timeline.starved).all()
        self.varies_by_seed, self.has_clock = True, timeline.has_clock
        self._shares = data.segments.shares if data.segments else np.ones(1)
        self._features = data.segments.features if data.segments and show_segments else np.zeros((1, 0))
        self.context_shape = self._features.shape[1:]
        places = {name: place for place, name in enumerate(data.arms)}
        self._by_name = np.array([places[name] for name in in_order(data.arms)])

    def arm_order(self, seed: int, built_in: bool) -> Ints:
        """Ties go to the first arm, so none may always be first. A user's code may know them by number."""
        shuffles = built_in if self._shuffle == "auto" else self._shuffle
        return generator(seed, ARM_ORDER).permutation(self.n_arms) if shuffles else self._by_name

    def world(self, number: int) -> World:
        """Its tables have a row for each segment and step. Segments differ only if they are shown to."""
        segments = range(len(self._shares)) if self.model.has_crossover else [None]
        world = World._make(
            map(np.concatenate, zip(*(self.model.world(number, s) for s in segments), strict=True))
        )
        return world._replace(live=world.live | self._always_live)

    def blocks(self, rng: Rng) -> Iterator[Block]:
        world = self.world(self.model.pick(rng))
        for start, stop in spans(0, self.horizon, min(self.n_arms, _WIDEST_BLOCK)):
            rows = steps = self._steps(rounds := np.arange(start, stop))
            segments = self._segments(rounds)
            if self.model.has_crossover:
                rows = segments * len(self.rounds) + steps
            draws = rng.random((stop - start, 1))
            if not self.model.has_clicks:
                draws = self._rewards(world, rows, draws, rng)
            rows = rows if np.ptp(rows) else rows[:1]
            block = Block(start, BERNOULLI if self.model.has_clicks else GIVEN, world.means[rows], draws)
            block = block._replace(times=self.model.timeline.start[steps]) if self.has_clock else block
            block = block._replace(contexts=self._features[segments, None]) if self._features.size else block
            yield block._replace(available=world.live[rows]) if self.has_absent_arms else block

    def times(self, rounds: Ints) -> Floats:
        return self.model.timeline.start[self._steps(rounds)]

    def baselines(self, number: int, *shipments: Sequence[Sequence[int]]) -> list[float]:
        """In one world: an even split's expected reward, its regret, and the regret of each shipment.

        A shipment has a list of arms for all visitors, or a list for each segment. The first live arm gets
        all the traffic, and with none the split is even. Regrets are exactly 0 if the arms are the same.
        """
        world = self.world(number)
        means, live = world.means, world.live
        rounds = np.outer(self._shares if self.model.has_crossover else 1, self.rounds).ravel()
        best = means.max(axis=1, where=live, initial=-np.inf)
        gaps = best[:, None] - means
        even_gap = gaps.mean(axis=1, where=live)
        found = [rounds @ (best - even_gap), rounds @ even_gap]
        for shipment in shipments:
            gap = even_gap.copy()
            for rows, arms in zip(np.split(np.arange(len(gap)), len(shipment)), shipment, strict=True):
                for arm in reversed(arms):
                    gap[rows] = np.where(live[rows, arm], gaps[rows, arm], gap[rows])
            found.append(rounds @ gap)
        return found

    def _segments(self, rounds: Ints) -> Ints:
        """Spread evenly by the golden ratio, so that each has its share of any stretch of rounds."""
        if len(self._shares) == 1:
            return np.zeros(1, np.int64)
        return np.searchsorted(self._shares.cumsum()[:-1], rounds * _GOLDEN_RATIO % 1, side="right")

    def _steps(self, rounds: Ints) -> Ints:
        return np.searchsorted(self._ends, rounds, side="right")

    def _rewards(self, world: World, rows: Ints, draws: Floats, rng: Rng) -> Floats:
        """Every arm's, in each round."""
        shape = self.model.shape
        multiple = rng.choice(shape.multiples, draws.shape, p=shape.shares)
        return (draws < world.chances[rows]) * (shape.floor + world.amounts[rows] * multiple)
