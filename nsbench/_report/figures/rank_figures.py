"""Figures that compare the regrets at the horizon."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from nsbench._common.types import Floats
from nsbench._report.figures.layout import blank_figure, name_rows, place_axes, row_names, set_title
from nsbench._report.figures.panels import line_panels, marking
from nsbench._report.figures.styles import Styles
from nsbench._report.figures.text_fit import fitted, label_room
from nsbench._report.figures.theme import (
    COLOURS,
    FAINT,
    INK,
    MUTED,
    callers_axes,
    current_options,
    small_size,
)
from nsbench._report.figures.ticks import PLAIN_TICKS, tick_logs
from nsbench._report.maths import as_typed

_ROW = 0.2  # Inches.
_OUTCOMES = {-1: ("row is better", "#2f7fb8"), 1: ("row is worse", "#f0a868"), 0: ("no clear gap", FAINT)}
_SQUARE = 0.48 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def gaps_figure(env: str, labels: Sequence[str], regrets: Floats, outcomes: Floats) -> Figure:
    """Each policy's mean and interval, best first and oracles last, beside its test against every other.

    `regrets` has three rows: the means, and the two ends of their intervals.
    `outcomes` is from `comparisons.outcome_matrix`, and has no row for an oracle.
    """
    options, n, ranked = current_options(), len(labels), len(outcomes)
    has_grid = bool(np.isfinite(outcomes).any()) and not (options.narrow or callers_axes())
    names = _numbered(row_names(labels, 0.28), ranked) if has_grid else row_names(labels, 0.45)
    left, height = label_room(names), options.axes_height(max(n * _ROW, 0.6 if options.narrow else 1.2), 0.85)
    side = min(height * ranked / n, 3.6, 0.4 * (options.room(np.inf) - left)) if has_grid else 0
    width = options.room(left + side + 3.5)
    figure = blank_figure(width, height + 0.85)
    span = width - left - (side + 0.5 if has_grid else 0.25)
    axes = place_axes(figure, left, 0.35, span, height)
    means, low, high = regrets
    rows = np.arange(n)
    axes.hlines(rows, low, high, [COLOURS[0]] * ranked + [MUTED] * (n - ranked))
    axes.plot(means[:ranked], rows[:ranked], "o", color=COLOURS[0], markersize=3.5)
    if ranked < n:
        axes.plot(means[ranked:], rows[ranked:], "o", color=MUTED, markerfacecolor="white", markersize=3.5)
        axes.axhline(ranked - 0.5, color=MUTED, linewidth=0.6)
    axes.set(ylim=(n - 0.5, -0.5), xlabel="mean regret")
    set_title(axes, fitted(env, 40))
    name_rows(axes, rows, names)
    axes.hlines(rows, 0, 1, FAINT, linewidth=0.6, transform=axes.get_yaxis_transform(), zorder=0)
    axes.grid(axis="x")
    ticks = max(2, int(span / 0.6))
    if means.min() > 0 and options.is_log("y", means.max() > 30 * means.min()):
        axes.set(xscale="log", xlabel="mean regret (log scale)")
        axes.set_xlim(max(low.min(), means.min() / 3) / 1.1, high.max() * 1.1)
        tick_logs(axes.xaxis, ticks)
    else:
        axes.locator_params(axis="x", nbins=min(ticks, 5), steps=[1, 2, 5, 10])
        axes.xaxis.set_major_formatter(PLAIN_TICKS)
    if has_grid:
        _draw_grid(place_axes(figure, width - side - 0.2, 0.35, side, height * ranked / n), outcomes, side)
    return figure


def critical_difference_figure(
    ranks: np.ndarray, groups: list[tuple[int, int]], difference: float, labels: Sequence[str]
) -> Figure:
    """Demšar's diagram: policies hang from the axis at their average rank, and bars join those that tie."""
    n = len(labels)
    half = n if current_options().narrow else (n + 1) // 2
    names = row_names(labels, 0.4 if current_options().narrow else 0.25)
    names = [
        f"{name}  {r:.2f}" if i < half else f"{r:.2f}  {name}"
        for i, (name, r) in enumerate(zip(names, ranks, strict=True))
    ]
    left, right = label_room(names[:half]) + 0.15, label_room(names[half:]) + 0.15
    first_row = 0.25 + 0.08 * len(groups)
    height = first_row + half * _ROW
    span = current_options().room(left + 4 + right) - left - right
    inches = current_options().axes_height(height, 0.9)
    figure = blank_figure(left + span + right, inches + 0.9)
    axes = place_axes(figure, left, 0.8, span, inches)
    axes.set(xlim=(1, n), ylim=(height, 0), yticks=[])
    step = 1 if n <= 4 * span else 5 * (1 + int(n / span / 18))
    axes.set_xticks(sorted({1, *range(step, n + 1, step)}))
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)

    overhang = 0.1 * (n - 1) / span
    hooks = []
    for i, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        y = first_row + _ROW * (i if i < half else n - 1 - i)
        x, outwards = (1 - overhang, -1) if i < half else (n + overhang, 1)
        hooks.append([(rank, 0), (rank, y), (x, y)])
        side = "right" if i < half else "left"
        axes.text(x + outwards * overhang / 2, y, name, ha=side, va="center", size=small_size())
    axes.add_collection(LineCollection(hooks, colors=MUTED, linewidths=0.6, clip_on=False), autolim=False)
    for row, (first, last) in enumerate(groups):
        ends = [ranks[first] - overhang / 10, ranks[last] + overhang / 10]
        y = 0.12 + 0.08 * row
        axes.plot(ends, [y, y], color=COLOURS[0], linewidth=2.5, clip_on=False, solid_capstyle="butt")
    inch = height * current_options().scale * figure.dpi / axes.bbox.height  # In the units of the rows.
    if difference <= n - 1:
        axes.plot([1, 1 + difference], [-0.4 * inch] * 2, "|-", color=INK, linewidth=1, clip_on=False)
    note = f"critical difference {difference:.2f}"
    fits = label_room([note]) < span + right
    axes.text(1 if fits else n, -0.5 * inch, note, ha="left" if fits else "right", size=small_size())
    return figure


def profile_figure(ratios: dict[str, Floats], ranked: Styles, reference: str = "") -> Figure:
    """The performance profile, from each policy's sorted ratios to the least regret."""
    figure, panels = line_panels("performance profile", ranked, {}, "100%", reference, best_on_top=True)
    for axes, styles, is_last in panels:
        finite = {label: ratios[label][np.isfinite(ratios[label])] for label in styles}
        end = max(1.1, *(values.max(initial=1) for values in finite.values())) ** 1.06
        for label, style in styles.items():
            shares = np.arange(len(finite[label]) + 1) / len(ratios[label])
            steps = slice(1, -1, 1 + len(shares) // 8)
            x, y = [1, *finite[label], end], [*shares, shares[-1]]
            axes.step(x, y, where="post", clip_on=False, label=as_typed(label), **marking(steps, style))
        axes.set(xlim=(1, end), ylim=(-0.02, 1.03), yticks=[0, 0.5, 1], ylabel="environments")
        axes.set_xlabel("factor over the least regret" if is_last else "")
        axes.yaxis.set_major_formatter("{x:.0%}")
        if current_options().is_log("x", end > 3):
            axes.set_xscale("log")
            tick_logs(axes.xaxis, 5 if current_options().narrow else 8)
        else:
            axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        axes.xaxis.set_major_formatter(f"{PLAIN_TICKS}×")
    return figure


def _numbered(names: Sequence[str], count: int) -> list[str]:
    """The first `count` get a number, and all end in one column, as two spaces are as wide as a digit.

    Unicode's figure space would have the PDF embed its font twice, which is slow.
    """
    digits = len(str(len(names)))
    numbers = [str(i + 1) if i < count else "" for i in range(len(names))]
    return [
        f"{name}  {'  ' * (digits - len(number))}{number}"
        for name, number in zip(names, numbers, strict=True)
    ]


def _draw_grid(axes: Axes, outcomes: Floats, inches: float) -> None:
    """A square for each pair that was tested."""
    n, keys = len(outcomes), []
    for outcome, (meaning, colour) in _OUTCOMES.items():
        rows, columns = np.nonzero(outcomes == outcome)
        centres = np.c_[columns, rows] + 1
        squares = Path.make_compound_path_from_polys(centres[:, None] + _SQUARE)
        axes.add_artist(PathPatch(squares, color=colour, linewidth=0))
        keys.append(Patch(color=colour, label=meaning))
    axes.set(xlim=(0.5, n + 0.5), ylim=(n + 0.5, 0.5), yticks=[], frame_on=False)
    axes.set_xlabel("against policy number" if inches > 1.3 else "against")
    axes.set_xticks(range(1, n + 1, 1 + int(0.2 * n / inches)))
    axes.tick_params(length=0)
    axes.legend(
        handles=keys,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=3,
        handlelength=1,
        columnspacing=1,
        borderpad=0,
    )
