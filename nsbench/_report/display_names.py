"""The names under which a report shows policies, environments and swept keys."""

import re
from collections.abc import Collection, Iterable

from nsbench._common.errors import UsageError, unknown
from nsbench._report.maths import CLOSE, OPEN, as_typed, with_formulas

_SWEPT = re.compile(r"(?s)(.+?)\[(.+=.+)\]")
_KEY = re.compile(r"(?<![^,])[\w.]+(?==)")


class DisplayNames:
    """Calling it with a label gives the name to show."""

    def __init__(self, given: Iterable[tuple[str, str]] = (), maths: bool = False) -> None:
        self.given: dict[str, str] = {}
        for label, text in given:
            if label in self.given or not text.strip():
                raise UsageError(f"--name {label}: give it once, with some text.")
            try:
                self.given[label] = with_formulas(_unmarked(text)) if maths else _unmarked(text)
            except ValueError as error:
                raise UsageError(f"--name {label}: {error}.") from None

    def __call__(self, label: str) -> str:
        if label in self.given:
            return self.given[label]
        label = _unmarked(label)
        if (swept := _SWEPT.fullmatch(label)) and self.given.keys() & _nameable(label):
            settings = _KEY.sub(lambda key: self(key[0]), swept[2])
            return f"{self(swept[1])} ({re.sub(r',(?=[^,]*=)', ', ', settings)})"
        return label

    def require_fit(self, *groups: Collection[str]) -> None:
        """Every name must be for one of these labels, and those of a group must stay apart."""
        known = {name for labels in groups for label in labels for name in _nameable(label)}
        for label in sorted(self.given.keys() - known):
            raise unknown("label for --name,", label, known)
        for labels in groups if self.given else ():
            shown: dict[str, str] = {}
            for label in labels:
                if (other := shown.setdefault(self(label), label)) != label:
                    name = as_typed(self(label))
                    raise UsageError(f"--name: {other} and {label} would both be '{name}'. Rename one.")


def _nameable(label: str) -> set[str]:
    swept = _SWEPT.fullmatch(label)
    return {label, swept[1], *_KEY.findall(swept[2])} if swept else {label}


def _unmarked(text: str) -> str:
    return text.replace(OPEN, " ").replace(CLOSE, " ")
