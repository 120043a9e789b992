"""The look of the figures. A `Picture`'s drawing is called inside `house_style`:

def draw(t, regret):
    figure, axes = new_figure(rows=1, columns=2)
    axes[0].plot(t, regret, color=COLOURS[0])
    return figure

Picture("name", "A caption.", partial(draw, t, regret))
"""

import contextlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogFormatter, LogFormatterMathtext
from matplotlib.transforms import offset_copy

INK, MUTED, FAINT = "#1f2933", "#66727f", "#e4e8ec"
# Okabe and Ito's colours come first, because colour-blind readers can tell them apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#7f5539")
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)))
WIDTH = 9.0  # Inches.

_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # A label may hold dollar signs. Write λ and γ as they are.
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 10,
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
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # The bundled font lacks some scripts, and a warning for each letter helps nobody.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def blank_figure(width: float, height: float) -> Figure:
    """A figure that pyplot does not know of, for axes placed by hand. Sizes are in inches."""
    figure = Figure(figsize=(width, height))
    FigureCanvasAgg(figure)
    return figure


def place_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes at a place given in inches from the top left. It halves the time that a layout engine takes."""
    across, down = figure.get_size_inches()
    axes = figure.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))
    # Left to itself, matplotlib would measure every tick to place these.
    axes.xaxis.set_label_coords(0.5, -0.26 / height)
    axes.yaxis.set_label_coords(-(left - 0.3) / width, 0.5)
    return axes


def name_rows(axes: Axes, rows: Iterable[float], names: Iterable[str], right: bool = False) -> None:
    """Text beside each row. As tick labels, it would take three times as long to draw."""
    place = offset_copy(axes.get_yaxis_transform(), axes.figure.figure, 0.06 if right else -0.06)
    for row, name in zip(rows, names, strict=True):
        axes.text(
            int(right),
            row,
            name,
            transform=place,
            ha="left" if right else "right",
            va="center_baseline",
            size=8,
        )
    axes.set_yticks([])


def label_room(labels: Iterable[str]) -> float:
    """The inches that the widest of some tick labels needs, with a margin."""
    font = FontProperties(size=8)
    widths = (text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] for text in labels)
    return 0.2 + 1.07 * max(widths, default=0) / 72


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **subplots: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. `subplots` goes to `Figure.subplots`, as sharex=True."""
    figure = blank_figure(*(size or (WIDTH, 1.4 + 2.4 * rows)))
    figure.set_layout_engine("constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **subplots).flat)


def line_styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Arguments of `Axes.plot` for each policy: the first 48 all differ in colour or in dashes."""
    return {
        label: {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i // len(COLOURS) % len(DASHES)]}
        for i, label in enumerate(dict.fromkeys(labels))
    }


def add_legend(owner: Axes | Figure, styles: dict[str, dict[str, Any]], **options: Any) -> None:
    """A legend of `line_styles`. matplotlib's own leaves out a label that starts with an underscore."""
    handles = [Line2D([], [], **style) for style in styles.values()]
    legend = owner.legend(handles, [fitted(label).replace("_", "-") for label in styles], **options)
    for text, label in zip(legend.get_texts(), styles, strict=True):
        text.set_text(fitted(label))


def mark_changes(axes: Axes, change_points: Sequence[int], colour: str = MUTED) -> None:
    """A dotted line at each change, or a tick along the top where there are too many for lines."""
    if len(change_points):
        few = len(change_points) <= 20
        look: dict[str, Any] = {"colors": colour, "linewidths": 0.7, "linestyles": ":" if few else "-"}
        axes.vlines(change_points, 0 if few else 0.97, 1, transform=axes.get_xaxis_transform(), **look)


def plain_log_ticks(figure: Figure) -> None:
    """matplotlib labels a log scale in its maths notation, which the house style would show as typed."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter("{x:g}")
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(LogFormatter())


def fitted(label: str, width: int = 100) -> str:
    """A label cut to `width` characters, with the code of each letter that the font lacks."""
    label = "".join(letter if letter.isprintable() else " " for letter in label)
    if len(label) > width:
        label = f"{label[: width // 3]}…{label[-(width - width // 3 - 1) :]}"
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"])))
    return "".join(c if font.get_char_index(ord(c)) else f"[U+{ord(c):04X}]" for c in label)
