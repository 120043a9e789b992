"""Fits labels to the figures' font and to the room that they have."""

import functools
from collections.abc import Iterable

from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from nsbench._report.maths import OPEN, as_mathtext, letters, one_line

SMALL, LARGE = 8, 10  # Points, where axis labels have 9.


def fitted(label: str, width: int = 100) -> str:
    """A label cut to `width` characters, with the code of each letter that the font lacks."""
    parts = letters(one_line(label))
    if len(parts) > width:
        parts = [*parts[: width // 3], "…", *parts[len(parts) - (width - width // 3 - 1) :]]
    return "".join(part if len(part) > 1 else _glyph(part) for part in parts)


def cut_to(label: str, inches: float, size: float = SMALL) -> str:
    shorter = (fitted(label, width) for width in range(min(len(label), 100), 4, -1))
    return next((text for text in shorter if inches_of(text) * size / SMALL <= inches), fitted(label, 4))


def label_room(labels: Iterable[str]) -> float:
    """The inches that the widest of some small labels needs, with a margin."""
    return 0.15 + max(map(inches_of, labels), default=0)


@functools.lru_cache(maxsize=4096)
def inches_of(label: str) -> float:
    has_maths, font = OPEN in label, FontProperties(family=["DejaVu Sans"], size=SMALL)
    text = as_mathtext(label) if has_maths else label
    return 1.02 * text_to_path.get_text_width_height_descent(text, font, ismath=has_maths)[0] / 72


def set_formulas(drawn: Artist) -> None:
    for text in drawn.findobj(Text):
        if OPEN in text.get_text():
            text.set(text=as_mathtext(text.get_text()), parse_math=True)


@functools.cache
def _glyph(letter: str) -> str:
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"])))
    return letter if font.get_char_index(ord(letter)) else f"[U+{ord(letter):04X}]"
