"""Finds the source that a module depends on, and hashes it."""

import functools
import importlib.metadata
import importlib.util
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from nsbench._common.import_graph import (
    ModuleText,
    import_closure,
    locate,
)

_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def library_sources(module: str, path: Path) -> dict[str, ModuleText]:
    """A module's whole installed package, which is far quicker to read than its imports are to follow."""
    root = root_of(module, path)
    files = [path, *(root / module.split(".")[0]).rglob("*.py")]
    return {file.relative_to(root).as_posix(): ModuleText(file, file.read_bytes()) for file in files}


def users_sources(modules: Mapping[str, Path], beside: Path | None) -> dict[str, ModuleText]:
    """The source of these modules, and of all the user's that they import from `beside` or elsewhere."""
    return import_closure(modules, lambda name: find_users_module(name, beside), Path.read_bytes)


def find_users_module(name: str, beside: Path | None = None) -> Path | None:
    """Where a module is, unless it is Python's, nsbench's or an installed package's."""
    top = name.split(".")[0]
    if not top.isidentifier() or top in ("__main__", "nsbench", *sys.stdlib_module_names):
        return None
    if beside and (path := locate(name, beside)) and not _is_installed(top, beside):
        return path
    path = find_module(name)
    return path if path and not is_library(path) and not _is_installed(top, root_of(name, path)) else None


def find_module(name: str) -> Path | None:
    """The source that `import name` would run, found without running any."""
    top, _, rest = name.partition(".")
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None
    if spec and rest:
        return next(
            filter(None, (locate(rest, Path(f)) for f in spec.submodule_search_locations or ())), None
        )
    return Path(spec.origin).absolute() if spec and spec.origin and spec.origin.endswith(".py") else None


def root_of(module: str, path: Path) -> Path:
    """The folder from which `module` is imported."""
    return path.absolute().parents[module.count(".") + (path.name == "__init__.py")]


def is_library(path: str | Path) -> bool:
    folders = {"site-packages", "dist-packages"}
    return str(path).startswith(_LIBRARY_FOLDERS) or not folders.isdisjoint(Path(path).parts)


@functools.cache
def _is_installed(top: str, folder: Path) -> bool:
    """Whether pip put the package in this folder, as it does with --target."""
    records = (importlib.metadata.Distribution.at(path) for path in folder.glob("*.dist-info"))
    return any(file.parts[0] in (top, f"{top}.py") for record in records for file in record.files or ())
