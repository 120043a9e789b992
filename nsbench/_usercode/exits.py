"""Keeps a user's `os._exit` from ending the command, perhaps with a status that says that all went well."""

import contextlib
import re
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor
from typing import Any

from nsbench._common.errors import UsageError
from nsbench._common.process_pool import ProcessPool


def names_exit(sources: Iterable[bytes]) -> bool:
    """Of texts or pickles. Few do, and the others are spared a worker, which takes a while to start."""
    return any(re.search(rb"\b_exit\b", source) for source in sources)


def try_in_worker(what: str, call: Callable[[], Any]) -> None:
    """Raises UsageError if `call` ends its process. Any other error is left for the caller to meet."""
    for _ in range(2):  # The first worker may be an idle one that has been killed since its last job.
        with contextlib.suppress(BrokenExecutor), ProcessPool(1) as pool:
            if isinstance(error := pool.submit(_call, call).exception(), BrokenExecutor):
                raise error
            return
    raise UsageError(f"{what}: it ended the process, as os._exit does. Raise an error instead.")


def _call(call: Callable[[], Any]) -> None:
    with contextlib.suppress(BaseException):
        call()
