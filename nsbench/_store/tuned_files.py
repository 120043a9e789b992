"""What `tune` leaves beside its results: configs and trials."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from nsbench._common.labels import TUNED_EXPERIMENT, TUNED_SUFFIX

TRIALS = "tuning"
EXPERIMENT_FILE = f"conf/experiment/{TUNED_EXPERIMENT}.yaml"


def policy_file(stem: str) -> str:
    return f"conf/policy/{re.sub(r'[^A-Za-z0-9_]+', '_', stem)}{TUNED_SUFFIX}.yaml"


def policy_config(stem: str, entry: Mapping[str, Mapping[str, Any]]) -> bytes:
    """The file of a policy, from its entry in the tuned experiment."""
    ((name, settings),) = entry.items()
    header = {"description": f"{stem}, tuned", "defaults": [name, "_self_"]}
    return as_yaml(header | {key: value for key, value in settings.items() if key not in ("label", "only")})


def as_yaml(content: Any) -> bytes:
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True).encode()


def configs_in(folder: Path) -> list[str]:
    """Those with the names that `tune` gives, whoever wrote them."""
    paths = [*sorted(folder.glob(f"conf/policy/*{TUNED_SUFFIX}.yaml")), *folder.glob(EXPERIMENT_FILE)]
    return [path.relative_to(folder).as_posix() for path in paths]


def as_written(folder: Path, manifest: Mapping[str, Any]) -> dict[str, bytes]:
    """For a folder with no record: the policies' files on which its experiment and its manifest agree."""
    files = {}
    with contextlib.suppress(OSError, yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError):
        played = {cell["policy"]: cell["settings"] for cell in manifest["cells"]}
        for entry in yaml.safe_load((folder / EXPERIMENT_FILE).read_bytes())["policy"]:
            (settings,) = entry.values()
            stem, tuned, rest = settings["label"].rpartition(TUNED_SUFFIX)
            if tuned and not rest and all(played[stem + tuned].get(k, v) == v for k, v in settings.items()):
                files[policy_file(stem)] = policy_config(stem, entry)
    return files


def played_by(manifest: Mapping[str, Any]) -> set[str]:
    """The configs that a repeat of this manifest's command may read."""
    policies = {f"conf/policy/{cell['name']}.yaml" for cell in manifest.get("cells", ())}
    return {f"conf/experiment/{manifest.get('experiment')}.yaml", *policies}


def built_on(folder: Path, configs: Iterable[str], leaving: Iterable[str]) -> set[str]:
    """Those policies of `configs` that are named by a config which is not leaving."""
    staying = set(folder.glob("conf/*/*.yaml")) - {folder / name for name in leaving}
    text = "\n".join(path.read_text("utf-8", "replace") for path in staying if path.is_file())
    words = set(re.findall(r"\w+", re.sub(r"label: *\w+|#.*", "", text)))
    return {name for name in configs if name != EXPERIMENT_FILE and Path(name).stem in words}
