"""Finding the file that an environment names, and the reader for each kind of file."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nsbench._common.errors import UsageError, unknown
from nsbench._common.paths import user_path
from nsbench._data.datasets import BUNDLED
from nsbench._data.means_file import read_means
from nsbench._data.pools_file import read_pools
from nsbench._data.stream_file import read_stream

READERS: dict[str, Callable[..., Any]] = {"pools": read_pools, "means": read_means, "stream": read_stream}


def locate(path: str, beside: Path | None = None) -> Path:
    """The file that `path` names. `beside` is the folder of the YAML file that gave it, if any."""
    if path.startswith("bundled:"):
        name, known = path.removeprefix("bundled:"), [file.name for file in BUNDLED.iterdir()]
        if name not in known:
            raise unknown("bundled file", name, known)
        return BUNDLED / name
    given = user_path(path)
    folders = [] if beside is None or given.is_absolute() else [beside, beside.absolute().parent]
    for candidate in (given, *(folder / given for folder in folders)):
        if os.path.exists(candidate):  # noqa: PTH110 (Path's raises on a name that is too long)
            return candidate
    looked = "" if given.is_absolute() else f" in {' or '.join(map(str, [Path.cwd(), *folders]))}"
    raise UsageError(f"{path}: no such file{looked}.")
