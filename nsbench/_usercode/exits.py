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
    try:
        with ProcessPool(1) as pool:
            error = pool.submit(_call, call).exception()
            if isinstance(error, BrokenExecutor):
                raise error
    except BrokenExecutor:
        raise UsageError(f"{what}: it ended the process, as os._exit does. Raise an error instead.") from None


def _call(call: Callable[[], Any]) -> None:
    with contextlib.suppress(BaseException):
        call()
