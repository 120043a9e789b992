"""Formulas inside plain text. Only a display name can hold one, and only on request.

They stand between two noncharacters, which Unicode keeps for a program's own use. So dollar signs stay text.
"""

import base64
import functools
import io
import re
from collections.abc import Callable

import matplotlib.style
from markupsafe import Markup, escape
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser, math_to_image

OPEN, CLOSE = "\ufdd0", "\ufdd1"
_FORMULA = re.compile(f"{OPEN}([^{OPEN}{CLOSE}]+){CLOSE}")
_POINTS = 20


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


def as_html(text: str) -> Markup:
    return Markup(rewritten(text, escape, _image))


@functools.cache
def _image(formula: str) -> str:
    """A picture, as the page must need no network."""
    font, png = FontProperties(size=_POINTS), io.BytesIO()
    with matplotlib.style.context(["default", {"savefig.transparent": True}]):
        height = MathTextParser("path").parse(f"${formula}$", 72, font).height
        depth = math_to_image(f"${formula}$", png, font, dpi=216, format="png", color="#1f2933")
    place = f"height:{height / _POINTS:.3f}em;vertical-align:{-depth / _POINTS:.3f}em"
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<img class="formula" alt="{escape(formula)}" style="{place}" src="{source}">'
