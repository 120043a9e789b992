"""Makes figures, and places their axes, titles and legends. A `Picture` is made like this:

    def draw(t, regret):
        figure, axes = new_figure(rows=1, columns=2)
        axes[0].plot(t, regret, color=COLOURS[0])
        return figure

    Picture("name", "A caption.", partial(draw, t, regret))

In a command's own sections, `draw` is marked with `content.drawing`.
"""

import io
from collections.abc import Iterable
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Transform, offset_copy

from nsbench._report.figures.options import WIDTH
from nsbench._report.figures.text_fit import LARGE, SMALL, cut_to, fitted, inches_of, label_room
from nsbench._report.figures.theme import callers_axes, current_options, small_size

_LEAST_PANEL, _LEGEND_HANDLE = 2.0, 0.45  # Inches.


class _NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """Without pyplot, a notebook would show only a line of text."""
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


def blank_figure(width: float, height: float) -> Figure:
    """A figure that pyplot does not know of. Sizes are in inches, which grow with the font."""
    if axes := callers_axes():
        return cast(Figure, axes.figure.figure)
    scale = current_options().scale
    figure = _NotebookFigure(figsize=(width * scale, height * scale))
    FigureCanvasAgg(figure)
    return figure


def from_top_left(figure: Figure) -> Transform:
    """For places given in inches from the top left."""
    across, down = figure.get_size_inches() / current_options().scale
    return Affine2D().scale(1 / across, -1 / down).translate(0, 1) + figure.transFigure


def place_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes at a place given in inches from the top left. It halves the time that a layout engine takes."""
    if axes := callers_axes():
        return axes
    across, down = figure.get_size_inches() / current_options().scale
    axes = figure.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))
    # Left to itself, matplotlib would measure every tick to place these.
    axes.xaxis.set_label_coords(0.5, -0.26 / height)
    axes.yaxis.set_label_coords(-(left - 0.21) / width, 0.5)
    return axes


def set_title(axes: Axes, title: str, above: float = 0, part: str = "") -> None:
    """Over the axes' left end, or further left if it needs the room. `part` tells one panel from the next."""
    asked = current_options().title
    title = ": ".join(filter(None, [title if asked is None else asked, part]))
    if callers_axes():
        axes.set_title(fitted(title), parse_math=False)
        return
    scale, box = current_options().scale, axes.get_position()
    across = axes.figure.figure.get_figwidth() / scale
    title = cut_to(title, across - 0.15, LARGE)
    overhang = max(0, inches_of(title) * LARGE / SMALL + 0.05 - (1 - box.x0) * across)
    axes.set_title(title, x=-overhang / (box.width * across), y=1, pad=(6 + 72 * above) * scale)


def title_room() -> float:
    """The inches above a figure's first axes."""
    return 0.1 if current_options().title == "" else 0.3


def name_rows(axes: Axes, rows: Iterable[float], names: Iterable[str], right: bool = False) -> None:
    """Text beside each row. As tick labels, it would take three times as long to draw."""
    gap = (0.06 if right else -0.06) * current_options().scale
    place = offset_copy(axes.get_yaxis_transform(), axes.figure.figure, gap)
    align: dict[str, Any] = {"ha": "left" if right else "right", "va": "center_baseline"}
    for row, name in zip(rows, names, strict=True):
        axes.text(int(right), row, name, transform=place, size=small_size(), **align)
    axes.set_yticks([])


def row_names(labels: Iterable[str], share: float = 0.45) -> list[str]:
    """Cut to a share of the figure's width, if that is fixed."""
    options = current_options()
    return [cut_to(label, share * options.room()) if options.width else fitted(label) for label in labels]


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **subplots: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. `subplots` goes to `Figure.subplots`, as sharex=True.

    Under --width, the figure takes that width, and rows with too little room are folded.
    """
    width, height = size or (WIDTH, 1.4 + 2.4 * rows)
    options = current_options()
    if options.width:
        width = options.room()
        fits = (n for n in range(1, columns) if columns % n == 0 and width * n / columns >= _LEAST_PANEL)
        folds = next(fits, columns)
    else:
        width, folds = min(width, options.room()), 1
    rows, columns = rows * folds, columns // folds
    figure = blank_figure(width, height * (1 + 0.6 * (folds - 1)))
    figure.set_layout_engine("constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **subplots).flat)


def add_legend(owner: Axes | Figure, styles: dict[str, dict[str, Any]], **options: Any) -> None:
    """A legend of `line_styles`. matplotlib's own leaves out a label that starts with an underscore."""
    handles = [Line2D([], [], **style) for style in styles.values()]
    if current_options().width and options.get("loc", "").startswith("outside"):
        most = current_options().room() // (label_room(map(fitted, styles)) + _LEGEND_HANDLE)
        options["ncols"] = max(1, min(options.get("ncols", 1), int(most)))
    legend = owner.legend(handles, [fitted(label).replace("_", "-") for label in styles], **options)
    for text, label in zip(legend.get_texts(), styles, strict=True):
        text.set_text(fitted(label))
