"""Writing files safely."""

import contextlib
import hashlib
import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from nsbench._common.errors import UsageError


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch name beside `path`, which takes its place only if the block succeeds."""
    scratch = path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:12]}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def finished_name(path: Path) -> str:
    """The name that `atomic` was to give a scratch file. Any other file's is its own."""
    scratch = re.fullmatch(r"\.(.+)\.[0-9a-f]{12}\.tmp", path.name)
    return scratch[1] if scratch else path.name


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def why_unwritable(folder: Path) -> str | None:
    """Why files cannot be made in `folder`, or None. It need not exist yet, and is not created."""
    try:
        folder = folder.absolute()
        existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not existing.is_dir():
            return f"{existing} is not a folder"
        with tempfile.TemporaryDirectory(dir=existing, prefix=".nsbench-") as probe:
            Path(probe, folder.relative_to(existing)).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        return error.strerror or str(error)
    return None


def require_writable(key: str, folder: Path) -> None:
    if reason := why_unwritable(folder):
        raise UsageError(f"{key}: cannot write to {folder} ({reason}). Name another folder.")


def file_stem(text: str) -> str:
    """A file name for any text, different for different texts."""
    safe = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:60]
    return safe if safe == text else f"{safe or 'x'}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
