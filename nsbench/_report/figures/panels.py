"""Lays out a figure of lines: its panels, and the key to each."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nsbench._report.figures.layout import (
    add_legend,
    blank_figure,
    from_top_left,
    place_axes,
    set_title,
    title_room,
)
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.styles import Styles
from nsbench._report.figures.text_fit import cut_to, fitted, inches_of, label_room
from nsbench._report.figures.theme import callers_axes, current_options, small_size

LINES_PER_PANEL = 8
_KEY_ROW, _SAMPLE = 0.165, 0.45  # Inches.


class PlacedLegend(NamedTuple):
    """A legend that is placed by hand, in half the time that matplotlib's takes."""

    entries: list[tuple[str, dict[str, Any]]]
    columns: int = 1
    sample: float = _SAMPLE

    @classmethod
    def across(
        cls, entries: Sequence[tuple[str, dict[str, Any]]], width: float, sample: float = _SAMPLE
    ) -> "PlacedLegend":
        key = cls([(cut_to(label, width - sample - 0.1), style) for label, style in entries], 1, sample)
        return key._replace(columns=max(1, int(width / key.column_width)))

    @property
    def column_width(self) -> float:
        return self.sample + label_room(label for label, _ in self.entries)

    @property
    def height(self) -> float:
        return _KEY_ROW * math.ceil(len(self.entries) / self.columns)

    def draw(self, figure: Figure, left: float, top: float) -> None:
        if axes := callers_axes():
            styles = {label: marking(None, style) for label, style in self.entries}
            add_legend(axes, styles, frameon=True, framealpha=0.9, edgecolor="none")
            return
        inches, step = from_top_left(figure), self.column_width
        for i, (label, style) in enumerate(self.entries):
            x, y = left + i % self.columns * step, top + (i // self.columns + 0.5) * _KEY_ROW
            xs = np.linspace(x, x + self.sample - 0.07, 3)
            figure.add_artist(Line2D(xs, [y] * 3, transform=inches, **marking([1], style)))
            figure.text(x + self.sample, y, label, transform=inches, va="center_baseline", size=small_size())


class Panel(NamedTuple):
    axes: Axes
    styles: Styles
    is_last: bool


def line_panels(
    title: str,
    ranked: Styles,
    apart: Styles,
    widest_tick: str,
    reference: str = "",
    best_on_top: bool = False,
) -> tuple[Figure, list[Panel]]:
    """Many `ranked` lines are dealt into panels, which all have the reference, or else the best.

    The first also has the lines that are `apart`.
    """
    labels, options = list(ranked), current_options()
    count = _panel_count(len(labels), options)
    groups = np.array_split(np.arange(len(labels)), count)
    repeated = reference or next(iter(labels), "")
    styles = []
    for number, group in enumerate(groups):
        own = [label for i, label in enumerate(labels) if i in group or label == repeated]
        beside_them = {label: style for label, style in apart.items() if not number or label == repeated}
        # In the order of the lines' ends.
        styles.append({label: ranked[label] for label in own[:: 1 if best_on_top else -1]} | beside_them)

    left = 0.39 + max(inches_of(widest_tick), 0.15)
    beside = _SAMPLE + 0.25 + label_room(map(fitted, [*ranked, *apart]))
    width = options.room(left + 5 + beside)
    below = options.narrow or width - left - beside < 3.5
    span = width - left - (0.32 if below else beside)
    height = min(3.0, 0.66 * span) if count == 1 else min(1.7, 0.5 * span)
    above, foot = title_room() if count == 1 else 0.3, 0.05 if below else 0.2
    if below:
        keys = [PlacedLegend.across(list(own.items()), width - 0.15) for own in styles]
        height = options.axes_height(height, foot + sum(above + 0.5 + key.height for key in keys), count)
    else:
        keys = [PlacedLegend([(fitted(label), style) for label, style in own.items()]) for own in styles]
        height = options.axes_height(max(height, keys[0].height - 0.3), foot + count * (above + 0.3), count)
    heights = [
        above + (height + 0.5 + key.height if below else max(height + 0.3, key.height)) for key in keys
    ]
    figure = blank_figure(width, sum(heights) + foot)
    panels = []
    for i, (group, key) in enumerate(zip(groups, keys, strict=True)):
        top = sum(heights[:i]) + above
        axes = place_axes(figure, left, top, span, height)
        set_title(axes, title, part=f"places {group[0] + 1} to {group[-1] + 1}" if count > 1 else "")
        if below:
            key.draw(figure, max(0.1, min(left, width - key.column_width * key.columns)), top + height + 0.48)
        else:
            key.draw(figure, left + span + 0.15, top)
        panels.append(Panel(axes, styles[i], below or i == count - 1))
    return figure, panels


def _panel_count(lines: int, options: FigureOptions) -> int:
    return 1 if lines <= LINES_PER_PANEL or options.one_panel else math.ceil(lines / 6)


def caption_of_panels(ranked: int, options: FigureOptions, reference: str, has_oracles: bool = False) -> str:
    """What a caption must add to explain `line_panels` with so many ranked lines."""
    text = ""
    if _panel_count(ranked, options) > 1:
        text += f" Each panel has its own scale, and repeats {reference or 'the best policy'}."
    if has_oracles:
        text += " Oracles are grey."
    return text


def marking(points: Any, style: dict[str, Any]) -> dict[str, Any]:
    """The style, with markers only at these points."""
    return style | {"markevery": points}


def widest_tick(highest: float, lowest: float = 0) -> str:
    """As wide as the ticks of an axis that reaches these values, the second only on a log scale."""
    small_ones = min(abs(highest) / 10 or 1, lowest or 1)
    decimals = min(6, max(0, -math.floor(math.log10(small_ones))))
    return max(f"{highest * 1.1:,.0f}", f"{0:.{decimals}f}", key=len)
