"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench._data.columns import Column
from nsbench._data.values.money import OneCurrency, parse_amount

_WORDS = {
    **dict.fromkeys(["true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso"], 0.0),
}
_FORMS = {
    decimal: re.compile(
        rf"([+-]?)(\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{decimal}](\d*))?(e[+-]?\d+| ?%)?", re.ASCII
    )
    for decimal, group in ((".", ","), (",", "."))
}
_SAVE_PLAINLY = "Save it without thousands separators, or with a fourth decimal."
_LARGEST = 1e100  # Sums of squares must stay finite.
_LARGEST_WHOLE = 1e12


def parse_number(text: str, decimal: str) -> float | None:
    """The value of `text` where `decimal` is the decimal mark, or None if it has none."""
    match = _FORMS[decimal].fullmatch(unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-"))
    if not match or not (match[2] or match[3]):
        return None
    sign, whole, fraction, scale = match.groups("")
    whole = whole if whole.isdigit() else "".join(filter(str.isdigit, whole))
    value = float(f"{sign}{whole}.{fraction}{'e-2' if '%' in scale else scale}")
    return value if math.isfinite(value) else None


def is_number(text: str, words: bool = False) -> bool:
    is_word = words and len(text) > 1 and text.lower() in _WORDS
    return is_word or any(parse_number(text, decimal) is not None for decimal in _FORMS)


def _without_currency(text: str) -> str:
    return amount.number if (amount := parse_amount(text)) else text


class NumberReader:
    """Reads the numbers of one file, all with the same decimal mark.

    The first value that can be read only one way, such as 0,5 or 1,234.5, settles which mark it is.
    """

    def __init__(
        self,
        delimiter: str,
        decimal: str | None = None,
        fix: str = _SAVE_PLAINLY,
        if_blank: str = "Fill it in.",
        if_word: str = "Correct it.",
    ) -> None:
        """The advice for an ambiguous value is `fix`; for a missing one, `if_blank`; for text, `if_word`."""
        self._usual = "," if delimiter == ";" else "."
        self._decimal, self._fix, self._if_blank, self._if_word = decimal, fix, if_blank, if_word

    def learn(self, column: Column, whole: bool = False) -> None:
        """Looks for the decimal mark. Call it on every column before reading any."""
        for text in () if self._decimal else column.distinct[0]:
            if "." in text or "," in text:
                number = _without_currency(text)
                values = {mark: parse_number(number, mark) for mark in _FORMS}
                fits = [m for m, v in values.items() if v is not None and (v.is_integer() or not whole)]
                if len(fits) == 1:
                    self._decimal = fits[0]
                    return

    def read(
        self,
        column: Column,
        words: bool = False,
        blank: float | None = None,
        money: OneCurrency | None = None,
    ) -> Floats:
        """The column's values, with `blank` for a missing one.

        With `words`, yes is 1 and no is 0. With `money`, a value may have a currency.
        """
        if blank is not None and column.blank.any():
            filled = np.full(len(column.lines), blank)
            filled[~column.blank] = self.read(column.where(~column.blank), words, money=money)
            return filled
        self.learn(column)
        self._assume(column, self._usual)
        decimal = self._decimal or self._usual
        values = column.plain_numbers(decimal)
        if values is None:
            values = self._parse(column, decimal, _WORDS if words else {}, money)
        column.refuse(np.abs(values) > _LARGEST, f"is too large. The limit is {_LARGEST:g}.")
        return values + 0.0  # Makes -0 and 0 one value.

    def read_whole(self, column: Column, blank: float | None = None) -> Ints:
        self.learn(column, whole=True)
        self._assume(column, None)
        values = self.read(column, blank=blank)
        bad = (values < 0) | (values > _LARGEST_WHOLE) | (values % 1 != 0)
        column.refuse(bad, f"must be a whole number from 0 to {_LARGEST_WHOLE:g}.")
        return values.astype(np.int64)

    def _assume(self, column: Column, trusted: str | None) -> None:
        """With only values like 1.234 to go by, takes the `trusted` mark for the decimal one, or refuses."""
        for code, text in enumerate(() if self._decimal else column.distinct[0]):
            if ("." in text or "," in text) and is_number(number := _without_currency(text)):
                amount = parse_amount(text)
                # Money seldom has three decimals, so the separator says little about 1.200 €.
                fits = (trusted == "." and amount.groups_with_comma) if amount else (trusted or "?") in text
                if fits:
                    self._decimal = trusted
                    return
                point, comma = (parse_number(number, mark) for mark in _FORMS)
                if point is not None and comma is not None:
                    either = f"{min(point, comma):g} or {max(point, comma):g}"
                    raise column.error(column.first_row(code), f"could be {either}. {self._fix}")

    def _parse(
        self, column: Column, decimal: str, words: dict[str, float], money: OneCurrency | None
    ) -> Floats:
        texts, codes = column.distinct
        values = [words.get(text.strip().lower(), parse_number(text, decimal)) for text in texts]
        for code, text in enumerate(texts):
            if money and values[code] is None and (amount := parse_amount(text)):
                money.check(amount, column, code)
                values[code] = parse_number(amount.number, decimal)
        if None in values:
            code = values.index(None)
            row = column.first_row(code)
            fix = self._if_word if words and column.text(row)[:1].isalpha() else "Correct it."
            problem = f"is not a number. {self._if_blank if column.blank[row] else fix}"
            if is_number(_without_currency(texts[code]) if money else texts[code]):
                problem = f"does not fit the file's decimal mark, '{decimal}'. Use one mark throughout."
            raise column.error(row, problem, self._if_blank)
        return np.array(values, dtype=np.float64)[codes]
