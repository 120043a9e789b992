"""Imports a user's modules from the very text that was hashed, never from disk or a stale .pyc."""

import importlib.abc
import importlib.machinery
import importlib.util
import sys
from types import ModuleType
from typing import Any

from nsbench._common.import_graph import ModuleText


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, sources: dict[str, ModuleText]) -> None:
        self.sources = sources
        self.loaded: dict[str, ModuleType] = {}
        self.displaced: dict[str, ModuleType] = {}  # The user's own imports of the same modules.

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name in self.sources:
            file = self.sources[name].path
            folders = [str(file.parent)] if file.name == "__init__.py" else None
            return importlib.util.spec_from_file_location(
                name, file, loader=self, submodule_search_locations=folders
            )
        if any(shipped.startswith(f"{name}.") for shipped in self.sources):  # A folder with no __init__.py.
            return importlib.machinery.ModuleSpec(name, None, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        exec(compile(source.text, source.path, "exec"), vars(module))
        self.loaded[module.__name__] = module


_importers: dict[str, _Importer] = {}


def serve(digest: str, sources: dict[str, ModuleText]) -> None:
    """Until the next call, these modules' names mean these sources."""
    importer = _importers.setdefault(digest, _Importer(sources))
    if sys.meta_path[0] is not importer:
        withdraw()
        importer.displaced = {name: sys.modules.pop(name) for name in sources if name in sys.modules}
        sys.modules.update(importer.loaded)
        sys.meta_path.insert(0, importer)


def withdraw() -> None:
    """Gives the user's own imports back."""
    for importer in [finder for finder in sys.meta_path if isinstance(finder, _Importer)]:
        sys.meta_path.remove(importer)
        for name in importer.loaded:
            sys.modules.pop(name, None)
        sys.modules.update(importer.displaced)
