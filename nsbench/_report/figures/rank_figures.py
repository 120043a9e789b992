"""Figures that compare the regrets at the horizon."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from nsbench._common.types import Floats
from nsbench._report.figures.layout import blank_figure, name_rows, place_axes, row_names, set_title
from nsbench._report.figures.panels import Styles, line_panels, marking
from nsbench._report.figures.text_fit import fitted, label_room
from nsbench._report.figures.theme import COLOURS, FAINT, INK, MUTED, current_options, small_size
from nsbench._report.figures.ticks import PLAIN_TICKS, tick_logs

_ROW = 0.2  # Inches.
_OUTCOMES = {"row is better": "#2f7fb8", "row is worse": "#f0a868", "no clear gap": FAINT}
_SQUARE = 0.48 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def gaps_figure(env: str, cells: pd.DataFrame, labels: Sequence[str], pairs: pd.DataFrame) -> Figure:
    """Each policy's mean and interval, best first and oracles last, beside its test against every other."""
    n, ranked = len(cells), int(cells["rank"].count())
    tested = bool(pairs["p"].notna().any()) and not current_options().narrow
    names = row_names(labels, 0.28 if tested else 0.45)
    if tested:
        names = [
            f"{name}  {i + 1 if i < ranked else '':\u2007>{len(str(n))}}" for i, name in enumerate(names)
        ]
    left, height = label_room(names), max(n * _ROW, 0.6 if current_options().narrow else 1.2)
    side = min(height * ranked / n, 3.6, 0.4 * (current_options().room(np.inf) - left)) if tested else 0
    width = current_options().room(left + side + 3.5)
    figure = blank_figure(width, height + 0.85)
    span = width - left - (side + 0.5 if tested else 0.25)
    axes = place_axes(figure, left, 0.35, span, height)
    means, low, high = (cells[key].fillna(cells["mean"]).to_numpy() for key in ("mean", "ci_low", "ci_high"))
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
    if means.min() > 0 and current_options().is_log("y", means.max() > 30 * means.min()):
        axes.set(xscale="log", xlabel="mean regret (log scale)")
        axes.set_xlim(max(low.min(), means.min() / 3) / 1.1, high.max() * 1.1)
        tick_logs(axes.xaxis, ticks)
    else:
        axes.locator_params(axis="x", nbins=min(ticks, 5), steps=[1, 2, 5, 10])
        axes.xaxis.set_major_formatter(PLAIN_TICKS)
    if tested:
        n, matrix = ranked, place_axes(figure, width - side - 0.2, 0.35, side, height * ranked / n)
        for colour, places in zip(_OUTCOMES.values(), _outcomes(list(cells["policy"]), pairs), strict=True):
            squares = Path.make_compound_path_from_polys(np.reshape(places, (-1, 1, 2)) + _SQUARE)
            matrix.add_artist(PathPatch(squares, color=colour, linewidth=0))
        matrix.set(
            xlim=(0.5, n + 0.5),
            ylim=(n + 0.5, 0.5),
            yticks=[],
            xlabel="against policy number" if side > 1.3 else "against",
            frame_on=False,
        )
        matrix.set_xticks(range(1, n + 1, 1 + int(0.2 * n / side)))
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
    figure = blank_figure(left + span + right, height + 0.9)
    axes = place_axes(figure, left, 0.8, span, height)
    axes.set(xlim=(1, n), ylim=(height, 0), yticks=[])
    step = 1 if n <= 4 * span else 5 * (1 + int(n / span / 18))
    axes.set_xticks(sorted({1, *range(step, n + 1, step)}))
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
            x + outwards * overhang / 2,
            y,
            name,
            ha="right" if i < half else "left",
            va="center",
            size=small_size(),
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
    note = f"critical difference {difference:.2f}"
    fits = label_room([note]) < span + right
    axes.text(1 if fits else n, -0.5, note, ha="left" if fits else "right", size=small_size())
    return figure


def profile_figure(ratios: dict[str, Floats], ranked: Styles) -> Figure:
    """The performance profile, from each policy's sorted ratios to the least regret."""
    figure, panels = line_panels("performance profile", ranked, {}, "100%", best_on_top=True)
    for axes, styles, is_last in panels:
        finite = {label: ratios[label][np.isfinite(ratios[label])] for label in styles}
        end = max(1.1, *(values.max(initial=1) for values in finite.values())) ** 1.06
        for label, style in styles.items():
            shares = np.arange(len(finite[label]) + 1) / len(ratios[label])
            steps = slice(1, -1, 1 + len(shares) // 8)
            axes.step(
                [1, *finite[label], end],
                [*shares, shares[-1]],
                where="post",
                clip_on=False,
                **marking(steps, style),
            )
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
