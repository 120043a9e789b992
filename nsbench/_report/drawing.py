"""Turns drawings into the content of their PNG and PDF files, on all the cores."""

import contextlib
import io
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from fontTools import subset
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from nsbench._common import lifeline
from nsbench._report.content import Drawing
from nsbench._report.style import house_style, plain_log_ticks

DPI = 150
FORMATS = ("png", "pdf")
# A worker takes about as long to start as this many figures take to draw.
_FIGURES_PER_PROCESS = 3
# A PDF places each glyph itself. Cutting these tables down to its glyphs takes a fifth of a report's time.
_LAYOUT_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]

Files = dict[str, bytes]  # By format.


def render(drawing: Drawing) -> Files:
    png, pdf = io.BytesIO(), io.BytesIO()
    with house_style(), _fonts_without_layout_tables():
        figure = drawing()
        plain_log_ticks(figure)
        figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine("none")  # The PDF keeps the layout that was found for the PNG.
        figure.savefig(pdf, format="pdf", dpi=2 * DPI, metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def render_all(drawings: Sequence[Drawing]) -> list[Files]:
    """This process draws too, so no time is lost while the workers start."""
    waiting = deque(enumerate(drawings))
    done: dict[int, Files] = {}
    workers = min(cpu_count(), len(drawings) // _FIGURES_PER_PROCESS) - 1
    with _helped_by(workers, waiting, done) if workers > 0 else contextlib.nullcontext():
        for number, drawing in _taken_from(waiting):
            done[number] = render(drawing)
    # What a worker failed to draw is drawn here, where any error can be seen.
    return [done.get(number) or render(drawing) for number, drawing in enumerate(drawings)]


@contextlib.contextmanager
def _helped_by(workers: int, waiting: deque[tuple[int, Drawing]], done: dict[int, Files]) -> Iterator[None]:
    pool = ProcessPoolExecutor(workers, initializer=lifeline.attach, initargs=(os.getpid(),))

    def feed() -> None:
        pool.submit(_start).result()
        for number, drawing in _taken_from(waiting):
            done[number] = pool.submit(render, drawing).result()

    with ThreadPoolExecutor(workers) as threads:
        try:
            with lifeline.starting_workers():
                pool.submit(os.getpid)
            feeders = [threads.submit(feed) for _ in range(workers)]
            yield
            wait(feeders)
        finally:
            waiting.clear()
            pool.shutdown(kill_workers=True)


def _start() -> None:
    """Has a worker import this module before it is given a figure that another process could draw."""


def _taken_from(waiting: deque[tuple[int, Drawing]]) -> Iterator[tuple[int, Drawing]]:
    with contextlib.suppress(IndexError):
        while True:
            yield waiting.popleft()


@contextlib.contextmanager
def _fonts_without_layout_tables() -> Iterator[None]:
    """matplotlib has no setting for the options with which it embeds a font."""
    options = subset.Options
    subset.Options = lambda **given: options(
        **{"drop_tables": options().drop_tables + _LAYOUT_TABLES} | given
    )
    try:
        yield
    finally:
        subset.Options = options
