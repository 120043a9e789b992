"""The names under which a report shows policies, environments and swept keys."""

import copy
import re
from collections.abc import Iterable
from typing import Self

from nsbench._common.errors import UsageError, unknown
from nsbench._common.labels import is_tuned, split_label, untuned_stem
from nsbench._report.maths import CLOSE, OPEN, as_typed, with_formulas

_KEY = re.compile(r"(?<![^,])[\w.]+(?==)")


class DisplayNames:
    """Calling it with a label gives the name to show. A policy's name carries over to its tuned form."""

    _marks_tuned = True

    def __init__(self, given: Iterable[tuple[str, str]] = (), maths: bool = False) -> None:
        self.given: dict[str, str] = {}
        for label, text in given:
            if not str(text).strip():
                raise UsageError(f"--name {label}: give it some text.")
            self.given[label] = shown_text(f"--name {label}", str(text), maths)

    def __call__(self, label: str) -> str:
        if label in self.given:
            return self.given[label]
        label = _unmarked(label)
        if self.given.keys().isdisjoint(_nameable(label)):
            return label
        stem, swept = split_label(label)
        notes = [re.sub(r",(?=[^,]*=)", ", ", _KEY.sub(lambda key: self(key[0]), swept))] * bool(swept)
        if stem not in self.given and untuned_stem(stem) in self.given:
            stem, notes = untuned_stem(stem), ["tuned"] * self._marks_tuned + notes
        return self.given.get(stem, stem) + f" ({', '.join(notes)})" * bool(notes)

    def among(self, policies: Iterable[str]) -> Self:
        """The names for a report on these. If all are tuned, none needs to say so."""
        names = copy.copy(self)
        names._marks_tuned = not all(map(is_tuned, policies))
        return names

    def require_known(self, labels: Iterable[str]) -> None:
        known = {name for label in labels for name in _nameable(label)}
        for label in sorted(self.given.keys() - known):
            raise unknown("label for --name,", label, known)

    def require_distinct(self, labels: Iterable[str]) -> None:
        shown: dict[str, str] = {}
        for label in labels if self.given else ():
            if (other := shown.setdefault(self(label), label)) != label:
                name = as_typed(self(label))
                raise UsageError(f"--name: {other} and {label} would both be '{name}'. Rename one.")


def shown_text(flag: str, text: str, maths: bool) -> str:
    try:
        return with_formulas(_unmarked(text)) if maths else _unmarked(text)
    except ValueError as error:
        raise UsageError(f"{flag}: {error}.") from None


def _nameable(label: str) -> set[str]:
    stem, swept = split_label(label)
    return {label, stem, untuned_stem(label), *_KEY.findall(swept)}


def _unmarked(text: str) -> str:
    return text.replace(OPEN, " ").replace(CLOSE, " ")
