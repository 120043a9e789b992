"""CPU time. It differs from run to run, so it is kept apart from the results."""

import datetime
import functools
import platform
import statistics
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite.binding import get_host_cpu_name

from nsbench._common.types import Floats
from nsbench._engine.job import Arrays, Job

T = TypeVar("T")


class Stopwatch:
    """Adds up the CPU time of the calls made through it."""

    def __init__(self, job: Job, compiled: bool) -> None:
        # Built-in loops may run side by side in one process. Other code has it alone, and may start threads.
        shares_process = compiled and job.built_in
        self._clock = time.thread_time if shares_process else time.process_time
        self._seconds = self._overhead = 0.0

    def call(self, function: Callable[..., T], *args: Any) -> T:
        started = self._clock()
        result = function(*args)
        self._seconds += self._clock() - started - self._overhead
        return result

    def take(self) -> float:
        """The seconds so far. It then starts again from 0."""
        seconds, self._seconds = max(self._seconds, 0), 0
        return seconds

    def allow_for(self, function: Callable[..., Any], *args: Any) -> None:
        """Takes the time of this idle call off each later one. Entering a compiled loop costs 500 rounds."""
        trials = []
        for _ in range(3):
            self.call(function, *args)
            trials.append(self.take())
        self._overhead = statistics.median(trials)


def timings(seconds: Floats, job: Job, compiled: bool) -> Arrays:
    """With how, where and when they were measured, as a later command may take them from the cache."""
    mode = ("compiled" if compiled else "plain Python") + ", traced" * job.trace
    about = [mode, _processor(), datetime.datetime.now(datetime.UTC).date().isoformat()]
    return {"cpu_seconds": seconds, "timed_on": np.tile(np.array(about, "S"), (len(seconds), 1))}


@functools.cache
def _processor() -> str:
    return f"{platform.system()} {platform.machine()} {get_host_cpu_name()}"
