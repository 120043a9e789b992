"""Public datasets, which come as a folder or a zip."""

import contextlib
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from nsbench._common.errors import UsageError
from nsbench._data.formats.streams import Readable, reading


def is_archive(path: Path) -> bool:
    """Whether `path` holds other files, as a folder or a zip."""
    with reading(path):
        return path.is_dir() or path.suffix.lower() == ".zip" or (path.is_file() and zipfile.is_zipfile(path))


@contextlib.contextmanager
def member(archive: Path, *names: str) -> Iterator[Readable]:
    """The file in a folder or a zip whose path ends in the first of `names` that is there."""
    with reading(archive), contextlib.ExitStack() as stack:
        root: Readable = archive
        if archive.is_dir():
            inside = [
                path.relative_to(archive).as_posix()
                for name in names
                for path in (*archive.glob(name), *archive.glob(f"*/{name}"))
            ]
        else:
            bundle = stack.enter_context(zipfile.ZipFile(archive))
            if any(entry.flag_bits & 1 for entry in bundle.infolist()):
                raise UsageError(f"{archive} has a password. Unpack it, and name the folder.")
            root, inside = zipfile.Path(bundle), bundle.namelist()
        found = [path for name in names for path in sorted(inside) if PurePosixPath(path).match(name)]
        if not found:
            raise UsageError(f"{archive} has no {names[0]}. Name the dataset's own folder or zip.")
        yield root / min(found, key=lambda path: path.count("/"))
