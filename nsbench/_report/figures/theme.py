"""The colours, lines and type of the figures. Every drawing is called inside `themed`."""

import contextlib
import functools
import warnings
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler

from nsbench._report.figures.options import DEFAULT_OPTIONS, FONT_SIZE, FigureOptions
from nsbench._report.figures.text_fit import LARGE, SMALL

INK, MUTED, FAINT = "#1f2933", "#66727f", "#e4e8ec"
# Okabe and Ito's colours come first, because colour-blind readers can tell them apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#7f5539")
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (4, (8, 2)), (0, (4, 1, 1, 1, 1, 1)))

_OPTIONS = ContextVar("figure_options", default=DEFAULT_OPTIONS)
_CALLERS_AXES: ContextVar[Axes | None] = ContextVar("callers_axes", default=None)
# Each PDF embeds what it uses of a font, and cutting down all of DejaVu Sans takes a fifth of a report's
# time. So its commonest letters come first, as a small font that scripts/figure_font.py writes.
FONTS = ["DejaVu Sans Common", "DejaVu Sans"]
FONT_FILE = Path(__file__).parent / "font" / "DejaVuSansCommon.ttf"
# Points, which grow with the font.
_SIZES = {"font.size": FONT_SIZE, "axes.titlesize": LARGE, "lines.linewidth": 1.4, "lines.markersize": 6}
_SIZES |= dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], SMALL)
_SIZES |= {f"{axis}tick.major.{what}": 3.5 for axis in "xy" for what in ("size", "pad")}
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # A label may hold dollar signs. Write λ and γ as they are.
    "text.color": INK,
    "font.family": FONTS,
    "text.hinting": "no_hinting",  # Letters keep the shapes that they have in the PDF, and draw faster.
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}


@functools.cache
def _add_font() -> None:
    fontManager.addfont(FONT_FILE)


@contextlib.contextmanager
def themed(options: FigureOptions = DEFAULT_OPTIONS, axes: Axes | None = None) -> Iterator[None]:
    """With `axes`, a drawing goes into them, and makes no figure of its own."""
    _add_font()
    sizes: dict[Any, Any] = {key: size * options.scale for key, size in _SIZES.items()}
    with matplotlib.style.context(["default", _SETTINGS, sizes]), warnings.catch_warnings():
        # The bundled font lacks some scripts, and a warning for each letter helps nobody.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        earlier, earlier_axes = _OPTIONS.set(options), _CALLERS_AXES.set(axes)
        try:
            yield
        finally:
            _OPTIONS.reset(earlier)
            _CALLERS_AXES.reset(earlier_axes)


def current_options() -> FigureOptions:
    """Those of the figure that is being drawn."""
    return _OPTIONS.get()


def callers_axes() -> Axes | None:
    return _CALLERS_AXES.get()


def small_size() -> float:
    """Of tick labels and legends, in points."""
    return SMALL * current_options().scale


def line_styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Arguments of `Axes.plot` for each label: the first 48 all differ in colour or in dashes."""
    return {
        label: {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i // len(COLOURS) % len(DASHES)]}
        for i, label in enumerate(dict.fromkeys(labels))
    }
