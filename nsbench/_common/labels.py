"""What a label says: the settings that were swept, and whether `tune` chose the others."""

import re

TUNED_EXPERIMENT, TUNED_SUFFIX = "tuned", "_tuned"
_UCB1_TUNED = "ucb_tuned"  # Its authors' name for it, and no tuned form of anything.
_SWEPT = re.compile(r"(?s)(.+?)\[(.+=.+)\]")


def split_label(label: str) -> tuple[str, str]:
    """The stem, and the swept settings as they stand in its brackets."""
    swept = _SWEPT.fullmatch(label)
    return (swept[1], swept[2]) if swept else (label, "")


def is_tuned(label: str) -> bool:
    stem, _ = split_label(label)
    return stem.endswith(TUNED_SUFFIX) and stem != _UCB1_TUNED


def untuned_stem(label: str) -> str:
    stem, _ = split_label(label)
    return stem.removesuffix(TUNED_SUFFIX) if is_tuned(label) else stem
