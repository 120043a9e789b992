"""Tells apart the cells of several folders that share a label and differ in their settings."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from nsbench._common.params import show

_DIGEST = re.compile(r"(sha256:[0-9a-f]{12})[0-9a-f]+")


class LabelUse(NamedTuple):
    """One use of a label: in which folder, on which environment (for a policy), and meaning what."""

    label: str
    folder: int
    env: str
    settings: dict[str, Any]


def distinct_labels(uses: Sequence[LabelUse]) -> list[str]:
    """A label for each use, extended by the settings in which it differs from its namesakes."""
    labels = [use.label for use in uses]
    settings = [shown(use.settings) for use in uses]
    while True:  # An extended label can meet one that a sweep made.
        namesakes = defaultdict(list)
        for i, label in enumerate(labels):
            namesakes[label].append(i)
        before = labels.copy()
        for group in namesakes.values():
            keys = _telling_keys([uses[i]._replace(settings=settings[i]) for i in group])
            short = _shortened({value for i in group for value in settings[i].values()})
            for i in group:
                telling = [f"{key}={short[settings[i][key]]}" for key in keys if key in settings[i]]
                labels[i] = _extended(labels[i], telling)
        if labels == before:
            return labels


def shown(settings: dict[str, Any]) -> dict[str, str]:
    """Settings as they are typed, with a data file's hash cut short."""
    return {key: _DIGEST.sub(r"\1", show(value)) for key, value in settings.items()}


def _shortened(values: set[str]) -> dict[str, str]:
    """Long fractions cut short, unless two values would then read the same."""
    short = {value: re.sub(r"^(-?[1-9]\d*\.\d{6}|-?0\.0*[1-9]\d{5})\d+$", r"\1", value) for value in values}
    return short if len(set(short.values())) == len(values) else {value: value for value in values}


def _telling_keys(uses: Sequence[LabelUse]) -> list[str]:
    def varies(key: str, within: str) -> bool:
        places = {getattr(use, within) for use in uses}
        return len({(getattr(use, within), use.settings.get(key)) for use in uses}) > len(places)

    keys = dict.fromkeys(key for use in uses for key in use.settings)
    differing = [key for key in keys if len({use.settings.get(key) for use in uses}) > 1]
    # What varies inside one folder was filled in from each environment, and makes no new policy.
    return [key for key in differing if varies(key, "env") or not varies(key, "folder")]


def _extended(label: str, settings: list[str]) -> str:
    if not settings:
        return label
    opening = f"{label[:-1]}," if label.endswith("]") else f"{label}["
    return f"{opening}{','.join(settings)}]"
