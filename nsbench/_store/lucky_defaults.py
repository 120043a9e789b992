"""Finds defaults that happen to be right, which flatter a policy although it was told nothing."""

from collections.abc import Iterable, Mapping
from typing import Any

from nsbench._common.wording import counted, listed

_RULES = ("auto", "sqrt", "linear")  # The values that are worked out from `changes`.


def lucky_defaults(envs: Mapping[str, Any], cells: Iterable[Mapping[str, Any]]) -> list[str]:
    """Notes for a table, from a manifest's environments and cells."""
    lucky: dict[tuple[str, int], list[str]] = {}
    for cell in cells:
        env, settings = envs[cell["env"]], cell["settings"]
        changes = env["settings"].get("changes", len(env["change_points"]))
        is_used = any(value in _RULES for value in settings.values())
        if is_used and settings.get("changes") == changes and not cell["knows_changes"]:
            lucky.setdefault((cell["env"], changes), []).append(cell["policy"])
    places: dict[tuple[int, str], list[str]] = {}
    for (label, changes), policies in lucky.items():
        places.setdefault((changes, listed(policies, len(policies))), []).append(label)
    return [
        f"The defaults of {policies} assume {counted(changes, 'change')}. "
        f"That happens to be the true number on {listed(labels)}, which may be an advantage."
        for (changes, policies), labels in places.items()
    ]
