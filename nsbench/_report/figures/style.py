"""The look of the figures. A `Picture`'s drawing is called inside `house_style`:

def draw(t, regret):
    figure, axes = new_figure(rows=1, columns=2)
    axes[0].plot(t, regret, color=COLOURS[0])
    return figure

Picture("name", "A caption.", partial(draw, t, regret))

In a command's own sections, `draw` is marked with `content.drawing`.
"""

import contextlib
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogFormatter, LogFormatterMathtext, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Affine2D, Transform, offset_copy

from nsbench._report.figures.options import DEFAULT_OPTIONS, FONT_SIZE, WIDTH, FigureOptions
from nsbench._report.figures.text_fit import LARGE, SMALL, cut_to, fitted, inches_of, label_room

INK, MUTED, FAINT = "#1f2933", "#66727f", "#e4e8ec"
# Okabe and Ito's colours come first, because colour-blind readers can tell them apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#7f5539")
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)))
_MARKERS = "os^DvPX"
_LEAST_PANEL, _LEGEND_HANDLE = 2.0, 0.45  # Inches.
PLAIN_TICKS = "{x:,.10g}"

_LOOK = ContextVar("look", default=DEFAULT_OPTIONS)
# Points, which grow with the font.
_SIZES = {"font.size": FONT_SIZE, "axes.titlesize": LARGE, "lines.linewidth": 1.4, "lines.markersize": 6}
_SIZES |= dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], SMALL)
_SIZES |= {f"{axis}tick.major.{what}": 3.5 for axis in "xy" for what in ("size", "pad")}
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # A label may hold dollar signs. Write λ and γ as they are.
    "text.color": INK,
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


@contextlib.contextmanager
def house_style(asked: FigureOptions = DEFAULT_OPTIONS) -> Iterator[None]:
    sizes: dict[Any, Any] = {key: size * asked.scale for key, size in _SIZES.items()}
    with matplotlib.style.context(["default", _SETTINGS, sizes]), warnings.catch_warnings():
        # The bundled font lacks some scripts, and a warning for each letter helps nobody.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        earlier = _LOOK.set(asked)
        try:
            yield
        finally:
            _LOOK.reset(earlier)


def look() -> FigureOptions:
    return _LOOK.get()


def small() -> float:
    return SMALL * look().scale


def blank_figure(width: float, height: float) -> Figure:
    """A figure that pyplot does not know of. Sizes are in inches, which grow with the font."""
    figure = Figure(figsize=(width * look().scale, height * look().scale))
    FigureCanvasAgg(figure)
    return figure


def from_top_left(figure: Figure) -> Transform:
    across, down = figure.get_size_inches() / look().scale
    return Affine2D().scale(1 / across, -1 / down).translate(0, 1) + figure.transFigure


def place_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes at a place given in inches from the top left. It halves the time that a layout engine takes."""
    across, down = figure.get_size_inches() / look().scale
    axes = figure.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))
    # Left to itself, matplotlib would measure every tick to place these.
    axes.xaxis.set_label_coords(0.5, -0.26 / height)
    axes.yaxis.set_label_coords(-(left - 0.21) / width, 0.5)
    return axes


def set_title(axes: Axes, title: str, above: float = 0) -> None:
    """Over the axes' left end, or further left if it needs the room."""
    across, box = axes.figure.figure.get_figwidth() / look().scale, axes.get_position()
    title = cut_to(title, across - 0.15, LARGE)
    overhang = max(0, inches_of(title) * LARGE / SMALL + 0.05 - (1 - box.x0) * across)
    axes.set_title(title, x=-overhang / (box.width * across), y=1, pad=(6 + 72 * above) * look().scale)


def name_rows(axes: Axes, rows: Iterable[float], names: Iterable[str], right: bool = False) -> None:
    """Text beside each row. As tick labels, it would take three times as long to draw."""
    place = offset_copy(
        axes.get_yaxis_transform(), axes.figure.figure, (0.06 if right else -0.06) * look().scale
    )
    align: dict[str, Any] = {"ha": "left" if right else "right", "va": "center_baseline"}
    for row, name in zip(rows, names, strict=True):
        axes.text(int(right), row, name, transform=place, size=small(), **align)
    axes.set_yticks([])


def row_names(labels: Iterable[str], share: float = 0.45) -> list[str]:
    """Cut to a share of the figure's width, if that is fixed."""
    return [cut_to(label, share * look().room()) if look().width else fitted(label) for label in labels]


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **subplots: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. `subplots` goes to `Figure.subplots`, as sharex=True.

    Under --width, the figure takes that width, and rows with too little room are folded.
    """
    width, height = size or (WIDTH, 1.4 + 2.4 * rows)
    width, folds = look().room() if look().width else min(width, look().room()), 1
    if look().width:
        fits = (n for n in range(1, columns) if columns % n == 0 and width * n / columns >= _LEAST_PANEL)
        folds = next(fits, columns)
    rows, columns = rows * folds, columns // folds
    figure = blank_figure(width, height * (1 + 0.6 * (folds - 1)))
    figure.set_layout_engine("constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **subplots).flat)


def line_styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Arguments of `Axes.plot` for each label: the first 48 all differ in colour or in dashes."""
    return {
        label: {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i // len(COLOURS) % len(DASHES)]}
        for i, label in enumerate(dict.fromkeys(labels))
    }


def policy_styles(labels: Iterable[str], grey: bool = False) -> dict[str, dict[str, Any]]:
    """Arguments of `Axes.plot` for each policy. The first 42 differ without colour, in dashes or marker."""
    return {
        label: {
            "color": MUTED if grey else COLOURS[i % len(COLOURS)],
            "linestyle": DASHES[i % len(DASHES)],
            "marker": "x+1234|"[i % 7] if grey else _MARKERS[i % len(_MARKERS)],
            "markersize": 4.5,
            "markeredgewidth": 0.8 if grey else 0,
            "markevery": (0.04 + 0.037 * (i % 5), 0.2),  # Staggered, for lines that lie on one another.
        }
        for i, label in enumerate(dict.fromkeys(labels))
    }


def add_legend(owner: Axes | Figure, styles: dict[str, dict[str, Any]], **options: Any) -> None:
    """A legend of `line_styles`. matplotlib's own leaves out a label that starts with an underscore."""
    handles = [Line2D([], [], **style) for style in styles.values()]
    if look().width and options.get("loc", "").startswith("outside"):
        most = look().room() // (label_room(map(fitted, styles)) + _LEGEND_HANDLE)
        options["ncols"] = max(1, min(options.get("ncols", 1), int(most)))
    legend = owner.legend(handles, [fitted(label).replace("_", "-") for label in styles], **options)
    for text, label in zip(legend.get_texts(), styles, strict=True):
        text.set_text(fitted(label))


def mark_changes(axes: Axes, change_points: Sequence[int], colour: str = MUTED) -> None:
    """A dotted line at each change, or a tick along the top where there are too many for lines."""
    if len(change_points):
        few = len(change_points) <= 20
        look: dict[str, Any] = {"colors": colour, "linewidths": 0.7, "linestyles": ":" if few else "-"}
        axes.vlines(change_points, 0 if few else 0.97, 1, transform=axes.get_xaxis_transform(), **look)


def tick_logs(axis: Axis, most: int = 7) -> None:
    """Round numbers on a log scale, however little it spans. Call it when the limits are known."""
    low, high = sorted(axis.get_view_interval())
    decades = math.log10(high / low)
    steps = (1, 2, 5) if 3 * decades <= most else (1, 3) if decades <= max(most / 2, 2) else (1,)
    evenly = MaxNLocator(min(most, 5), steps=[1, 2, 5, 10])
    axis.set_major_locator(evenly if decades < 0.7 else LogLocator(subs=steps, numticks=most + 3))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(PLAIN_TICKS)


def plain_log_ticks(figure: Figure) -> None:
    """matplotlib labels a log scale in its maths notation, which the house style would show as typed."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter("{x:g}")
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(LogFormatter())
