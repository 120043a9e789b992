"""Follows the imports of source files, without running any, and hashes what it finds."""

import ast
import functools
import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple


class ModuleText(NamedTuple):
    path: Path
    text: bytes


_IMPORT_CALL = re.compile(rb"""(?:import_module|__import__)\(\s*["']([\w.]+)["']""")


def locate(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((path for path in (base / "__init__.py", Path(f"{base}.py")) if path.is_file()), None)


def imported_by(module: str, source: ModuleText) -> tuple[str, ...]:
    package = module if source.path.name == "__init__.py" else module.rpartition(".")[0]
    return (package, *_imports(source.text, package))


def import_closure(
    modules: Mapping[str, Path], find: Callable[[str], Path | None], read: Callable[[Path], bytes]
) -> dict[str, ModuleText]:
    sources: dict[str, ModuleText] = {}
    pending = dict(modules)
    while pending:
        module, path = pending.popitem()
        sources[module] = ModuleText(path, read(path))
        for name in imported_by(module, sources[module]):
            if name not in sources and name not in pending and (found := find(name)):
                pending[name] = found
    return sources


@functools.lru_cache(maxsize=512)
def _imports(text: bytes, package: str) -> tuple[str, ...]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return ()  # Loading the module reports it, with the line.
    return (*_import_statements(tree, package), *(name.decode() for name in _IMPORT_CALL.findall(text)))


def _import_statements(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parents = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
        base = ".".join(filter(None, [*parents, node.module]))
        yield base
        yield from (f"{base}.{alias.name}" for alias in node.names)
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):  # Quicker than visiting expressions.
        for statement in getattr(node, block, ()):
            yield from _import_statements(statement, package)


def digest_sources(sources: dict[str, ModuleText]) -> str:
    listing = [(name, hashlib.sha256(source.text).hexdigest()) for name, source in sorted(sources.items())]
    return hashlib.sha256(repr(listing).encode()).hexdigest()
