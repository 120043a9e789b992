"""Tells whether something would come out as it did before."""

import functools
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

from nsbench._store.checksums import checksum

_LIBRARIES = ("matplotlib", "fonttools", "pillow", "numpy", "pandas", "scipy", "jinja2")


def fingerprint(inputs: Any) -> str:
    """Changes with `inputs`, with any file of nsbench, and with the version of a library that reports use."""
    return str(joblib.hash([inputs, _software()], "sha1"))


@functools.cache
def _software() -> list[str]:
    package = Path(__file__).parents[1]
    files = sorted(path for path in package.rglob("*.*") if path.is_file() and path.suffix != ".pyc")
    return [*map(checksum, files), *map(version, _LIBRARIES)]
