"""Draws figures on all the cores."""

import contextlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from joblib import cpu_count

from nsbench._common.process_pool import ProcessPool
from nsbench._report.content import Drawing
from nsbench._report.figures.export import Files, render
from nsbench._report.figures.options import DEFAULT_OPTIONS, FigureOptions

# A worker takes about as long to start as this many figures take to draw.
_FIGURES_PER_PROCESS = 4


class Studio(contextlib.ExitStack):
    """This process, and the workers that help it until the studio is closed."""

    def __init__(self) -> None:
        super().__init__()
        self._started: list[Any] = []  # A future for each worker.

    def expect(self, figures: int) -> None:
        """Starts the workers that so many figures are worth, unless some have been started."""
        workers = min(cpu_count(), figures // _FIGURES_PER_PROCESS) - 1
        if workers > 0 and not self._started:
            self._threads = self.enter_context(ThreadPoolExecutor(workers))
            self._pool = self.enter_context(ProcessPool(workers))
            self._started = [self._pool.submit(_start) for _ in range(workers)]

    def render_all(self, drawings: Sequence[Drawing], look: FigureOptions = DEFAULT_OPTIONS) -> list[Files]:
        self.expect(len(drawings))
        waiting = deque(enumerate(drawings))
        done: dict[int, Files] = {}

        def feed(started: Any) -> None:
            started.result()
            for number, drawing in _taken_from(waiting):
                done[number] = self._pool.submit(render, drawing, look).result()

        feeders = [self._threads.submit(feed, started) for started in self._started if drawings]
        for number, drawing in _taken_from(waiting):
            done[number] = render(drawing, look)
        if len(done) < len(drawings):
            wait(feeders)
        # What a worker failed to draw is drawn here, where any error can be seen.
        return [done.get(number) or render(drawing, look) for number, drawing in enumerate(drawings)]


def _start() -> None:
    """Has a worker import this module before it is given a figure that another process could draw."""


def _taken_from(waiting: deque[tuple[int, Drawing]]) -> Iterator[tuple[int, Drawing]]:
    with contextlib.suppress(IndexError):
        while True:
            yield waiting.popleft()
