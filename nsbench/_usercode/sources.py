"""Finds the source that a module depends on, and hashes it."""

import ast
import functools
import hashlib
import importlib.metadata
import importlib.util
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from nsbench._usercode.importer import ModuleText

_PACKAGE_ROOT = Path(__file__).parents[2]
PUBLIC_PACKAGES = ("nsbench.policies", "nsbench.envs")
# The ways to reach a name: nsbench.NAME, from nsbench import NAME, and through import nsbench as other.
_USE = rb"(nsbench\.[\w.]*|from nsbench import (\([^)]*|.*)|import nsbench as (\w+)(?s:.*)\3\.)\b(%b)\b"
_SIGNS_OF_USE = {
    "nsbench.policies": re.compile(_USE % b"policies|make_policy"),
    "nsbench.envs": re.compile(_USE % b"envs"),
}
_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_OWN_IMPORT = re.compile(rb"(?m)^ *from (nsbench[\w.]*) import (\([^)]*|.*)")
_IMPORT_CALL = re.compile(rb"""(?:import_module|__import__)\(\s*["']([\w.]+)["']""")


@functools.cache
def package_digest(module: str) -> str:
    """The digest of one of nsbench's own modules and those that it imports."""
    path = locate(module, _PACKAGE_ROOT) if module.startswith("nsbench.") else None
    return _own_digest({module: path} if path else {})


def with_our_parts(digest: str, *contents: bytes) -> str:
    """Source or a pickle that builds on a public package changes with any module of that package."""
    used = [package for package, sign in _SIGNS_OF_USE.items() if any(map(sign.search, contents))]
    return (
        hashlib.sha256("".join([digest, *map(_whole_digest, used)]).encode()).hexdigest() if used else digest
    )


@functools.cache
def _whole_digest(package: str) -> str:
    files = _PACKAGE_ROOT.joinpath(*package.split(".")).rglob("*.py")
    names = {".".join(file.relative_to(_PACKAGE_ROOT).with_suffix("").parts): file for file in files}
    return _own_digest({name.removesuffix(".__init__"): file for name, file in names.items()})


def _own_digest(modules: dict[str, Path]) -> str:
    def find(name: str) -> Path | None:
        # A public package's __init__ only gathers names, and would pull in everything.
        is_wanted = name.startswith("nsbench.") and name not in PUBLIC_PACKAGES
        return locate(name, _PACKAGE_ROOT) if is_wanted else None

    return digest_sources(_closure(modules, find, _as_imported))


def library_sources(module: str, path: Path) -> dict[str, ModuleText]:
    """A module's whole installed package, which is far quicker to read than its imports are to follow."""
    root = root_of(module, path)
    files = [path, *(root / module.split(".")[0]).rglob("*.py")]
    return {file.relative_to(root).as_posix(): ModuleText(file, file.read_bytes()) for file in files}


def users_sources(modules: Mapping[str, Path], beside: Path | None) -> dict[str, ModuleText]:
    """The source of these modules, and of all the user's that they import from `beside` or elsewhere."""
    return _closure(modules, lambda name: find_users_module(name, beside), Path.read_bytes)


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


def locate(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((path for path in (base / "__init__.py", Path(f"{base}.py")) if path.is_file()), None)


def imported_by(module: str, source: ModuleText) -> tuple[str, ...]:
    package = module if source.path.name == "__init__.py" else module.rpartition(".")[0]
    if not module.startswith("nsbench."):
        return (package, *_imports(source.text, package))
    # Our own imports are all absolute and formatted alike, and parsing them would slow every command.
    found = [
        (base.decode(), re.findall(r"\w+", names.decode()))
        for base, names in _OWN_IMPORT.findall(source.text)
    ]
    return (package, *(name for base, names in found for name in (base, *(f"{base}.{n}" for n in names))))


@functools.cache
def _is_installed(top: str, folder: Path) -> bool:
    """Whether pip put the package in this folder, as it does with --target."""
    records = (importlib.metadata.Distribution.at(path) for path in folder.glob("*.dist-info"))
    return any(file.parts[0] in (top, f"{top}.py") for record in records for file in record.files or ())


def _closure(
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
