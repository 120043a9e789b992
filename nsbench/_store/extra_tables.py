"""The tables of an output folder that go beyond regret: CPU time, and the detection of changes."""

from collections import defaultdict

import numpy as np
import pandas as pd

from nsbench._common.types import Floats
from nsbench._engine.detection import Score
from nsbench._engine.job import Arrays
from nsbench._store.results import DETECTION, TIMING


class Extras:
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
            self._scores.append(
                pd.DataFrame(labels | dict(zip(Score._fields, arrays["detection"].T, strict=True)))
            )

    def tables(self) -> dict[str, pd.DataFrame]:
        """By file name, those that have rows."""
        tables = {}
        if self._times:
            columns = [
                "env",
                "policy",
                "mode",
                "processor",
                "first_day",
                "last_day",
                "runs",
                "ns_per_step",
                "q1",
                "q3",
            ]
            rows = []
            for group, parts in self._times.items():
                times, days = np.concatenate(parts), self._days[group]
                rows.append(
                    (*group, min(days), max(days), len(times), *np.percentile(times, [50, 25, 75]).round(1))
                )
            tables[TIMING] = pd.DataFrame(rows, columns=columns)
        if self._scores:
            counts = dict.fromkeys(("alarms", "false_alarms", "changes", "detected"), "Int64")
            tables[DETECTION] = pd.concat(self._scores).astype({**counts, "drifts": bool})
        return tables
