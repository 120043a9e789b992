"""Checksums that show whether files have changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def checksums(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Of those of the files that exist."""
    return {name: checksum(folder / name) for name in names if (folder / name).is_file()}
