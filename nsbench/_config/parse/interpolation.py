"""Resolves ${...} with OmegaConf, once the settings that it may name are known."""

import re
from collections.abc import Collection
from typing import Any

from hydra.core.utils import setup_globals
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from nsbench._common.errors import UsageError
from nsbench._config.dotted_keys import Tree, map_text, texts


def interpolates(value: Any) -> bool:
    return any("${" in text for text in texts(value))


def is_named_in(key: str, value: Any) -> bool:
    pattern = re.compile(rf"\$\{{(?:[^}}]*[\s.,:])?{re.escape(key)}\b")
    return any(map(pattern.search, texts(value)))


def resolved(
    group: str, values: Tree, options: Tree, context: Tree, keys: Collection[str] | None = None
) -> Tree:
    """`values` are the node `group`. A bare ${name} is one of `context`, else their own, else an option."""
    keys = [key for key, value in values.items() if (keys is None or key in keys) and interpolates(value)]
    if not keys:
        return values
    aliased = (key for key in values if str(key).isidentifier() and f"${{{key}}}" not in texts(values[key]))
    own = {key: f"${{{group}.{key}}}" for key in aliased}
    root = _config({**options, **own, **context, group: values})
    try:
        return values | {key: _plain(root[group][key]) for key in keys}
    except OmegaConfBaseException as error:
        where = str(error.full_key).removeprefix("options.")
        raise UsageError(f"cannot resolve {where}: {str(error).splitlines()[0]}.") from None


def partly_resolved(value: Any, context: Tree) -> Any:
    """With what `context` alone settles. The rest stays as it was written."""

    def resolve(text: str) -> Any:
        if "${" not in text or "\\${" in text or "${." in text:
            return text
        try:
            return _plain(_config({**context, " ": text})[" "])
        except OmegaConfBaseException:
            return text

    return map_text(value, resolve) if interpolates(value) else value


def _config(tree: Tree) -> Any:
    if not OmegaConf.has_resolver("now"):
        setup_globals()
    return OmegaConf.create(tree, flags={"allow_objects": True})


def _plain(node: Any) -> Any:
    return OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node
