"""Keeps users' text from becoming a formula in a spreadsheet."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def csv_text(text: str) -> str:
    """Keeps a spreadsheet from running `text` as a formula. `from_csv_text` undoes it."""
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def from_csv_text(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
