"""Lets the threads of one worker take turns with what belongs to the whole process.

A user's code has the importer and the global random generators to itself.
"""

import contextlib
import random
import sys
import threading
from collections.abc import Iterator

# Dask's own threads draw from Python's global generator, to size each message and to time retries.
_DRAWING_MODULES = ("dask.sizeof", "distributed.comm.core", "distributed.utils_comm")

_entrance = threading.Lock()
_left = threading.Condition()
_sharing: set[int] = set()


@contextlib.contextmanager
def alone() -> Iterator[None]:
    with _entrance:
        with _left:
            _left.wait_for(lambda: not _sharing)
        _give_dask_its_own_generator()
        yield


@contextlib.contextmanager
def side_by_side() -> Iterator[None]:
    with _entrance:
        _sharing.add(threading.get_ident())
    try:
        yield
    finally:
        with _left:
            _sharing.remove(threading.get_ident())
            _left.notify()


def _give_dask_its_own_generator() -> None:
    for module in map(sys.modules.get, _DRAWING_MODULES):
        if getattr(module, "random", None) is random:
            vars(module)["random"] = random.Random()
