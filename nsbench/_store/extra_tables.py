"""The tables of an output folder that go beyond regret: CPU time, and the detection of changes."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from nsbench._common.types import Floats
from nsbench._engine.detection import Score
from nsbench._engine.job import Arrays
from nsbench._store.file_names import DETECTION, TIMING


class ExtraTables:
    """Gathers them from batches of runs."""

    def __init__(self) -> None:
        self._times: dict[tuple[str, ...], list[Floats]] = defaultdict(list)
        self._days: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._scores: list[pd.DataFrame] = []

    def add(self, env: str, policy: str, horizon: int, arrays: Arrays) -> None:
        if "cpu_seconds" in arrays:
            mode, processor, day = arrays["timed_on"][0].astype(str).tolist()
            self._times[env, policy, mode, processor].append(arrays["cpu_seconds"] * 1e9 / horizon)
            self._days[env, policy, mode, processor].add(day)
        if "detection" in arrays:
            labels = {"env": env, "policy": policy, "seed": arrays["seed"]}
            scores = dict(zip(Score._fields, arrays["detection"].T, strict=True))
            self._scores.append(pd.DataFrame(labels | scores))

    def tables(self) -> dict[str, pd.DataFrame]:
        """By file name, those that have rows."""
        tables = {}
        if self._times:
            tables[TIMING] = pd.DataFrame(map(self._timing_row, self._times))
        if self._scores:
            counts = dict.fromkeys(("alarms", "false_alarms", "changes", "detected"), "Int64")
            tables[DETECTION] = pd.concat(self._scores).astype({**counts, "drifts": bool})
        return tables

    def _timing_row(self, group: tuple[str, ...]) -> dict[str, Any]:
        env, policy, mode, processor = group
        times, days = np.concatenate(self._times[group]), self._days[group]
        q1, median, q3 = np.percentile(times, [25, 50, 75]).round(1)
        return {
            "env": env,
            "policy": policy,
            "mode": mode,
            "processor": processor,
            "first_day": min(days),
            "last_day": max(days),
            "runs": len(times),
            "ns_per_step": median,
            "q1": q1,
            "q3": q3,
        }
