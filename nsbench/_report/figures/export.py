"""Turns a drawing into the content of its PNG and PDF files."""

import io
import zlib

import matplotlib.backends.backend_pdf  # noqa: F401  A worker imports it while it waits.
from matplotlib.figure import Figure

from nsbench._report.content import Drawing
from nsbench._report.figures.options import DEFAULT_OPTIONS, FigureOptions
from nsbench._report.figures.text_fit import set_formulas
from nsbench._report.figures.theme import callers_axes, themed
from nsbench._report.figures.ticks import plain_log_ticks

DPI = 150
FORMATS = ("png", "pdf")

FigureFiles = dict[str, bytes]  # By format.


def draw(drawing: Drawing) -> Figure:
    """Call it inside `themed`."""
    figure, axes = drawing(), callers_axes()
    plain_log_ticks([axes] if axes else figure.axes)
    set_formulas(axes or figure)
    return figure


def render(drawing: Drawing, options: FigureOptions = DEFAULT_OPTIONS) -> FigureFiles:
    """The same drawing gives the same bytes."""
    pdf, png = io.BytesIO(), io.BytesIO()
    with themed(options):
        figure = draw(drawing)
        figure.savefig(pdf, format="pdf", dpi=2 * DPI, metadata={"CreationDate": None})
        figure.set_layout_engine("none")  # The PNG keeps the PDF's layout.
        # Run-length encoding is the fastest, and suits flat colours.
        figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_type": zlib.Z_RLE})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}
