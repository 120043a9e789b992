"""Composes config files with Hydra."""

import contextlib
import copy
import json
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import MissingConfigException
from omegaconf import OmegaConf

from nsbench._common.errors import UsageError, describe
from nsbench._config.catalog import BUILT_IN, Catalog, read_yaml

Option = tuple[str, str]  # A group and a name.
BLANK = "_blank"
_BLANKS = Path(__file__).parent / "blank"
_UNUSED_GROUPS = ("hydra_logging", "job_logging", "help", "hydra_help")
_built_in: dict[Path, Any] = {}


def compose_options(catalog: Catalog, options: Sequence[Option]) -> dict[Option, dict[str, Any]]:
    """All that a grid needs in one call, with interpolations left for each cell to resolve."""
    paths = {option: catalog.path(*option) for option in options}
    found = {option: _built_in.get(path) or plain_file(path) for option, path in paths.items()}
    if rest := {option: paths[option] for option in paths if found[option] is None}:
        found |= _composed(catalog, rest)
    _built_in.update((paths[option], found[option]) for option in paths if catalog.is_built_in(*option))
    return copy.deepcopy(found)  # type: ignore[arg-type]


def plain_file(path: Path) -> dict[str, Any] | None:
    """The content of a file with nothing to compose, which saves most commands a fifth of a second."""
    try:
        content: Any = OmegaConf.to_container(OmegaConf.load(path))
    except Exception as error:
        raise config_error(path, error) from None
    return (
        None
        if not isinstance(content, dict) or "defaults" in content or b"@package" in path.read_bytes()
        else content
    )


def _composed(catalog: Catalog, paths: dict[Option, Path]) -> dict[Option, dict[str, Any]]:
    options = list(paths)
    overrides = [f"+{group}@option{i}={quoted(name)}" for i, (group, name) in enumerate(options)]
    # Hydra's own logging and help are not used, and loading them takes half of the time.
    overrides += [f"~hydra/{group}" for group in _UNUSED_GROUPS]
    try:
        config = compose_file(catalog, None, overrides)
    except Exception as error:
        if len(options) > 1:  # One at a time, to name the file at fault.
            return {option: _composed(catalog, {option: paths[option]})[option] for option in options}
        raise config_error(paths[options[0]], error) from None
    return {option: config.get(f"option{i}", {}) for i, option in enumerate(options)}


def compose_file(catalog: Catalog, primary: Path | None, overrides: list[str]) -> dict[str, Any]:
    """With a primary config, Hydra's own node comes too, for the choices that it made."""
    home = primary.parent if primary else _BLANKS
    folders = (folder for folder in (*catalog.folders, BUILT_IN, _BLANKS) if folder != home)
    search_path = f"hydra.searchpath=[{','.join(quoted(f'file://{folder}') for folder in folders)}]"
    with _own_hydra(), initialize_config_dir(str(home), version_base="1.3"):
        config = compose(
            primary.name if primary else None, [*overrides, search_path], return_hydra_config=bool(primary)
        )
    return OmegaConf.to_container(config)  # type: ignore[return-value]


def config_error(path: Path, error: Exception) -> UsageError:
    read_yaml(path)  # Its own message is the better one for a file that is not YAML.
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        missing = error.missing_cfg_file
        return UsageError(
            f"{path} builds on {missing}, which is not found. Add the --config-dir that has it."
        )
    return UsageError(f"{path}: {describe(error)}")


def quoted(text: str) -> str:
    return json.dumps(text.replace("\\", "/"), ensure_ascii=False)


@contextlib.contextmanager
def _own_hydra() -> Iterator[None]:
    """nsbench.run may be called from the user's own Hydra app."""
    state = GlobalHydra.instance()
    callers, state.hydra = state.hydra, None
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*_self_")  # Leaving it out means what users expect.
            yield
    finally:
        GlobalHydra.instance().hydra = callers
