"""One bar for all workers. Each task posts its steps to its own slot in a small shared file."""

import contextlib
import os
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from tqdm import tqdm

_SLOT_BYTES = 8


class Reporter:
    """A task's side. Progress is a courtesy, so a failure to post it is ignored."""

    def __init__(self, board: Path | None, slot: int) -> None:
        self.board, self.slot, self.steps, self.due = board, slot, 0, 0.0
        self(1)  # Marks the task as started.

    def __call__(self, steps: int) -> None:
        self.steps += steps
        if self.board and time.monotonic() >= self.due:
            self.due = time.monotonic() + 0.1
            with contextlib.suppress(OSError), self.board.open("r+b") as file:
                file.seek(self.slot * _SLOT_BYTES)
                file.write(self.steps.to_bytes(_SLOT_BYTES, sys.byteorder))


class Progress:
    def __init__(self, steps: list[int]) -> None:
        self.steps = np.array(steps, np.int64)
        self.finished = np.zeros(len(steps), bool)
        self.board: Path | None = None
        with contextlib.suppress(OSError):
            handle, name = tempfile.mkstemp(prefix="nsbench-progress-")
            os.close(handle)
            self.board = Path(name)
        self._bar = tqdm(total=sum(steps), unit=" steps", unit_scale=True, dynamic_ncols=True, miniters=0)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def posted(self) -> np.ndarray:
        """The steps that each task has reported; 0 for one that has not started."""
        content = b""
        with contextlib.suppress(OSError):
            content = self.board.read_bytes() if self.board else b""
        return np.frombuffer(content.ljust(len(self.steps) * _SLOT_BYTES, b"\0"), np.int64)

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        self._draw()
        self._bar.close()
        if self.board:
            self.board.unlink(missing_ok=True)

    def _follow(self) -> None:
        start = time.monotonic()
        # A log keeps every line that is drawn, so it gets ever fewer.
        while not self._stop.wait(0.2 if sys.stderr.isatty() else max(0.5, (time.monotonic() - start) / 5)):
            self._draw()

    def _draw(self) -> None:
        done = np.where(self.finished, self.steps, np.minimum(self.posted(), self.steps)).sum()
        self._bar.update(int(done) - self._bar.n)
