"""Finds the config files. It needs no Hydra, so that `nsbench list` is instant."""

import logging
import os
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from nsbench._common.errors import UsageError, describe, unknown
from nsbench._common.paths import user_path
from nsbench._config.reserved_names import is_reserved

GROUPS = {"env": "environment", "policy": "policy", "experiment": "experiment"}
GRID_GROUPS = ("env", "policy")
BUILT_IN = Path(str(resources.files("nsbench.conf")))
_USUAL_FOLDER = Path("conf")
_FIRST_LINES = {
    "env": "defaults: [piecewise, _self_]",
    "policy": "target: my_policy.py:MyPolicy",
    "experiment": "env: [abrupt]",
}

_log = logging.getLogger("nsbench")


class Catalog:
    """The built-in configs, those in the user's `--config-dir` folders, and the user's primary config."""

    def __init__(
        self, config_dirs: str | Path | Sequence[str | Path] = (), primary: Path | None = None
    ) -> None:
        config_dirs = [config_dirs] if isinstance(config_dirs, str | Path) else config_dirs
        self.primary = primary
        self.folders = list(dict.fromkeys(user_path(folder).absolute() for folder in config_dirs))
        self.files: dict[str, dict[str, Path]] = {group: {} for group in GROUPS}
        self._hides: set[Path] = set()  # Files with a built-in's name, until that has been said.
        for folder in self.folders:
            if not any((folder / group).is_dir() for group in GROUPS) and not (
                primary and primary.is_relative_to(folder)
            ):
                raise UsageError(
                    f"--config-dir {folder}: expected a folder with env/, policy/ or experiment/ in it."
                )
        if primary and primary.parent not in self.folders:
            self.folders.append(primary.parent)
        for folder in (BUILT_IN, *self.folders):
            for group, files in self.files.items():
                for path in sorted((folder / group).glob("[!.]*.y*ml")):
                    if path.suffix != ".yaml":
                        raise UsageError(f"{path}: Hydra reads only .yaml files. Rename it.")
                    if path.stem in files:
                        if is_reserved(group, path.stem) or not self.is_built_in(group, path.stem):
                            raise UsageError(f"{path}: the name '{path.stem}' is taken. Rename the file.")
                        self._hides.add(path)
                    files[path.stem] = path

    def path(self, group: str, name: str) -> Path:
        """The file of an entry, or a UsageError that says what may have been meant."""
        if ":" in name or name.endswith(".py"):
            raise UsageError(f"for your own class, write {group}=custom {group}.target={name}.")
        if "*" in name:
            raise UsageError(f"for a pattern, write '{group}=glob({name})'.")
        if name not in self.files[group]:
            if os.path.isfile(nearby := _USUAL_FOLDER / group / f"{name}.yaml"):  # noqa: PTH113 (a long name raises)
                raise UsageError(
                    f"unknown {GROUPS[group]} '{name}'. To use {nearby}, add --config-dir {_USUAL_FOLDER}."
                )
            raise unknown(GROUPS[group], name, self.files[group], "See 'nsbench list'.")
        path = self.files[group][name]
        if not self.is_built_in(group, name) and not read_yaml(path):
            raise UsageError(f"{path} is empty. Fill it in, as with '{_FIRST_LINES[group]}'.")
        if path in self._hides:
            self._hides.remove(path)
            _log.warning(f"{group}={name} is {path}. To use the built-in one of that name, rename the file.")
        return path

    def is_built_in(self, group: str, name: str) -> bool:
        return self.files[group][name].parent.parent == BUILT_IN

    def is_users_group(self, key: str) -> bool:
        """Whether a key names a further config group, beside the primary config."""
        folder = (
            self.primary
            and key not in GROUPS
            and key.replace("/", "_").isidentifier()
            and self.primary.parent / key
        )
        return bool(folder and any(folder.glob("*.yaml")))

    def description(self, group: str, name: str) -> str:
        return str(read_yaml(self.files[group][name]).get("description", ""))


def find_primary(path: str | None, name: str | None, config_dirs: Sequence[str]) -> Path | None:
    """The file that --config-path and --config-name mean."""
    if path is None and name is None:
        return None
    file = f"{(name or 'config').removesuffix('.yaml')}.yaml"
    folders = [user_path(path)] if path else [*map(user_path, config_dirs), Path(), _USUAL_FOLDER]
    for folder in folders:
        if (folder / file).is_file():
            return (folder / file).absolute()
    raise UsageError(f"no {file} in {' or '.join(map(str, folders))}. Check --config-path and --config-name.")


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"{path}: {describe(error)}") from None
    if not isinstance(content, dict):
        raise UsageError(f"{path}: expected lines of 'key: value'.")
    return content
