"""Turns a drawing into the content of its PNG and PDF files."""

import contextlib
import io
import zlib
from collections.abc import Iterator
from typing import Any

import matplotlib.backends.backend_pdf  # noqa: F401  A worker imports it while it waits.
import pypdfium2
from fontTools import subset

from nsbench._report.content import Drawing
from nsbench._report.figures.options import DEFAULT_OPTIONS, FigureOptions
from nsbench._report.figures.style import house_style, plain_log_ticks
from nsbench._report.figures.text_fit import set_formulas

DPI = 150
FORMATS = ("png", "pdf")
# A PDF places each glyph itself. Cutting these tables down to its glyphs takes a fifth of a report's time.
_LAYOUT_TABLES = {"GDEF", "GPOS", "GSUB", "MATH", "kern"}

Files = dict[str, bytes]  # By format.


def render(drawing: Drawing, look: FigureOptions = DEFAULT_OPTIONS) -> Files:
    """The PNG is a picture of the PDF, which takes a fifth as long as drawing the figure again."""
    pdf, png = io.BytesIO(), io.BytesIO()
    with house_style(look), _lean_fonts():
        figure = drawing()
        plain_log_ticks(figure)
        set_formulas(figure)
        figure.savefig(pdf, format="pdf", dpi=2 * DPI, metadata={"CreationDate": None})
    with pypdfium2.PdfDocument(pdf.getvalue()) as document:
        picture = document[0].render(DPI / 72, rev_byteorder=True, no_smoothimage=True).to_pil()
        picture.save(png, "png", dpi=(DPI, DPI), compress_type=zlib.Z_RLE)
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


@contextlib.contextmanager
def _lean_fonts() -> Iterator[None]:
    """matplotlib has no setting for how it loads the fonts that it embeds."""
    load = subset.load_font

    def load_lean(path: str, options: Any) -> Any:
        font = load(path, options, dontLoadGlyphNames=True)
        for tag in _LAYOUT_TABLES.intersection(font.keys()):
            del font[tag]
        font.setGlyphOrder([".notdef", *map(str, range(1, font["maxp"].numGlyphs))])
        return font

    subset.load_font = load_lean
    try:
        yield
    finally:
        subset.load_font = load
