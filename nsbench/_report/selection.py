"""Which policies a report covers, and which of them the others are compared with."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from nsbench._common.errors import UsageError, unknown
from nsbench._common.labels import TUNED_SUFFIX, is_tuned, split_label

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


@dataclass(frozen=True)
class Selection:
    """Each of `only` and `drop` is a label, or some globs with commas between them."""

    only: Sequence[str] = ()
    drop: Sequence[str] = ()
    reference: str | None = None

    def kept(self, labels: Collection[str]) -> set[str]:
        """The reference is kept, whatever the patterns say."""
        if self.reference is not None and self.reference not in labels:
            raise unknown("policy for --reference,", self.reference, labels)
        wanted = set(_matches("--only", self.only, labels) if self.only else labels)
        wanted -= set(_matches("--drop", self.drop, labels))
        if not wanted:
            raise UsageError("--drop leaves no policy to report on. Drop fewer.")
        return wanted if self.reference is None else wanted | {self.reference}


EVERY_POLICY = Selection()


def _matches(flag: str, texts: Sequence[str], labels: Collection[str]) -> Iterator[str]:
    for text in texts:
        patterns = [text] if text in labels else map(str.strip, _COMMA_OUTSIDE_BRACKETS.split(text))
        for pattern in filter(None, patterns) if text.strip(", ") else [text]:
            if not (found := _matching(pattern, labels)):
                raise unknown(f"policy for {flag},", pattern, labels)
            yield from found


def _matching(pattern: str, labels: Collection[str]) -> list[str]:
    """Brackets may be a label's own, or a glob's. A pattern for tuned policies does not mean UCB1-Tuned."""
    if pattern in labels:
        return [pattern]
    literal = pattern.replace("[", "[[]")
    found = [
        label
        for label in labels
        if fnmatchcase(label, literal) or fnmatchcase(split_label(label)[0], pattern)
    ]
    return (list(filter(is_tuned, found)) if pattern.endswith(TUNED_SUFFIX) else []) or found
