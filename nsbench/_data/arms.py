"""Arm names, and their order."""

import logging
import re
import unicodedata
from collections.abc import Callable

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import MAX_ARMS, Ints
from nsbench._data.columns import Column, listed, quoted

TOTALS = {"total", "totals", "grand total", "sum", "average", "gesamt", "summe"}
TOTALS_PROBLEM = "looks like a row of totals. Delete the row."

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ufeff\u200b]+")
_GARBLED = re.compile("[ÂÃ][\xa0-\xbf]|â€|â‚¬")  # UTF-8, read as Windows-1252
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,30}")

_log = logging.getLogger("nsbench")


def arm_name(text: str) -> str:
    """A name without outer spaces or control characters, and with one spelling of each accent."""
    return _CONTROLS.sub(" ", unicodedata.normalize("NFC", text)).strip()


def in_order(names: list[str]) -> list[str]:
    """Numeric order for plain integers, else natural order: ad2 before ad10."""
    if all(map(_PLAIN_INTEGER.fullmatch, names)):
        return sorted(names, key=int)
    return sorted(names, key=lambda name: (_natural(name), name))


class ArmCodes:
    """Numbers the arms of a file as they appear."""

    def __init__(self, source: str, unescape: Callable[[str], str] = str) -> None:
        self._source, self._unescape = source, unescape
        self._codes: dict[str, int] = {}
        self._code_of_text: dict[str, int] = {}
        self._totals_row: UsageError | None = None

    def read(self, column: Column) -> Ints:
        texts, places = column.distinct
        known = len(self._codes)
        for place, text in enumerate(texts):
            if text not in self._code_of_text:
                name = self._unescape(arm_name(text))
                if not name:
                    raise column.error(column.first_row(place), "is no name for an arm.")
                self._code_of_text[text] = self._codes.setdefault(name, len(self._codes))
                if len(self._codes) > MAX_ARMS:
                    problem = f"makes more than {MAX_ARMS:,} arms. Is this the right column?"
                    raise column.error(column.first_row(place), problem)
        codes = np.array([self._code_of_text[text] for text in texts])[places]
        ends_with_new_arm = codes[-1] >= known and codes[-1] not in codes[:-1]
        is_total = ends_with_new_arm and column.text(-1).casefold().rstrip(":") in TOTALS
        self._totals_row = column.error(-1, TOTALS_PROBLEM) if is_total else None
        return codes

    def finish(self, may_end_in_totals: bool = True) -> tuple[list[str], Ints]:
        """The names in their canonical order, and the place in it of each code."""
        if self._totals_row and may_end_in_totals:
            raise self._totals_row
        names = in_order(list(self._codes))
        if len(names) < 2:
            raise UsageError(
                f"{self._source} has a single arm, {quoted(names[0])}. A bandit needs 2 or more."
            )
        self._doubt_lookalikes(names)
        return names, np.argsort([self._codes[name] for name in names])

    def _doubt_lookalikes(self, names: list[str]) -> None:
        groups: dict[str, list[str]] = {}
        for name in names:
            key = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
            groups.setdefault(re.sub(r"\.0*$", "", key), []).append(name)
        if alike := [name for group in groups.values() if len(group) > 1 for name in group]:
            _log.warning(f"{self._source}: {listed(alike)} are separate arms. To join any, spell them alike.")
        if garbled := list(filter(_GARBLED.search, names)):
            _log.warning(f"{self._source}: {listed(garbled)} looks garbled. Save the whole file as UTF-8.")


def _natural(name: str) -> list[tuple[int, str]]:
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]
