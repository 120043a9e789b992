"""Scores a policy's alarms against the changes of its run. docs/reference/reports.md has the terms."""

import bisect
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import EVERY_ARM, Floats, Ints
from nsbench.envs.base import Environment
from nsbench.envs.blocks import RESTED, Block
from nsbench.envs.custom import Custom

# A user's environment need not declare its changes. If they come oftener than this, it drifts.
_MIN_ROUNDS_PER_CHANGE = 20


class Score(NamedTuple):
    """NaN where a number is not defined."""

    alarms: float
    false_alarms: float
    changes: float
    detected: float
    delay: float  # The mean over the changes detected.
    drifts: bool


class Changes:
    """Finds, from a run's blocks, the rounds at which the means of live arms change, and of which."""

    def __init__(self, env: Environment) -> None:
        self._env = env
        undeclared = env.horizon // _MIN_ROUNDS_PER_CHANGE if isinstance(env, Custom) else 0
        self._most = max(env.n_changes, undeclared)
        self._seen: dict[int, set[int]] = {}
        self._last: Floats | None = None
        self._stop = 0  # The rounds seen. Where all seeds play one problem, later runs have nothing to add.
        self._gradual = self.drifts = False

    def see(self, block: Block) -> None:
        if len(block.blend) or block.kind == RESTED:
            self._gradual = self.drifts = True
        if self.drifts or block.start < self._stop:
            return
        means = np.where(block.available, block.means, np.nan) if len(block.available) else block.means
        if self._last is not None:
            self._note(block.start, self._last, means[0])
        if len(means) > 1:
            for row in np.flatnonzero(np.any(abs(means[1:] - means[:-1]) > 0, axis=1))[
                : self._most + 1
            ].tolist():
                self._note(block.start + row + 1, means[row], means[row + 1])
        self._last, self._stop = means[-1], block.start + len(block.draws)
        self.drifts = len(self._seen) > self._most

    def _note(self, t: int, before: Floats, after: Floats) -> None:
        if arms := (abs(after - before) > 0).nonzero()[0].tolist():  # Never one that is absent, and so NaN.
            self._seen[t] = set(arms)

    def points(self) -> dict[int, set[int]]:
        """Under drift, only the environment can say which rounds stand out. A gradual swap has none."""
        if not self.drifts:
            return self._seen
        declared = [] if self._gradual else sorted(self._env.change_points)
        return {point: set(range(self._env.n_arms)) for point in declared if 0 < point < self._env.horizon}


def score_alarms(sources: list[Any], changes: Changes, env: Environment) -> Score:
    records = [source.alarms_raised() for source in sources]
    if any(record is None for record in records):
        return Score(np.nan, np.nan, np.nan, np.nan, np.nan, changes.drifts)
    alarms = sorted({alarm for record in records for alarm in _checked(record, env)})
    points = changes.points()
    if changes.drifts and not points:
        return Score(len(alarms), np.nan, np.nan, np.nan, np.nan, True)
    false_alarms, delays = _matched(alarms, points)
    delay = sum(delays) / len(delays) if delays else np.nan
    return Score(len(alarms), false_alarms, len(points), len(delays), delay, changes.drifts)


def _matched(alarms: list[tuple[int, int]], points: dict[int, set[int]]) -> tuple[int, list[int]]:
    """The number of false alarms, and the delay of each change that was detected."""
    rounds, passed = list(points), 0
    unanswered: set[int] = set()  # The arms that have changed since their last alarm.
    false_alarms, delays = 0, dict[int, int]()
    for t, arm in alarms:
        earlier, passed = passed, bisect.bisect_right(rounds, t)
        unanswered = unanswered.union(*(points[point] for point in rounds[earlier:passed]))
        answered = unanswered if arm == EVERY_ARM else unanswered & {arm}
        if not answered:
            false_alarms += 1
        elif answered & points[latest := rounds[passed - 1]]:
            delays.setdefault(latest, t - latest)
        unanswered = unanswered - answered
    return false_alarms, list(delays.values())


def _checked(record: Ints | list[Any], env: Environment) -> Iterator[tuple[int, int]]:
    for alarm in record.tolist() if isinstance(record, np.ndarray) else record:
        t, arm, *rest = alarm if isinstance(alarm, tuple | list) and len(alarm) > 1 else (alarm, EVERY_ARM)
        whole = not rest and isinstance(t, int | np.integer) and isinstance(arm, int | np.integer)
        if not (whole and 0 <= t < env.horizon and EVERY_ARM <= arm < env.n_arms):
            raise ValueError(f"alarms_raised gave {alarm!r}, not a round below {env.horizon} or (round, arm)")
        yield int(t), int(arm)
