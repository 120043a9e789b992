"""Finds the source that a module depends on, and hashes it."""

import ast
import functools
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from nsbench._importer import Source

_PACKAGE_ROOT = Path(__file__).parent.parent
_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


@functools.cache
def package_digest(module: str) -> str:
    """The digest of one of nsbench's own modules and those that it imports."""
    return digest_sources(closure(module, locate(module, _PACKAGE_ROOT), _PACKAGE_ROOT, within="nsbench"))


def is_library(path: str | Path) -> bool:
    return str(path).startswith(_LIBRARY_FOLDERS) or "site-packages" in Path(path).parts


def locate(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((path for path in (base / "__init__.py", Path(f"{base}.py")) if path.is_file()), None)


def closure(module: str, path: Path | None, root: Path, within: str = "") -> dict[str, Source]:
    """A module's source, and that of every module under `root` that it imports, however indirectly."""
    sources: dict[str, Source] = {}
    pending = [(module, path)] if path else []
    while pending:
        module, path = pending.pop()
        if module in sources:
            continue
        source = sources[module] = Source(
            path, _as_imported(path) if within == "nsbench" else path.read_bytes()
        )
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        for name in (package, *_imports(source.text, package)):
            top = name.split(".")[0]
            wanted = top == within if within else top not in ("", "nsbench", *sys.stdlib_module_names)
            # nsbench's own __init__ only names the public API, and would pull in everything.
            if wanted and name != "nsbench" and name not in sources and (found := locate(name, root)):
                pending.append((name, found))
    return sources


@functools.cache
def _as_imported(path: Path) -> bytes:
    """nsbench's modules are imported once, so a later edit must not give old code a new digest."""
    return path.read_bytes()


@functools.lru_cache(maxsize=512)
def _imports(text: bytes, package: str) -> tuple[str, ...]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return ()  # Loading the module reports it, with the line.
    return tuple(_imported_by(tree, package))


def _imported_by(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parents = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
        base = ".".join(filter(None, [*parents, node.module]))
        yield base
        yield from (f"{base}.{alias.name}" for alias in node.names)
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):  # Quicker than visiting expressions.
        for statement in getattr(node, block, ()):
            yield from _imported_by(statement, package)


def digest_sources(sources: dict[str, Source]) -> str:
    listing = [(name, hashlib.sha256(source.text).hexdigest()) for name, source in sorted(sources.items())]
    return hashlib.sha256(repr(listing).encode()).hexdigest()
