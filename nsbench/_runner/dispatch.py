"""Hands tasks to workers a few at a time, so that memory does not grow with the grid."""

import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

from nsbench._engine.job import Outcome
from nsbench._runner.tasks import Task

Finished = Generator[tuple[int, Outcome], None, None]


def dispatch(
    tasks: Iterable[Task], submit: Callable[[Task], Any], capacity: Callable[[], int]
) -> Iterator[tuple[Task, Any]]:
    """Each task with its future, as it ends. At most `capacity()` are out at once, and that may change."""
    waiting, out = deque(tasks), dict[Any, Task]()
    ended = queue.SimpleQueue[Any]()
    while waiting or out:
        for _ in range(min(len(waiting), capacity() - len(out))):
            task = waiting.popleft()
            future = submit(task)
            out[future] = task
            future.add_done_callback(ended.put)
        try:
            future = ended.get(timeout=1)
        except queue.Empty:
            continue
        yield out.pop(future), future
