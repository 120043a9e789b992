"""References to code that can be hashed, and sent to a worker that lacks the user's files."""

import functools
import hashlib
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nsbench._errors import UsageError, describe, unknown
from nsbench._files import user_path
from nsbench._importer import Source, serve
from nsbench._pickling import pickle_by_value, unpickle
from nsbench._sources import closure, digest_sources, is_library, locate, package_digest


@dataclass(frozen=True)
class Code:
    """A class or function, with a digest of all the project's or the user's source that it imports."""

    module: str
    name: str
    digest: str
    shipped: dict[str, Source] = field(default_factory=dict)
    pickled: bytes = b""

    @property
    def built_in(self) -> bool:
        return self.module.startswith("nsbench.")

    @property
    def origin(self) -> str:
        """The file's name or the module's, which an edit does not change."""
        return self.shipped[self.module].path.name if self.shipped else self.module

    def load(self) -> Callable[..., Any]:
        if self.pickled:
            return unpickle(self.pickled)
        if self.shipped:
            serve(self.digest, self.shipped)
        return functools.reduce(getattr, self.name.split("."), importlib.import_module(self.module))  # type: ignore[return-value]


def find_code(target: Any, package: str, beside: Path | None = None) -> Code:
    """The code for `.module:name` in `package`, `file.py:Name`, `package.module:Name`, or an object.

    A file is looked for in the current directory, then in the folder `beside`.
    """
    if callable(target):
        return _from_object(target)
    where, _, name = str(target).rpartition(":")
    if not where or not name:
        raise UsageError(f"cannot load '{target}'. Write it as my_file.py:MyClass or package.module:MyClass.")
    if where.endswith(".py"):
        code = _from_file(user_path(where), name, beside)
    elif where.startswith(".") and "/" not in where:
        code = Code(package + where, name, package_digest(package + where))
    else:
        code = _from_module(where, name, beside)
    _check_loads(code, where)
    return code


def _check_loads(code: Code, where: str) -> None:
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
    sources = closure("", found, found.parent)
    digest = digest_sources(sources)
    # A name of its own, so that a file called random.py shadows nothing and an edit is a new module.
    module = f"_nsbench_user_{digest[:16]}"
    sources[module] = sources.pop("")
    return Code(module, name, digest, shipped=sources)


def _from_module(module: str, name: str, beside: Path | None) -> Code:
    roots = [Path.cwd(), *([beside] if beside else []), *map(Path, sys.path), *_installed_root(module)]
    for root in roots:
        if path := locate(module, root):
            if is_library(path) or module.startswith("nsbench."):
                return Code(module, name, digest_sources(closure(module, path, root, module.split(".")[0])))
            sources = closure(module, path.absolute(), root.absolute())
            return Code(module, name, digest_sources(sources), shipped=sources)
    raise UsageError(f"no module named '{module}'. Install it, or give a path such as my_file.py:{name}.")


def _installed_root(module: str) -> list[Path]:
    """Where an editable install keeps its package, which is not on `sys.path`."""
    top = module.split(".")[0]
    spec = importlib.util.find_spec(top) if top.isidentifier() and top != "__main__" else None
    return [Path(folder).parent for folder in (spec and spec.submodule_search_locations) or []]


def _from_object(target: Any) -> Code:
    """Pickles the class as it is in memory: its file, if it has one, may have changed since."""
    name = getattr(target, "__name__", type(target).__name__)
    own = sys.modules.get(getattr(target, "__module__", ""))
    path = Path(getattr(own, "__file__", None) or "")
    sources: dict[str, Source] = {}
    if own and path.suffix == ".py" and path.is_file():
        depth = own.__name__.count(".") + (path.name == "__init__.py")
        within = own.__name__.split(".")[0] if is_library(path) else ""
        sources = closure(own.__name__, path, path.absolute().parents[depth], within)
    by_value = [sys.modules[key] for key, source in sources.items() if _is_users(key, source)]
    try:
        pickled = pickle_by_value(target, by_value)
    except Exception as error:
        raise UsageError(f"cannot send {name} to a worker ({describe(error)}). Put it in a file.") from None
    return Code(
        "", name, hashlib.sha256(pickled + digest_sources(sources).encode()).hexdigest(), pickled=pickled
    )


def _is_users(module: str, source: Source) -> bool:
    return module in sys.modules and module != "__main__" and not is_library(source.path)
