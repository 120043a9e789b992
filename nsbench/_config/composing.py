"""Composes config files with Hydra, all that a grid needs in one call."""

import json
import warnings
from collections.abc import Sequence
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf

from nsbench._config.catalog import BUILT_IN, GROUPS, Catalog, read_yaml
from nsbench._errors import UsageError, describe, unknown

Option = tuple[str, str]  # A group and a name.
_FIRST_LINES = {
    "env": "defaults: [piecewise, _self_]",
    "policy": "target: my_policy.py:MyPolicy",
    "experiment": "env: [abrupt]",
}


def compose_options(catalog: Catalog, options: Sequence[Option]) -> dict[Option, dict[str, Any]]:
    options = list(dict.fromkeys(options))
    for group, name in options:
        if ":" in name or name.endswith(".py"):
            raise UsageError(f"for your own class, write {group}=custom {group}.target={name}.")
        if "*" in name:
            raise UsageError(f"for a pattern, write '{group}=glob({name})'.")
        if name not in catalog.files[group]:
            raise unknown(GROUPS[group], name, catalog.files[group], "See 'nsbench list'.")
        path = catalog.files[group][name]
        if path.parent.parent != BUILT_IN and not read_yaml(path):
            raise UsageError(f"{path} is empty. Fill it in, as with '{_FIRST_LINES[group]}'.")
    try:
        return dict(zip(options, _compose(catalog, options), strict=True))
    except Exception as error:
        if len(options) > 1:  # One at a time, to name the file at fault.
            return {option: compose_options(catalog, [option])[option] for option in options}
        path = catalog.files[options[0][0]][options[0][1]]
        read_yaml(path)
        raise UsageError(f"{path}: {describe(error)}") from None


def _compose(catalog: Catalog, options: Sequence[Option]) -> list[dict[str, Any]]:
    overrides = [f"+{group}@option{i}={_quoted(name)}" for i, (group, name) in enumerate(options)]
    if catalog.folders:
        overrides.append(f"hydra.searchpath=[{','.join(_quoted(f'file://{f}') for f in catalog.folders)}]")
    # Hydra's own logging and sweep configs are not used, and loading them takes half of the time.
    overrides += [f"~hydra/{group}" for group in ("hydra_logging", "job_logging", "help", "hydra_help")]
    state = GlobalHydra.instance()
    callers, state.hydra = state.hydra, None  # nsbench.run may be called from the user's own Hydra app.
    try:
        with warnings.catch_warnings(), initialize_config_dir(str(BUILT_IN), version_base="1.3"):
            warnings.filterwarnings("ignore", message=".*_self_")  # Leaving it out means what users expect.
            config = compose(overrides=overrides)
    finally:
        GlobalHydra.instance().hydra = callers
    # Each option is its own root, so that ${horizon} means that of the same file.
    roots = [
        OmegaConf.create(OmegaConf.to_container(config.get(f"option{i}", OmegaConf.create())))
        for i in range(len(options))
    ]
    return [OmegaConf.to_container(root, resolve=True) for root in roots]  # type: ignore[misc]


def _quoted(text: str) -> str:
    return json.dumps(text.replace("\\", "/"), ensure_ascii=False)
