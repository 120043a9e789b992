"""What a policy's settings tell it about the environment, which reports must mark."""

import re
from typing import Any

from nsbench._common.types import ASSUMED_CHANGES
from nsbench._config.compose.entries import Variant
from nsbench._config.dotted_keys import Tree
from nsbench._config.dotted_keys import leaves
from nsbench._config.dotted_keys import texts
from nsbench._config.dotted_keys import with_value
from nsbench.envs.base import Environment

_COMMON_KNOWLEDGE = re.compile(r"(horizon|n_arms)\b")


def told_and_values(variant: Variant, values: Tree, env: Environment) -> tuple[str, Tree]:
    """Also fills `changes=env` in."""
    told = _declared(variant.template.config.get("told"), values)
    set_by_hand = [key for key, _ in leaves(variant.settings)]
    for key, value in leaves(values):
        if key.rpartition(".")[2] == "changes":
            if isinstance(value, str) and value == "env":
                values = with_value(values, key, env.n_changes)
            if key in set_by_hand or value != ASSUMED_CHANGES:
                told.append("the number of changes")
    for text in texts(variant.template.values(variant.settings)):
        for name in re.findall(r"\$\{\s*env\.([\w.]+)", text):
            if not _COMMON_KNOWLEDGE.match(name):
                told.append("the number of changes" if name == "changes" else f"env.{name}")
    return " and ".join(dict.fromkeys(filter(None, told))), values


def _declared(told: Any, values: Tree) -> list[str]:
    """A file's `told` is a text, or maps each text to the parameters that tell it unless they are 'auto'."""
    if not isinstance(told, dict):
        return [str(told or "")]
    given = {key for key, value in values.items() if not (isinstance(value, str) and value == "auto")}
    return [str(what) for what, keys in told.items() if given.intersection(texts(keys))]
