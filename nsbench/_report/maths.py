"""Formulas inside plain text. Only a display name can hold one, and only on request.

They stand between two noncharacters, which Unicode keeps for a program's own use. So dollar signs stay text.
"""

import re
from collections.abc import Callable

from matplotlib.mathtext import MathTextParser

OPEN, CLOSE = "\ufdd0", "\ufdd1"
_FORMULA = re.compile(f"{OPEN}([^{OPEN}{CLOSE}]+){CLOSE}")


def with_formulas(text: str) -> str:
    r"""Marks each `$...$` as a formula; `\$` is a dollar sign. Raises ValueError if one cannot be set."""
    pieces = re.split(r"(?<!\\)\$", text)
    if len(pieces) % 2 == 0:
        raise ValueError(r"a $ is not closed. Write \$ for a dollar sign")
    for formula in pieces[1::2]:
        try:
            MathTextParser("path").parse(f"${formula}$")
        except ValueError:
            raise ValueError(
                f"matplotlib cannot set ${formula}$. Keep to the commands of its mathtext"
            ) from None
    return "".join(f"{OPEN}{p}{CLOSE}" if i % 2 else p.replace(r"\$", "$") for i, p in enumerate(pieces))


def rewritten(text: str, plain: Callable[[str], str], formula: Callable[[str], str] = "${}$".format) -> str:
    """With `formula` applied to each formula, and `plain` to the text between them."""
    if OPEN not in text:
        return plain(text)
    return "".join((formula if i % 2 else plain)(piece) for i, piece in enumerate(_FORMULA.split(text)))


def letters(text: str) -> list[str]:
    """A formula counts as one, so that it is never cut."""
    return [match[0] for match in re.finditer(f"(?s){_FORMULA.pattern}|.", text)]


def as_typed(text: str) -> str:
    return rewritten(text, str)


def as_mathtext(text: str) -> str:
    return rewritten(text, lambda plain: plain.replace("$", r"\$"))


def one_line(text: str) -> str:
    """With a space for each line break or other letter that cannot be printed."""
    if text.isprintable():
        return text
    return "".join(letter if len(letter) > 1 or letter.isprintable() else " " for letter in letters(text))
