"""Marks along an axis: round numbers on a log scale, and change points."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogFormatter, LogFormatterMathtext, LogLocator, MaxNLocator, NullLocator

from nsbench._report.figures.theme import MUTED

PLAIN_TICKS = "{x:,.10g}"


def mark_changes(axes: Axes, change_points: Sequence[int], colour: str = MUTED) -> None:
    """A dotted line at each change, or a tick along the top where there are too many for lines."""
    if len(change_points):
        few = len(change_points) <= 20
        style: dict[str, Any] = {"colors": colour, "linewidths": 0.7, "linestyles": ":" if few else "-"}
        axes.vlines(change_points, 0 if few else 0.97, 1, transform=axes.get_xaxis_transform(), **style)


def tick_logs(axis: Axis, most: int = 7) -> None:
    """Round numbers on a log scale, however little it spans. Call it when the limits are known."""
    low, high = sorted(axis.get_view_interval())
    decades = math.log10(high / low)
    if 3 * decades <= most:
        steps = [1, 2, 5]
    elif decades <= max(most / 2, 2):
        steps = [1, 3]
    else:
        steps = [1]
    evenly = MaxNLocator(min(most, 5), steps=[1, 2, 5, 10])
    axis.set_major_locator(evenly if decades < 0.7 else LogLocator(subs=steps, numticks=most + 3))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(PLAIN_TICKS)


def plain_log_ticks(panels: Sequence[Axes]) -> None:
    """matplotlib labels a log scale in its maths notation, which the theme would show as typed."""
    for axis in (axis for axes in panels for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter("{x:g}")
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(LogFormatter())
