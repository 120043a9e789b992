"""The words with which reports label their totals."""

import re

TOTALS_PROBLEM = "looks like a row of totals. Delete the row."
# Arrow matches it too, so it keeps to the syntax of RE2.
TOTAL_LABEL = (
    r"(.* |sub-?)?totals?:?|totals?( ?:| [-–—(]| for | all| général| general| geral).*"
    r"|sum|average|gesamt(summe|ergebnis)?(:.*)?|summe(:.*)?|totale|totaal"
)

_LABEL = re.compile(TOTAL_LABEL, re.IGNORECASE)
_WORD = re.compile(r"(totals?|grand total|subtotal|sum|average|gesamt|summe)(:.*)?", re.IGNORECASE)


def is_total_word(name: str) -> bool:
    """Total or Sum, with no other name in it. That alone is cause for a warning or a refusal."""
    return bool(_WORD.fullmatch(name))


def may_label_totals(text: str) -> bool:
    """Also Brand Total, which could be an arm. It takes more evidence to drop such a row."""
    return bool(_LABEL.fullmatch(text))
