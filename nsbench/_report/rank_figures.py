"""Figures that compare the regrets at the horizon."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from nsbench._report.style import (
    COLOURS,
    FAINT,
    INK,
    MUTED,
    WIDTH,
    blank_figure,
    fitted,
    label_room,
    name_rows,
    place_axes,
)

_ROW = 0.2  # Inches.
_OUTCOMES = {"row is better": "#2f7fb8", "row is worse": "#f0a868", "no clear gap": FAINT}
_SQUARE = 0.48 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def gaps_figure(env: str, cells: pd.DataFrame, labels: Sequence[str], pairs: pd.DataFrame) -> Figure:
    """Each policy's mean and interval, best first, beside the outcome of its test against every other."""
    n, tested = len(cells), bool(pairs["p"].notna().any())
    names = [f"{fitted(label)}  {i + 1:>2}" for i, label in enumerate(labels)]
    left, height = label_room(names), max(n * _ROW, 1.2)
    side = min(height, 3.6) if tested else 0
    width = max(WIDTH, left + side + 3.5)
    figure = blank_figure(width, height + 0.95)
    axes = place_axes(figure, left, 0.4, width - left - side - 0.5, height)
    axes.hlines(
        range(n), cells["ci_low"].fillna(cells["mean"]), cells["ci_high"].fillna(cells["mean"]), COLOURS[0]
    )
    axes.plot(cells["mean"], range(n), "o", color=COLOURS[0], markersize=3.5)
    axes.set(ylim=(n - 0.5, -0.5), xlabel="mean regret")
    axes.set_title(fitted(env, 40), y=1, pad=8)
    name_rows(axes, range(n), names)
    axes.hlines(range(n), 0, 1, FAINT, linewidth=0.6, transform=axes.get_yaxis_transform(), zorder=0)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")
    if cells["mean"].min() > 0 and cells["mean"].max() > 30 * cells["mean"].min():
        axes.set(xscale="log", xlabel="mean regret (log scale)")
        axes.minorticks_off()
    if tested:
        matrix = place_axes(figure, width - side - 0.2, 0.4, side, height)
        for colour, places in zip(_OUTCOMES.values(), _outcomes(list(cells["policy"]), pairs), strict=True):
            squares = Path.make_compound_path_from_polys(np.reshape(places, (-1, 1, 2)) + _SQUARE)
            matrix.add_artist(PathPatch(squares, color=colour, linewidth=0))
        matrix.set(
            xlim=(0.5, n + 0.5),
            ylim=(n + 0.5, 0.5),
            yticks=[],
            xlabel="against policy number",
            frame_on=False,
        )
        matrix.set_xticks(range(1, n + 1, 1 + (n - 1) // 16))
        matrix.tick_params(length=0)
        keys = [Patch(color=colour, label=meaning) for meaning, colour in _OUTCOMES.items()]
        matrix.legend(
            handles=keys,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=3,
            handlelength=1,
            columnspacing=1,
            borderpad=0,
        )
    return figure


def critical_difference_figure(
    ranks: np.ndarray, groups: list[tuple[int, int]], difference: float, labels: Sequence[str]
) -> Figure:
    """Demšar's diagram: policies hang from the axis at their average rank, and bars join those that tie."""
    n = len(labels)
    half = (n + 1) // 2
    names = [fitted(label) for label in labels]
    names = [
        f"{name}  {r:.2f}" if i < half else f"{r:.2f}  {name}"
        for i, (name, r) in enumerate(zip(names, ranks, strict=True))
    ]
    left, right = label_room(names[:half]) + 0.15, label_room(names[half:]) + 0.15
    first_row = 0.25 + 0.08 * len(groups)
    height = first_row + half * _ROW
    span = max(WIDTH - left - right, 4)
    figure = blank_figure(left + span + right, height + 0.9)
    axes = place_axes(figure, left, 0.8, span, height)
    axes.set(xlim=(1, n), ylim=(height, 0), yticks=[])
    axes.set_xticks(sorted({1, *range(step := 1 if n <= 16 else 5 * (1 + n // 80), n + 1, step)}))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)

    overhang = 0.1 * (n - 1) / span
    hooks = []
    for i, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        y = first_row + _ROW * (i if i < half else n - 1 - i)
        x, outwards = (1 - overhang, -1) if i < half else (n + overhang, 1)
        hooks.append([(rank, 0), (rank, y), (x, y)])
        axes.text(
            x + outwards * overhang / 2, y, name, ha="right" if i < half else "left", va="center", size=8
        )
    axes.add_collection(LineCollection(hooks, colors=MUTED, linewidths=0.6, clip_on=False), autolim=False)
    for row, (first, last) in enumerate(groups):
        ends = [ranks[first] - overhang / 10, ranks[last] + overhang / 10]
        axes.plot(
            ends,
            [0.12 + 0.08 * row] * 2,
            color=COLOURS[0],
            linewidth=2.5,
            clip_on=False,
            solid_capstyle="butt",
        )
    if difference <= n - 1:
        axes.plot([1, 1 + difference], [-0.4, -0.4], "|-", color=INK, linewidth=1, clip_on=False)
    axes.text(1, -0.5, f"critical difference {difference:.2f}", size=8)
    return figure


def _outcomes(policies: list[str], pairs: pd.DataFrame) -> list[list[tuple[int, int]]]:
    """The column and row of each square, for each outcome. A pair that could not be tested has none."""
    number = {policy: i for i, policy in enumerate(policies, 1)}
    better, unclear = [], []
    made = pairs[pairs["p"].notna()]
    for policy, against, gap, real in zip(
        *(made[c] for c in ("policy", "against", "gap", "significant")), strict=True
    ):
        low, high = (number[against], number[policy])[:: 1 if gap > 0 else -1]
        if real:
            better.append((high, low))
        else:
            unclear += [(high, low), (low, high)]
    return [better, [(row, column) for column, row in better], unclear]
