"""Data as environments take it, whatever file it came from."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nsbench._common.types import Floats, Ints

BUNDLED = Path(__file__).parent / "bundled"


@dataclass(frozen=True, eq=False)
class Pools:
    """How often each arm gave each reward in each period. Rows are sorted by period, arm and reward."""

    arms: list[str]
    period: Ints
    arm: Ints
    reward: Floats
    count: Ints

    @property
    def n_periods(self) -> int:
        return int(self.period[-1]) + 1

    @functools.cached_property
    def digest(self) -> str:
        return _digest(self.arms, self.period, self.arm, self.reward, self.count)


@dataclass(frozen=True, eq=False)
class MeanTable:
    """Means with a row per round and a column per arm. `lines` holds each row's line in `source`.

    `times` is each row's local clock. Where the rows have dates that give none, `clock_problem` says why.
    """

    arms: list[str]
    means: Floats
    source: str
    lines: Ints
    traffic: Floats | None = None
    times: Floats | None = None
    clock_problem: str = ""

    @functools.cached_property
    def digest(self) -> str:
        """Without the times, so that it matches that in older folders."""
        return _digest(self.arms, self.means, *([] if self.traffic is None else [self.traffic]))

    @functools.cached_property
    def clock_digest(self) -> str | None:
        return None if self.times is None else _digest([], self.times)


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """A row per round, whose label is the arm that pays.

    The features are `numbers`, and then one for each category: 1 in the places that `categories` lists.
    """

    arms: list[str]
    labels: Ints
    numbers: Floats  # [row, column of numbers]
    categories: Ints  # [row, column of text]
    n_features: int
    source: str
    times: Floats | None = None

    @functools.cached_property
    def digest(self) -> str:
        times = [] if self.times is None else [self.times]
        return _digest(self.arms, self.labels, self.numbers, self.categories, *times)


def _digest(arms: list[str], *arrays: Floats | Ints) -> str:
    digest = hashlib.sha256(repr(arms).encode())
    for array in arrays:
        digest.update(np.ravel(array).data)
    return f"sha256:{digest.hexdigest()}"
