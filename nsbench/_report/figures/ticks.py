"""Marks along an axis: round numbers on a log scale, dates, and change points."""

import datetime
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogFormatter, LogFormatterMathtext, LogLocator, MaxNLocator, NullLocator

from nsbench._report.figures.text_fit import label_room
from nsbench._report.figures.theme import MUTED

PLAIN_TICKS = "{x:,.10g}"
_MOST_DATES = 12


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


def tick_dates(axis: Axis, times: Sequence[int], horizon: int, inches: float) -> bool:
    """Marks the rounds at which round dates fall, if two fit. `times` are those of evenly spaced rounds.

    Traffic is uneven, so the marks are too, and one that would touch the last is left out.
    """
    seconds, firsts = np.unique(np.maximum.accumulate(times), return_index=True)
    ticks = clock = dates.date2num(seconds.astype("datetime64[s]"))
    if len(clock) > _MOST_DATES:  # Or else each time has its mark, as the clock stands still between them.
        locator = dates.AutoDateLocator(datetime.UTC, minticks=4, maxticks=_MOST_DATES)
        ticks = np.array(locator.tick_values(*dates.num2date([clock[0], clock[-1]], datetime.UTC)))
    moments = dates.num2date([tick for tick in ticks if clock[0] <= tick <= clock[-1]], datetime.UTC)
    has_hours = any(moment.time() != datetime.time() for moment in moments)
    form = "%m-%d %H:%M" if has_hours else "%Y-%m-%d" if any(m.day > 1 for m in moments) else "%Y-%m"
    places = np.interp(dates.date2num(moments), clock, firsts * (horizon - 1) / (len(times) - 1))
    marks: dict[str, float] = {}
    for place, label in zip(places, (moment.strftime(form) for moment in moments), strict=True):
        if (place - max(marks.values(), default=-math.inf)) / horizon * inches > label_room([label]):
            marks.setdefault(label, place)
    if len(marks) > 1:
        axis.set_ticks(list(marks.values()), list(marks))
    return len(marks) > 1


def plain_log_ticks(panels: Sequence[Axes]) -> None:
    """matplotlib labels a log scale in its maths notation, which the theme would show as typed."""
    for axis in (axis for axes in panels for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter("{x:g}")
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(LogFormatter())
