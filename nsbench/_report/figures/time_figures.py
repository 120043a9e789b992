"""Figures of what happened over the rounds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from nsbench._common.types import Floats
from nsbench._report.figures.layout import blank_figure, name_rows, place_axes, row_names, set_title
from nsbench._report.figures.panels import LINES_PER_PANEL, PlacedLegend, line_panels, widest_tick
from nsbench._report.figures.styles import Styles
from nsbench._report.figures.text_fit import cut_to, fitted, inches_of, label_room
from nsbench._report.figures.theme import COLOURS, DASHES, INK, current_options
from nsbench._report.figures.ticks import PLAIN_TICKS, mark_changes, tick_dates, tick_logs
from nsbench._report.maths import as_typed

if TYPE_CHECKING:  # A worker starts much sooner without pandas.
    import pandas as pd

ARM_COLOURS = (*COLOURS, "#aacc55", "#882255", "#f0e442", "#99ddcc")
_OTHER_ARMS = ("#d3d8dd", "#b4bcc4")
_POINTS_DRAWN = 250
_STRIP, _GUTTER = 40, 6  # Pixels of the image, for each policy.
_TRACE_KEYS = ("seed", "t", "arm", "played")
_TRACE_NAMES = {"mean": "true mean", "weight": "weight λ", "period_1": "periods"}
_DOTS: dict[str, Any] = {"color": INK, "linestyle": "", "marker": ".", "markersize": 1}
_PLAYED: dict[str, Any] = {
    "color": COLOURS[2],
    "marker": "|",
    "markersize": 4,
    "markeredgewidth": 0.5,
    "linestyle": "",
}
PERIODS = ("period_1", "period_2", "period_3")  # Of the cycles that a policy has found, strongest first.


def regret_figure(
    name: str,
    env: dict[str, Any],
    regrets: dict[str, Floats],
    ranked: Styles,
    oracles: Styles,
    reference: str = "",
) -> Figure:
    """Each of `regrets` has three rows: the rounds, the mean and its margin. Each panel has its own scale."""
    log_x = current_options().is_log("x")
    regrets = {label: _thinned(regret, log_x) for label, regret in regrets.items()}
    means = np.concatenate([regret[1] for regret in regrets.values()])
    log_y = current_options().is_log("y") and means.max() > 0
    figure, panels = line_panels(
        name, ranked, oracles, widest_tick(means.max(), means[means > 0].min() if log_y else 0), reference
    )
    for axes, styles, is_last in panels:
        for label, style in styles.items():
            t, mean, margin = regrets[label]
            axes.plot(t, mean, label=as_typed(label), **style)
            if np.isfinite(margin).all():
                band = np.c_[np.r_[t, t[::-1]], np.r_[mean - margin, (mean + margin)[::-1]]]
                axes.add_collection(PolyCollection([band], color=style["color"], alpha=0.14, linewidth=0))
        axes.set_ylabel("regret")
        shown = np.concatenate([regrets[label][1] for label in styles])
        if log_y and shown.max() > 0:
            axes.set_ylim(shown[shown > 0].min() / 1.2, shown.max() * 1.3)
            axes.set_yscale("log")
            tick_logs(axes.yaxis)
        else:
            axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
            axes.yaxis.set_major_formatter(PLAIN_TICKS)
        _over_rounds(axes, env | {"times": []} if log_x else env, is_last)
        if log_x and env["horizon"] > (first := min(regret[0, 0] for regret in regrets.values())):
            axes.set_xlim(first, env["horizon"])
            axes.set_xscale("log")
            tick_logs(axes.xaxis, _ticks_across(axes, env))
    return figure


def arms_figure(name: str, env: dict[str, Any], by_policy: dict[str, np.ndarray]) -> Figure:
    """A strip per policy, in which the arms' shares of the pulls are stacked."""
    shares = np.stack(list(by_policy.values()))
    overall, arms = shares.mean(axis=1), [fitted(arm, 40) for arm in env["arm_names"]]
    # Past a dozen, colours cannot be told apart: only the most played arms get one.
    by_use = np.argsort(-overall.sum(axis=0), kind="stable")
    named, others = np.sort(by_use[: len(ARM_COLOURS)]), by_use[len(ARM_COLOURS) :]
    colours = [*ARM_COLOURS[: len(named)], *(_OTHER_ARMS[i % 2] for i in range(len(others)))]
    keys = [arms[arm] for arm in named] + ([f"{len(others)} more"] if len(others) else [])

    labels, narrow = row_names(by_policy, 0.35), current_options().narrow
    favourites = [
        f"{cut_to(arms[row.argmax()], 0.15 * current_options().room())} ({row.max():.0%})" for row in overall
    ]
    left, right = label_room(labels), 0.32 if narrow else label_room([*favourites, "most played"])
    width = current_options().room(left + 5 + right)
    patch = {"linewidth": 7 * current_options().scale, "solid_capstyle": "butt"}
    entries = [(key, {"color": colour, **patch}) for key, colour in zip(keys, colours, strict=False)]
    key_left = 0.45 if narrow else max(left, 0.45)
    key = PlacedLegend.across(entries, width - key_left, sample=0.19)
    height = len(labels) * (0.27 if len(labels) > LINES_PER_PANEL or narrow else 0.5)
    height = current_options().axes_height(height, 0.95 + key.height)
    figure = blank_figure(width, height + 0.95 + key.height)
    axes = place_axes(figure, left, 0.35, width - left - right, height)
    image = _strips(shares[:, :, [*named, *others]], colours)
    axes.imshow(image, aspect="auto", interpolation="none", extent=(0, env["horizon"], len(labels), 0))
    set_title(axes, fitted(name, 60))
    rows = np.arange(len(labels)) + 0.5
    name_rows(axes, rows, labels)
    if not narrow:
        name_rows(axes, [-0.1 * len(labels) / height, *rows], ["most played", *favourites], right=True)
    axes.spines["left"].set_visible(False)
    axes.grid(False)
    _over_rounds(axes, env, colour=INK)
    PlacedLegend([("arm", {"linestyle": ""})], sample=0).draw(figure, key_left - 0.35, height + 0.87)
    key.draw(figure, key_left, height + 0.87)
    return figure


def trace_figure(title: str, env: dict[str, Any], trace: "pd.DataFrame") -> Figure:
    """One arm of one run: the policy's views of its mean, then a panel for each other quantity."""
    trace = trace.replace([np.inf, -np.inf], np.nan).dropna(axis=1, how="all")
    views = [name for name in ("mean", "estimate", "forecast") if name in trace]
    others = [str(name) for name in trace if name not in (*_TRACE_KEYS, *views)]
    periods = [name for name in PERIODS if name in others]
    panels = [views, *([name] for name in others if name not in periods), *([periods] if periods else [])]
    styles: Styles = {
        name: {"color": colour, "linestyle": dashes, "linewidth": 1.0}
        for name, colour, dashes in zip(views, (INK, *COLOURS), DASHES, strict=False)
    }
    entries = [(_TRACE_NAMES.get(name, name), style) for name, style in styles.items()]
    left = 0.39 + max(0.3, inches_of(widest_tick(trace[[*views, *others]].abs().max().max())))
    width, first = current_options().room(), 1.3 if current_options().narrow else 1.8
    key = PlacedLegend.across([*entries, ("played", _PLAYED)], width - left, sample=0.35)
    top = 0.36 + key.height
    rest = top + 0.5 + 1.1 * (len(panels) - 1)
    first = current_options().axes_height(first, rest)
    figure = blank_figure(width, first + rest)
    key.draw(figure, left, 0.27)
    for panel, columns in enumerate(panels):
        height = 0.9 if panel else first
        axes = place_axes(figure, left, top, width - left - 0.32, height)
        top += height + 0.2
        for name in columns:
            style = styles.get(name, _DOTS if name in periods else {"linewidth": 1.0})
            axes.plot(trace["t"], trace[name], **style)
        axes.set_ylabel(cut_to(_TRACE_NAMES.get(columns[0], columns[0]), 0.95) if panel else "scaled reward")
        axes.locator_params(axis="y", nbins=4)
        _over_rounds(axes, env, last=columns is panels[-1])
        axes.tick_params(labelbottom=columns is panels[-1])
        if panel == 0:
            set_title(axes, title, above=key.height + 0.05)
            rounds = trace["t"][trace["played"]]
            axes.plot(rounds, np.full(len(rounds), 0.02), transform=axes.get_xaxis_transform(), **_PLAYED)
    return figure


def _over_rounds(axes: Axes, env: dict[str, Any], last: bool = True, **marks: str) -> None:
    """With a clock, the rounds are labelled by their dates."""
    mark_changes(axes, env["change_points"], **marks)
    axes.set(xlim=(0, env["horizon"]), xlabel="round" if last else "")
    axes.locator_params(axis="x", nbins=_ticks_across(axes, env), integer=True, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(PLAIN_TICKS)
    if env.get("times") and tick_dates(axes.xaxis, env["times"], env["horizon"], _inches_across(axes)):
        axes.set_xlabel(f"date, over {env['horizon']:,} rounds" if last else "")


def _ticks_across(axes: Axes, env: dict[str, Any]) -> int:
    return min(6, max(1, int(_inches_across(axes) / label_room([f"{env['horizon']:,}"]))))


def _inches_across(axes: Axes) -> float:
    return axes.get_position().width * axes.figure.figure.get_figwidth() / current_options().scale


def _thinned(regret: Floats, log: bool) -> Floats:
    """To the horizon, in no more points than can be seen; from the origin, where the scale has one."""
    points = (np.geomspace if log else np.linspace)(1, regret.shape[1], _POINTS_DRAWN)
    kept = regret[:, np.unique(points.round().astype(int)) - 1]
    return kept if log else np.hstack([kept[:, :1] * 0, kept])


def _strips(shares: np.ndarray, colours: Sequence[str]) -> np.ndarray:
    """One image for all the policies: as thousands of polygons it would take seconds to draw."""
    palette = (to_rgba_array([*colours, "white"])[:, :3] * 255).round().astype(np.uint8)
    depths = (np.arange(_STRIP) + 0.5) / _STRIP
    arms = np.stack([(policy.cumsum(axis=1) < depths[:, None, None]).sum(axis=2) for policy in shares])
    padded = np.pad(arms, ((0, 0), (_GUTTER // 2, _GUTTER // 2), (0, 0)), constant_values=len(colours))
    return palette[np.concatenate(padded)]
