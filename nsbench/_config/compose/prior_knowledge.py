"""What a policy's settings tell it about the environment, which reports must mark."""

import re
from typing import Any, NamedTuple

from nsbench._common.types import ASSUMED_CHANGES
from nsbench._config.compose.variants import Variant
from nsbench._config.dotted_keys import Tree, leaves, texts, with_value

_ENV_KEY = re.compile(r"\$\{\s*env\.([\w.]+)")
_COMMON_KNOWLEDGE = re.compile(r"(horizon|n_arms)\b")


class PriorKnowledge(NamedTuple):
    """What a policy knows that others do not."""

    declared: list[str]  # In the words of its file.
    sets_changes: bool  # Whether `changes` is given, and not left at the default.
    env_keys: list[str]  # Those that its settings interpolate.

    @property
    def knows_changes(self) -> bool:
        return self.sets_changes or "changes" in self.env_keys

    @property
    def in_words(self) -> str:
        keys = ["changes", *self.env_keys] if self.sets_changes else self.env_keys
        named = ["the number of changes" if key == "changes" else f"env.{key}" for key in keys]
        return " and ".join(dict.fromkeys([*self.declared, *named]))


def prior_knowledge(variant: Variant, values: Tree, is_oracle: bool) -> PriorKnowledge:
    """`values` are the variant's, with their interpolations resolved."""
    told = variant.template.config.get("told")
    if is_oracle and not told:
        return PriorKnowledge(["the means and change points"], False, [])
    set_by_hand = dict(leaves(variant.settings))
    sets_changes = any(key in set_by_hand or value != ASSUMED_CHANGES for key, value in _changes_in(values))
    return PriorKnowledge(_declared(told, values), sets_changes, env_keys_read(variant))


def env_keys_read(variant: Variant) -> list[str]:
    """Less those that every policy knows."""
    written = texts(variant.template.values(variant.settings))
    return [key for text in written for key in _ENV_KEY.findall(text) if not _COMMON_KNOWLEDGE.match(key)]


def changes_from_env(values: Tree) -> list[str]:
    """The keys that say `changes=env`."""
    return [key for key, value in _changes_in(values) if isinstance(value, str) and value == "env"]


def with_true_changes(values: Tree, n_changes: int) -> Tree:
    for key in changes_from_env(values):
        values = with_value(values, key, n_changes)
    return values


def _changes_in(values: Tree) -> list[tuple[str, Any]]:
    return [(key, value) for key, value in leaves(values) if key.rpartition(".")[2] == "changes"]


def _declared(told: Any, values: Tree) -> list[str]:
    """A file's `told` is a text, or maps each text to the parameters that tell it unless they are 'auto'."""
    if not isinstance(told, dict):
        return [str(told)] if told else []
    given = {key for key, value in values.items() if not (isinstance(value, str) and value == "auto")}
    return [str(what) for what, keys in told.items() if given.intersection(texts(keys))]
