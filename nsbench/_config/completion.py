"""The keys that a command line could take next."""

from collections.abc import Sequence

from nsbench._config.catalog import GRID_GROUPS, GROUPS, Catalog
from nsbench._config.compose.config_files import compose_options
from nsbench._config.compose.entries import entries
from nsbench._config.compose.experiment_file import read_experiment
from nsbench._config.compose.template import RESERVED, SEARCH, Template
from nsbench._config.dotted_keys import leaves, texts
from nsbench._config.parse.options import DEFAULTS
from nsbench._config.parse.overrides import parse_overrides


def keys_for(words: Sequence[str], catalog: Catalog, group: str) -> list[str]:
    """Those of the chosen environments or policies, or with no `group`, those at the top."""
    if group not in GRID_GROUPS:
        return [*(f"{key}=" for key in (*GROUPS, *DEFAULTS)), *(f"{name}." for name in GRID_GROUPS)]
    saved, overrides = read_experiment(parse_overrides(words, catalog), catalog)
    names = [(group, entry.name) for entry in entries(group, overrides, saved.entries.get(group), catalog)]
    keys = []
    for (_, name), config in compose_options(catalog, names).items():
        keys += [
            key for key, _ in leaves({key: config[key] for key in config if key not in (*RESERVED, SEARCH)})
        ]
        code = list(texts([config.get("target"), config.get("parts")]))
        if not code and not config.get("_target_"):
            keys.append("target")
        elif code and all(
            target.startswith(".") for target in code
        ):  # A key press runs none of the user's code.
            keys += [key for key in Template(group, name, config, None).parameters if "." not in key]
    return [f"{group}.{key}=" for key in keys]
