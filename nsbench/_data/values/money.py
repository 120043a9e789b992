"""Amounts of money: a number, a currency, and perhaps an accountant's way to say minus or zero."""

import re
import unicodedata
from typing import NamedTuple

from nsbench._common.wording import quoted
from nsbench._data.columns import Column

# A list, since any three letters would make money of SKU123.
_CODES = (
    "aed|ars|aud|bdt|bgn|bhd|brl|cad|chf|clp|cny|cop|crc|czk|dkk|dop|dzd|egp|eur|gbp|gel|ghs|hkd|huf|idr|ils|inr"
    "|isk|jod|jpy|kes|krw|kwd|kzt|lkr|mad|mxn|myr|ngn|nok|nzd|omr|pen|php|pkr|pln|qar|rmb|ron|rsd|rub|sar|sek"
    "|sgd|thb|tnd|try|twd|uah|usd|uyu|vnd|xaf|xof|zar"
)
_SIGNS = (
    r"(?:us|ca?|au?|nz|hk|sg?|mx|nt|r)?\$|(?:cn|jp)?¥|[£¢฿\u20a0-\u20c0円元원]"
    r"|(?:kr|fr|rs|руб|лв)\.?|zł|kč|lei|rp|rm|tl|грн"
)
_SAME = {
    **{"$": "usd", "us$": "usd", "€": "eur", "£": "gbp", "¥": "jpy", "jp¥": "jpy", "円": "jpy", "₹": "inr"},
    **{"r$": "brl", "c$": "cad", "ca$": "cad", "a$": "aud", "au$": "aud", "₩": "krw", "zł": "pln"},
}
_CURRENCY = re.compile(f"(?i)({_CODES})|{_SIGNS}")
_AMOUNT = re.compile(r"([-+]?) *(\(?) *([\d.,][\d.,'’ ]*?) *(\)?) *(-?)")
_LAKHS = re.compile(r"\d\d?(,\d\d)+,\d{3}(\.\d*)?")
# Wherever these are written with a comma, it parts thousands.
_WITH_POINT = {"usd", "gbp", "jpy", "cny", "inr", "krw", "aud"}


class Amount(NamedTuple):
    """`number` is text, as its decimal mark is the file's to settle. `currency` may be empty, as in (200)."""

    number: str
    currency: str

    @property
    def key(self) -> str:
        """The same for each way to write one currency."""
        key = self.currency.lower().rstrip(".")
        return _SAME.get(key, key)

    @property
    def groups_with_comma(self) -> bool:
        return self.key in _WITH_POINT and "," in self.number


def parse_amount(text: str) -> Amount | None:
    """None for anything but money, even a plain number."""
    text = re.sub("[−–]", "-", unicodedata.normalize("NFKC", text))
    text = text.replace("\u200e", "").replace("\u200f", "")  # Marks of direction.
    marks = sorted(_CURRENCY.finditer(text), key=lambda mark: not mark[1])  # In $5 CAD, the code decides.
    if (not marks and "(" not in text) or (marks[1:] and (not marks[0][1] or marks[1][1] or marks[2:])):
        return None
    currency, rest = marks[0][0] if marks else "", _CURRENCY.sub("|", text)
    if re.search(r"\d[ .,]*\|[ .,]*\d", rest):
        return None
    rest = re.sub(r"(?<=\d)[.,]--?$", "", rest.replace("|", "").strip())  # 12,- is 12 even.
    if rest == "-":  # A spreadsheet's accounting format shows 0 as $ -.
        return Amount("0", currency)
    if not (match := _AMOUNT.fullmatch(rest)):
        return None
    sign, opening, number, closing, minus = match.groups()
    if bool(opening) != bool(closing) or len(sign + opening + minus) > 1:
        return None
    number = number.replace(",", "") if _LAKHS.fullmatch(number) else number
    return Amount(("-" if opening or minus else sign) + number, currency)


class OneCurrency:
    """Holds a log's rewards to one currency or, given the reason for a `refusal`, to none."""

    def __init__(self, refusal: str = "") -> None:
        self._refusal = refusal
        self._first: Amount | None = None

    def check(self, amount: Amount, column: Column, code: int) -> None:
        """`amount` is the `code`-th distinct text of the column."""
        if not amount.currency:
            return
        if self._refusal:
            raise column.error(column.first_row(code), f"is money. {self._refusal}")
        first = self._first = self._first or amount
        if amount.key != first.key:
            problem = f"is in {quoted(amount.currency)}, but earlier rows are in {quoted(first.currency)}."
            raise column.error(column.first_row(code), f"{problem} Convert them to one currency.")
