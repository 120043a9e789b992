"""References to code that can be hashed, and sent to a worker that lacks the user's files."""

import contextlib
import functools
import hashlib
import importlib
import pickletools
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from nsbench._common.errors import UsageError, describe, unknown
from nsbench._common.import_graph import ModuleText, digest_sources, imported_by, locate
from nsbench._common.paths import user_path
from nsbench._common.source_digests import package_digest, with_our_parts
from nsbench._usercode.exits import names_exit, try_in_worker
from nsbench._usercode.global_generators import GlobalGenerators
from nsbench._usercode.importer import serve, withdraw
from nsbench._usercode.legacy_names import present_name, released_name
from nsbench._usercode.pickling import pickle_by_value, unpickle
from nsbench._usercode.sources import (
    find_module,
    find_users_module,
    is_library,
    library_sources,
    root_of,
    users_sources,
)

# For each of the user's files, the modules that it was seen to import and that its text does not lead to.
_seen_imports: dict[str, dict[str, Path]] = {}


@dataclass(frozen=True)
class Code:
    """A class or function, with a digest of all the project's or the user's source that it imports."""

    module: str
    name: str
    digest: str
    shipped: dict[str, ModuleText] = field(default_factory=dict)
    pickled: bytes = b""
    home: str = ""  # Its key in `_seen_imports`.
    uses_torch: bool = False
    may_exit: bool = False

    @property
    def built_in(self) -> bool:
        return self.module.startswith("nsbench.")

    @property
    def origin(self) -> str:
        """The file's name or the module's, which neither an edit nor an upgrade changes."""
        return (
            self.shipped[self.module].path.name if self.module in self.shipped else released_name(self.module)
        )

    def load(self) -> Callable[..., Any]:
        if self.uses_torch:  # Imported midway through a run, its generator would miss being seeded.
            importlib.import_module("torch")
        if self.shipped:
            serve(self.digest, self.shipped)
        if self.pickled:
            return unpickle(self.pickled)
        with contextlib.nullcontext() if self.built_in or self.module in sys.modules else GlobalGenerators():
            module = importlib.import_module(self.module)
        return functools.reduce(getattr, self.name.split("."), module)  # type: ignore[return-value]


def find_code(target: Any, package: str, beside: Path | None = None) -> Code:
    """The code for `.module:name` in `package`, `file.py:Name`, `package.module:Name`, or an object.

    A file is looked for in the current directory, then in the folder `beside`.
    """
    if callable(target):
        return _as_built_in(target) or _from_object(target)
    where, _, name = _with_colon(str(target), beside).rpartition(":")
    if not where or not name:
        raise UsageError(f"cannot load '{target}'. Write it as my_file.py:MyClass or package.module:MyClass.")
    if where == "__main__":  # Importing it would run the script again.
        if not callable(defined := getattr(sys.modules[where], name, None)):
            raise UsageError(
                f"cannot load '{target}'. Run this from the script or notebook that defines {name}."
            )
        return find_code(defined, package)
    if where.startswith(".") and "/" not in where and not where.endswith(".py"):
        where = package + where
    if where.startswith("nsbench.") and not where.endswith(".py"):
        code = Code(present_name(where), name, package_digest(present_name(where)))
        _check_loads(code, where)
        return _as_built_in(code.load()) or code
    while True:
        withdraw()
        importlib.invalidate_caches()
        code = (
            _from_file(user_path(where), name, beside)
            if where.endswith(".py")
            else _from_module(where, name, beside)
        )
        modules, folders = set(sys.modules), set(sys.path)
        _check_loads(code, where)
        if not adopt_imports([code], modules) and folders.issuperset(sys.path):
            return code


def _as_built_in(target: Any) -> Code | None:
    """One of nsbench's own by the module that defines it, so that it is the same however it is named."""
    module, name = getattr(target, "__module__", None) or "", getattr(target, "__qualname__", "")
    if module.startswith("nsbench.") and getattr(sys.modules[module], name, None) is target:
        return Code(module, name, package_digest(module))
    return None


def _with_colon(target: str, beside: Path | None) -> str:
    """Hydra's spelling is package.module.Class, or Class.method at the end."""
    if ":" in target or target.endswith(".py") or target.startswith("."):
        return target
    splits = [(target[:place], target[place + 1 :]) for place, letter in enumerate(target) if letter == "."]
    found = [split for split in splits if _module_file(present_name(split[0]), beside)]
    return ":".join((found or splits or [(target, "")])[-1])


def _module_file(module: str, beside: Path | None) -> Path | None:
    nearby = (locate(module, root) for root in (Path.cwd(), *([beside.absolute()] if beside else [])))
    return next(filter(None, nearby), None) or find_module(module)


def adopt_imports(codes: Iterable[Code], loaded_before: set[str]) -> bool:
    """Notes the user's modules that `codes` have just imported and do not cover, for the next `find_code`.

    They may have changed sys.path, or worked a module's name out. Says whether there are any.
    """
    codes = [code for code in codes if code.home]
    covered = {name for code in codes for name in (*code.shipped, *_seen_imports.get(code.home, ()))}
    new = sys.modules.keys() - loaded_before - covered if codes else ()
    found = {name: path for name in new if (path := find_users_module(name))}
    for code in codes:
        _seen_imports.setdefault(code.home, {}).update(found)
    return bool(found)


def _check_loads(code: Code, where: str) -> None:
    if code.may_exit:
        try_in_worker(f"cannot load {where}", code.load)
    try:
        loaded = code.load()
    except (Exception, SystemExit) as error:
        module = sys.modules.get(code.module)
        if isinstance(error, AttributeError) and module:
            names = [key for key, value in vars(module).items() if callable(value)]
            raise UsageError(f"{where}: {unknown('class', code.name, names)}") from None
        advice = " Write the target as package.module:Class." * ("relative import" in str(error))
        raise UsageError(f"cannot load {where}: {describe(error)}.{advice}") from None
    if not callable(loaded):
        raise UsageError(f"{where}: {code.name} is not a class or a function.")


def _from_file(path: Path, name: str, beside: Path | None) -> Code:
    places = [path, *([beside / path, beside.parent / path] if beside else [])]
    found = next((place.absolute() for place in places if place.is_file()), None)
    if found is None:
        raise UsageError(f"no such file: {path}. Give its path from the current directory.")
    code = _users_code("", name, {"": found}, found.parent)
    # A name of its own, so that a file called random.py shadows nothing and an edit is a new module.
    module = f"_nsbench_user_{code.digest[:16]}"
    code.shipped[module] = code.shipped.pop("")
    return replace(code, module=module)


def _from_module(module: str, name: str, beside: Path | None) -> Code:
    if module.split(".")[0] in sys.stdlib_module_names and not locate(module, Path.cwd()):
        return Code(module, name, sys.version)
    if (path := _module_file(module, beside)) is None:
        raise UsageError(f"no module named '{module}'. Install it, or give a path such as my_file.py:{name}.")
    if is_library(path):
        sources = library_sources(module, path)
        return Code(
            module,
            name,
            with_our_parts(digest_sources(sources), *_texts(sources)),
            uses_torch=_mentions_torch(sources),
            may_exit=names_exit(_texts(sources)),
        )
    return _users_code(module, name, {module: path}, root_of(module, path))


def _users_code(module: str, name: str, modules: dict[str, Path], beside: Path | None) -> Code:
    home = str(modules.get(module, name))
    seen = {key: path for key, path in _seen_imports.get(home, {}).items() if path.is_file()}
    sources = users_sources(seen | modules, beside)
    # A package with machine code cannot be imported twice, or on another machine. It counts, and stays.
    packages = {key.split(".")[0]: root_of(key, source.path) for key, source in sources.items()}
    stays = {
        top for top, root in packages.items() if top and root != beside and _has_machine_code(root / top)
    }
    shipped = {key: source for key, source in sources.items() if key.split(".")[0] not in stays}
    imports = {name for item in sources.items() for name in imported_by(*item)}
    return Code(
        module,
        name,
        with_our_parts(digest_sources(sources), *_texts(sources)),
        shipped,
        home=home,
        uses_torch=_names_torch(imports),
        may_exit=names_exit(_texts(sources)),
    )


def _from_object(target: Any) -> Code:
    """Pickles the class as it is in memory: its file, if it has one, may have changed since."""
    withdraw()
    name = getattr(target, "__name__", type(target).__name__)
    module = getattr(target, "__module__", None) or ""
    path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    has_file = path.suffix == ".py" and path.is_file()
    installed = library_sources(module, path) if has_file and is_library(path) else {}
    own = {module: path} if has_file and not installed else {}
    # A class from a notebook has no file to read, but its pickle names all that it uses.
    words = {word for _, word, _ in pickletools.genops(_pickled(target, name, [])) if isinstance(word, str)}
    used = {word: found for word in words if len(word) < 200 and (found := find_users_module(word))}
    code = _users_code(module, name, used | own, root_of(module, path) if own else None)
    code.shipped.pop("__main__", None)
    pickled = _pickled(target, name, [sys.modules[key] for key in code.shipped if key in sys.modules])
    digest = hashlib.sha256(pickled + (code.digest + digest_sources(installed)).encode()).hexdigest()
    attributes = [f"nsbench.{word}".encode(errors="replace") for word in words if "nsbench" in words]
    digest = with_our_parts(digest, pickled, *attributes, *_texts(installed))
    uses_torch = code.uses_torch or _names_torch(words) or _mentions_torch(installed)
    may_exit = code.may_exit or names_exit([pickled, *_texts(installed)])
    return replace(code, module="", digest=digest, pickled=pickled, uses_torch=uses_torch, may_exit=may_exit)


def _pickled(target: Any, name: str, by_value: list[ModuleType]) -> bytes:
    try:
        return pickle_by_value(target, by_value)
    except Exception as error:
        raise UsageError(f"cannot send {name} to a worker ({describe(error)}). Put it in a file.") from None


def _texts(sources: dict[str, ModuleText]) -> list[bytes]:
    return [source.text for source in sources.values()]


def _names_torch(imports: set[str]) -> bool:
    return any(name.split(".")[0] == "torch" for name in imports)


def _mentions_torch(sources: dict[str, ModuleText]) -> bool:
    """Quicker than parsing a whole library."""
    return any(re.search(rb"(?m)^(import|from) torch\b", source.text) for source in sources.values())


def _has_machine_code(package: Path) -> bool:
    return any(path.suffix in (".so", ".pyd") for path in package.rglob("*"))
