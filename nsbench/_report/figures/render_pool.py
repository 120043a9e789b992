"""Draws figures on all the cores."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

from joblib import cpu_count

from nsbench._common.process_pool import ProcessPool
from nsbench._report.content import Drawing
from nsbench._report.figures.export import FigureFiles, render
from nsbench._report.figures.options import DEFAULT_OPTIONS, FigureOptions

# A worker takes about as long to start as this many figures take to draw.
_FIGURES_PER_PROCESS = 4


class RenderPool(contextlib.ExitStack):
    """Shares figures between this process and workers, which it holds until its `with` block ends."""

    _workers = 0

    def start(self, figures: int) -> None:
        """Starts the workers that so many figures are worth, unless some have been started."""
        workers = min(cpu_count(), figures // _FIGURES_PER_PROCESS) - 1
        if workers > 0 and not self._workers:
            self._workers = workers
            self._pool = self.enter_context(ProcessPool(workers))
            with contextlib.suppress(BrokenExecutor):
                for _ in range(workers):
                    self._pool.submit(_warm_up)

    def render_all(
        self, drawings: Sequence[Drawing], options: FigureOptions = DEFAULT_OPTIONS
    ) -> list[FigureFiles]:
        """This process draws the first share, and then what a worker failed to, so that errors show here."""
        self.start(len(drawings))
        own_share = len(drawings) // (1 + self._workers)
        futures = {}
        with contextlib.suppress(BrokenExecutor):
            for i in range(own_share, len(drawings)):
                futures[i] = self._pool.submit(render, drawings[i], options)
        return [
            futures[i].result() if i in futures and not futures[i].exception() else render(drawing, options)
            for i, drawing in enumerate(drawings)
        ]


def _warm_up() -> None:
    """To call this, a worker must import Matplotlib."""
