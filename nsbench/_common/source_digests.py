"""Digests of nsbench's own source, so that cached runs are never from other code."""

import functools
import hashlib
import re
from pathlib import Path

from nsbench._common.import_graph import (
    digest_sources,
    import_closure,
    locate,
)

_PACKAGE_ROOT = Path(__file__).parents[2]
PUBLIC_PACKAGES = ("nsbench.policies", "nsbench.envs")
# The ways to reach a name: nsbench.NAME, from nsbench import NAME, and through import nsbench as other.
_USE = rb"(nsbench\.[\w.]*|from nsbench import (\([^)]*|.*)|import nsbench as (\w+)(?s:.*)\3\.)\b(%b)\b"
_SIGNS_OF_USE = {
    "nsbench.policies": re.compile(_USE % b"policies|make_policy"),
    "nsbench.envs": re.compile(_USE % b"envs"),
}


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

    return digest_sources(import_closure(modules, find, _as_imported))


@functools.cache
def _as_imported(path: Path) -> bytes:
    """nsbench's modules are imported once, so a later edit must not give old code a new digest."""
    return path.read_bytes()
