"""The environment in which each seed is one world that could have given the log."""

import functools
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from nsbench._commands.evaluate.evidence import evidence_of
from nsbench._commands.evaluate.history import History, Timeline
from nsbench._commands.evaluate.posterior import Posterior
from nsbench._common.types import Finite, Floats, Length, Rng
from nsbench._usercode.recipe import digest_of
from nsbench.envs.base import BERNOULLI, POOLS, Block, Environment, Urns, range_of, spans

_WORLDS_REMEMBERED = 200


class World(NamedTuple):
    """Each is [period, arm]."""

    chances: Floats
    amounts: Floats
    means: Floats


class Model:
    """All that is known of a log's arms. It holds no rows, so that it is quick to send to a worker."""

    def __init__(self, history: History) -> None:
        self.arms, self.timeline, self._size = history.arms, history.timeline, history.shape
        self.evidence = evidence_of(history)
        self._posteriors = [None if part is None else Posterior(part) for part in self.evidence[:2]]
        self._drawn: dict[int, World] = {}

    @property
    def volume(self) -> int:
        return int(self.timeline.traffic.sum())

    @property
    def has_clicks(self) -> bool:
        return self.evidence.amounts is None

    @functools.cached_property
    def digest(self) -> str:
        import joblib

        return digest_of([self.arms, joblib.hash([self.timeline, self.evidence], "sha1")])

    def draw(self, rng: Rng) -> World:
        """Every policy asks for the same worlds, so some are remembered."""
        key = int(rng.integers(1 << 62))
        world = self._drawn.get(key) or self._new_world(np.random.default_rng(key))
        if len(self._drawn) < _WORLDS_REMEMBERED:
            self._drawn[key] = world
        return world

    def _new_world(self, rng: Rng) -> World:
        chances, amounts = (
            np.ascontiguousarray((np.ones(self._size) if posterior is None else posterior.draw(rng)).T)
            for posterior in self._posteriors
        )
        return World(chances, amounts, chances * (self.evidence.shape.floor + amounts))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_drawn": {}}


class Worlds(Environment):
    """Plays the log's traffic and lifetimes, scaled to `horizon`.

    `log` only tells the folder of one log's results from that of another's.
    """

    def __init__(
        self,
        data: Model,
        horizon: Length,
        lifetimes: Literal["seen", "always"] = "seen",
        reward_range: list[Finite] | None = None,
        log: str = "",
    ) -> None:
        self.model = data
        self.stretches = _stretches(data.timeline, horizon, lifetimes == "always")
        self._starts = np.append(0, self.stretches.traffic.cumsum()).tolist()
        extremes = np.array(data.evidence.reward_range)
        super().__init__(
            len(data.arms), horizon, self._starts[1:-1], range_of(extremes, reward_range), data.arms
        )
        self.has_absent_arms = not self.stretches.live.all()

    def blocks(self, rng: Rng) -> Iterator[Block]:
        world = self.model.draw(rng)
        for number, period in enumerate(self.stretches.period):
            block = Block(0, BERNOULLI, world.means[period : period + 1], np.zeros((0, 1)))
            if self.has_absent_arms:
                block = block._replace(available=self.stretches.live[number : number + 1])
            if not self.model.has_clicks:
                urns = self._urns(world, period)
                block = block._replace(kind=POOLS, urns=urns, urn_of=np.arange(self.n_arms)[None])
            for start, stop in spans(self._starts[number], self._starts[number + 1]):
                yield block._replace(start=start, draws=rng.random((stop - start, 1)))

    def yardsticks(self, world: World) -> tuple[float, float]:
        """An even split's expected reward, and its regret: exactly 0 if the arms are the same."""
        rounds, period, live = self.stretches
        means = np.ma.array(world.means[period], mask=~live)
        gaps = means.max(axis=1, keepdims=True) - means
        return float(rounds @ means.mean(axis=1).data), float(rounds @ gaps.mean(axis=1).data)

    def _urns(self, world: World, period: int) -> Urns:
        floor, multiples, shares = self.model.evidence.shape
        chance, amount = world.chances[period, :, None], world.amounts[period, :, None]
        values = np.hstack([np.zeros_like(amount), floor + amount * multiples])
        cumulative = 1 - chance * (1 - np.append(0, shares.cumsum()))
        return Urns(values.ravel(), cumulative.ravel(), np.arange(self.n_arms + 1) * values.shape[1])


def _stretches(timeline: Timeline, horizon: int, always_live: bool) -> Timeline:
    """The steps in rounds, joined wherever nothing changes between them."""
    ends = np.rint(timeline.traffic.cumsum() / timeline.traffic.sum() * horizon).astype(np.int64)
    rounds = np.diff(ends, prepend=0)
    rounds, period, live = (
        part[rounds > 0] for part in (rounds, timeline.period, timeline.live | always_live)
    )
    firsts = np.flatnonzero(np.append(True, (np.diff(period) > 0) | (live[1:] != live[:-1]).any(axis=1)))
    return Timeline(np.add.reduceat(rounds, firsts), period[firsts], live[firsts])
