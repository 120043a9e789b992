"""Finds the config files. It needs no Hydra, so that `nsbench list` is instant."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from nsbench._errors import UsageError, describe
from nsbench._files import user_path

GROUPS = {"env": "environment", "policy": "policy", "experiment": "experiment"}
BUILT_IN = Path(str(resources.files("nsbench.conf")))


class Catalog:
    """The built-in configs, and those in the user's `--config-dir` folders."""

    def __init__(self, config_dirs: Sequence[str | Path] = ()) -> None:
        self.folders = list(dict.fromkeys(user_path(folder).absolute() for folder in config_dirs))
        self.files: dict[str, dict[str, Path]] = {group: {} for group in GROUPS}
        for folder in self.folders:
            if not any((folder / group).is_dir() for group in GROUPS):
                raise UsageError(
                    f"--config-dir {folder}: expected a folder with env/, policy/ or experiment/ in it."
                )
        for folder in (BUILT_IN, *self.folders):
            for group, files in self.files.items():
                for path in sorted((folder / group).glob("[!.]*.y*ml")):
                    if path.suffix != ".yaml":
                        raise UsageError(f"{path}: Hydra reads only .yaml files. Rename it.")
                    if path.stem in files:
                        raise UsageError(f"{path}: the name '{path.stem}' is taken. Rename the file.")
                    files[path.stem] = path

    def description(self, group: str, name: str) -> str:
        return str(read_yaml(self.files[group][name]).get("description", ""))


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UsageError(f"{path}: {describe(error)}") from None
    if not isinstance(content, dict):
        raise UsageError(f"{path}: expected lines of 'key: value'.")
    return content
