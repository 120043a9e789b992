"""One bar for all workers. Each task posts its steps to its own slot in a small shared file."""

import contextlib
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

_SLOT_BYTES = 8
_COMPILING = -1  # In a slot, in place of the steps.
_FIRST_LINE_SECONDS, _LONGEST_SILENCE_SECONDS = 10.0, 300.0
_COMPILING_LINE_SECONDS = 2.0
_ENOUGH_TO_JUDGE = 0.02  # The share of the work before which no end is promised.


class Reporter:
    """A task's side. Progress is a courtesy, so a failure to post it is ignored."""

    def __init__(self, board: Path | None, slot: int) -> None:
        self.board, self.slot, self.steps, self.due = board, slot, 0, 0.0
        self(1)  # Marks the task as started.

    def __call__(self, steps: int) -> None:
        self.steps += steps
        if time.monotonic() >= self.due:
            self._post(self.steps)

    @contextlib.contextmanager
    def compiling(self) -> Iterator[None]:
        self._post(_COMPILING)
        try:
            yield
        finally:
            self._post(self.steps)

    def _post(self, value: int) -> None:
        self.due = time.monotonic() + 0.1
        if self.board:
            with contextlib.suppress(OSError), self.board.open("r+b") as file:
                file.seek(self.slot * _SLOT_BYTES)
                file.write(value.to_bytes(_SLOT_BYTES, sys.byteorder, signed=True))


class Progress:
    """Steps are weighed by their cost, as one policy's may take a thousand times as long as another's."""

    def __init__(
        self, steps: Sequence[int], costs: Sequence[float], runs: Sequence[int], compiling: int
    ) -> None:
        """Each list has an item per task. The first `compiling` tasks may have to compile their policy."""
        self._compiling, self._clock = compiling, _Clock()
        self.steps, self._costs, self._runs = np.array(steps, np.int64), np.array(costs), np.array(runs)
        self.finished = np.zeros(len(steps), bool)
        self.board: Path | None = None
        with contextlib.suppress(OSError):
            handle, name = tempfile.mkstemp(prefix="nsbench-progress-")
            os.close(handle)
            self.board = Path(name)
        self._show = _Bar() if sys.stderr.isatty() else _Lines()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def posted(self) -> np.ndarray:
        """The steps that each task has reported; 0 for one that has not started, and -1 while it compiles."""
        content = b""
        with contextlib.suppress(OSError):
            content = self.board.read_bytes() if self.board else b""
        return np.frombuffer(content.ljust(len(self.steps) * _SLOT_BYTES, b"\0"), np.int64)

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        self._draw()
        self._show.close()
        if self.board:
            self.board.unlink(missing_ok=True)

    def _follow(self) -> None:
        while not self._stop.wait(0.2):
            self._draw()

    def _draw(self) -> None:
        posted = self.posted()
        done = np.where(self.finished, self.steps, np.clip(posted - 1, 0, self.steps))
        runs = f"{(self._runs * done // self.steps).sum():,} of {self._runs.sum():,} runs"
        share = float(done @ self._costs / (self.steps @ self._costs))
        if not done[: self._compiling].all():
            self._clock.restart(share)
        is_compiling = bool((posted[~self.finished] == _COMPILING).any())
        status = ", compiling (once; the code is cached)" if is_compiling else self._clock.time_left(share)
        self._show(share, runs + status, is_compiling)


class _Bar:
    def __init__(self) -> None:
        form = "{percentage:3.0f}%|{bar}| {elapsed}{postfix}"
        self._bar = tqdm(total=1.0, bar_format=form, dynamic_ncols=True, miniters=0)

    def __call__(self, share: float, words: str, is_compiling: bool) -> None:
        self._bar.n = share
        self._bar.set_postfix_str(words)

    def close(self) -> None:
        self._bar.close()


class _Lines:
    """A log keeps every line, so it gets one after 10 seconds, and then each time that the wait doubles.

    If the wait is for the compiler, the first comes sooner.
    """

    def __init__(self) -> None:
        self._start, self._due = time.monotonic(), _FIRST_LINE_SECONDS
        self._is_silent = True

    def __call__(self, share: float, words: str, is_compiling: bool) -> None:
        elapsed = time.monotonic() - self._start
        explains_wait = is_compiling and self._is_silent and elapsed >= _COMPILING_LINE_SECONDS
        if (elapsed >= self._due or explains_wait) and share < 1:
            self._due = max(self._due, elapsed + min(elapsed, _LONGEST_SILENCE_SECONDS))
            self._is_silent = False
            print(f"{share:.0%} after {tqdm.format_interval(elapsed)}: {words}", file=sys.stderr, flush=True)

    def close(self) -> None:
        pass


class _Clock:
    """The pace since the last compiling, which itself says nothing of what is left."""

    def __init__(self) -> None:
        self.restart(0.0)

    def restart(self, share: float) -> None:
        self._start, self._share = time.monotonic(), share

    def time_left(self, share: float) -> str:
        elapsed, gained = time.monotonic() - self._start, share - self._share
        if gained < _ENOUGH_TO_JUDGE or elapsed < 1 or share == 1:
            return ""
        return f", about {tqdm.format_interval(elapsed * (1 - share) / gained)} left"
