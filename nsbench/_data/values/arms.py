"""Arm names, and their order."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable

import numpy as np

from nsbench._common.csv_text import from_csv_text
from nsbench._common.errors import UsageError
from nsbench._common.types import MAX_ARMS, Ints
from nsbench._common.wording import quoted, quoted_list
from nsbench._data.columns import Column
from nsbench._data.values.numbers import is_number
from nsbench._data.values.total_labels import TOTALS_PROBLEM, is_total_word

_IF_NO_ARM = "Fill it in or, if the row holds totals, delete it."
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ufeff\u200b]+")
_GARBLED = re.compile("[ÂÃ][\xa0-\xbf]|â€|â‚¬")  # UTF-8, read as Windows-1252
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,30}")

_log = logging.getLogger("nsbench")


def arm_name(text: str) -> str:
    """A name without outer spaces or control characters, and with one spelling of each accent."""
    return _CONTROLS.sub(" ", unicodedata.normalize("NFC", text)).strip()


def column_arms(where: str, names: list[str], no_header: str, other_labels: str) -> list[str]:
    """The arms of a file with a column for each. The last two arguments are advice."""
    arms = [from_csv_text(arm_name(name)) for name in names]
    repeated = [name for name, times in Counter(arms).items() if times > 1]
    if arms[1:] and all(map(is_number, arms[1:])) and no_header:
        if repeated or not all(name.isdigit() for name in arms[1:]) or re.fullmatch(r"\d*[.,]\d+", arms[0]):
            raise UsageError(f"{where}: the header, {quoted_list(arms, 4)}, is numbers. {no_header}")
        if is_number(arms[0]) and arms != [str(arm) for arm in range(len(arms))]:
            _log.warning(f"{where}: took {quoted_list(arms, 4)} for the arms' names. {no_header}")
    if repeated:
        raise UsageError(f"{where}: two arms are named {quoted(repeated[0])}. Rename one.")
    if len(arms) < 2:
        found = f"a single arm, {quoted(arms[0])}" if arms else "no arm"
        raise UsageError(
            f"{where}: the header names {found}. A bandit needs 2 or more. {other_labels}".strip()
        )
    return arms


def in_order(names: list[str]) -> list[str]:
    """Numeric order for plain integers, else natural order: ad2 before ad10."""
    if all(map(_PLAIN_INTEGER.fullmatch, names)):
        return sorted(names, key=int)
    return sorted(names, key=lambda name: (_natural(name), name))


class ArmCodes:
    """Numbers arms as they appear."""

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
                    raise column.error(column.first_row(place), "is no name for an arm.", _IF_NO_ARM)
                self._code_of_text[text] = self._codes.setdefault(name, len(self._codes))
                if len(self._codes) > MAX_ARMS:
                    problem = f"makes more than {MAX_ARMS:,} arms. Is this the right column?"
                    raise column.error(column.first_row(place), problem)
        codes = np.array([self._code_of_text[text] for text in texts])[places]
        ends_with_new_arm = codes[-1] >= known and codes[-1] not in codes[:-1]
        ends_in_totals = ends_with_new_arm and is_total_word(column.text(-1))
        self._totals_row = column.error(-1, TOTALS_PROBLEM) if ends_in_totals else None
        return codes

    @property
    def names(self) -> list[str]:
        """By their codes."""
        return list(self._codes)

    def keep_only(self, codes: Ints) -> Ints:
        """Forgets the arms that have none of these `codes`, and gives them in the new numbering."""
        (kept, codes), names = np.unique(codes, return_inverse=True), self.names
        self._codes, self._code_of_text = {names[old]: new for new, old in enumerate(kept)}, {}
        return codes

    def refuse_totals(self) -> None:
        """Call it at the end of a file."""
        if self._totals_row:
            raise self._totals_row

    def finish(self) -> tuple[list[str], Ints]:
        """The names in their canonical order, and the place in it of each code."""
        names = in_order(list(self._codes))
        if len(names) < 2:
            raise UsageError(
                f"{self._source} has a single arm, {quoted(names[0])}. A bandit needs 2 or more."
            )
        self._warn_of_spellings(names)
        return names, np.argsort([self._codes[name] for name in names])

    def _warn_of_spellings(self, names: list[str]) -> None:
        groups: dict[str, list[str]] = {}
        for name in names:
            key = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
            groups.setdefault(re.sub(r"\.0*$", "", key), []).append(name)
        if alike := [name for group in groups.values() if len(group) > 1 for name in group]:
            _log.warning(
                f"{self._source}: {quoted_list(alike)} are separate arms. To join any, spell them alike."
            )
        if garbled := list(filter(_GARBLED.search, names)):
            _log.warning(
                f"{self._source}: {quoted_list(garbled)} looks garbled. Save the whole file as UTF-8."
            )


def _natural(name: str) -> list[tuple[int, str]]:
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]
