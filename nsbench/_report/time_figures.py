"""Figures of what happened over the rounds."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from nsbench._report.style import (
    COLOURS,
    INK,
    WIDTH,
    add_legend,
    blank_figure,
    fitted,
    label_room,
    mark_changes,
    name_rows,
    place_axes,
)

LINES_PER_PANEL = 8
ARM_COLOURS = (*COLOURS, "#aacc55", "#882255", "#f0e442", "#99ddcc")
_OTHER_ARMS = ("#d3d8dd", "#b4bcc4")
_POINTS_DRAWN = 250
_STRIP, _GUTTER = 40, 6  # Pixels of the image, for each policy.
_TRACE_KEYS = ("seed", "t", "arm", "played")
_TRACE_NAMES = {"mean": "true mean", "weight": "weight λ"}


def regret_figure(
    name: str, env: dict[str, Any], regrets: dict[str, pd.DataFrame], styles: dict[str, Any]
) -> Figure:
    """`regrets` come best first. Many are dealt into panels by rank, each with a scale of its own."""
    labels = list(regrets)
    panels = 1 if len(labels) <= LINES_PER_PANEL else math.ceil(len(labels) / 6)
    groups = np.array_split(np.arange(len(labels)), panels)
    legend_room = label_room([fitted(label) for label in labels]) + 0.5
    height = 3.0 if panels == 1 else 1.7
    span = max(WIDTH - 0.9 - legend_room, 5)
    figure = blank_figure(span + 0.9 + legend_room, panels * (height + 0.6) + 0.3)
    regrets = {label: _thinned(regret) for label, regret in regrets.items()}
    for panel, group in enumerate(groups):
        axes = place_axes(figure, 0.8, 0.35 + panel * (height + 0.6), span, height)
        keys = {labels[i]: styles[labels[i]] for i in group[::-1]}  # In the order of the lines' ends.
        for label, style in keys.items():
            t, (mean, margin) = regrets[label].index, regrets[label].to_numpy().T
            axes.plot(t, mean, **style)
            if np.isfinite(margin).all():
                axes.fill_between(
                    t, mean - margin, mean + margin, color=style["color"], alpha=0.14, linewidth=0
                )
        if panel:
            keys[labels[0]] = {"color": INK, "linewidth": 0.7}
            axes.plot(regrets[labels[0]]["mean"], **keys[labels[0]])
        places = f": places {group[0] + 1} to {group[-1] + 1}" if panels > 1 else ""
        axes.set_title(fitted(name, 60) + places, y=1, pad=6)
        axes.set_ylabel("regret")
        axes.locator_params(axis="y", nbins=5)
        _over_rounds(axes, env, last=panel == panels - 1)
        add_legend(axes, keys, loc="upper left", bbox_to_anchor=(1.01, 1), handlelength=3, borderaxespad=0)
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

    labels = [fitted(label) for label in by_policy]
    favourites = [f"{arms[row.argmax()]} ({row.max():.0%})" for row in overall]
    left, right = label_room(labels), label_room([*favourites, "most played"])
    width = max(WIDTH, left + 5 + right)
    per_row = max(1, int((width - left) / (label_room(keys) + 0.25)))
    height = len(labels) * (0.27 if len(labels) > LINES_PER_PANEL else 0.5)
    figure = blank_figure(width, height + 1.15 + 0.2 * math.ceil(len(keys) / per_row))
    axes = place_axes(figure, left, 0.35, width - left - right, height)
    image = _strips(shares[:, :, [*named, *others]], colours)
    axes.imshow(image, aspect="auto", interpolation="none", extent=(0, env["horizon"], len(labels), 0))
    axes.set_title(fitted(name, 60), y=1, pad=6)
    rows = np.arange(len(labels)) + 0.5
    name_rows(axes, rows, labels)
    name_rows(axes, [-0.35, *rows], ["most played", *favourites], right=True)
    axes.spines["left"].set_visible(False)
    axes.grid(False)
    _over_rounds(axes, env, colour=INK)
    patches = [Patch(color=colour) for colour in colours[: len(keys)]]
    legend = figure.legend(
        patches,
        ["arm"] * len(keys),
        loc="lower left",
        bbox_to_anchor=(left / width, 0),
        ncols=per_row,
        handlelength=1,
        columnspacing=1.2,
        title="arm",
        alignment="left",
    )
    for entry, key in zip(legend.get_texts(), keys, strict=True):
        entry.set_text(key)  # Set afterwards, or a name that starts with an underscore is dropped.
    return figure


def trace_figure(title: str, env: dict[str, Any], trace: pd.DataFrame) -> Figure:
    """One arm of one run: the policy's views of its mean, then a panel for each other quantity."""
    columns = [str(name) for name in trace.dropna(axis=1, how="all") if name not in _TRACE_KEYS]
    views = [name for name in columns if name in ("mean", "estimate", "forecast")]
    panels = [views, *([name] for name in columns if name not in views)]
    figure = blank_figure(WIDTH, 1.55 + 1.15 * len(panels))
    top = 0.35
    for panel, names in enumerate(panels):
        height = 0.95 if panel else 1.8
        axes = place_axes(figure, 0.8, top, WIDTH - 2.1, height)
        top += height + 0.2
        styles: dict[str, dict[str, Any]] = {}
        for name, colour in zip(names, COLOURS if panel else (INK, *COLOURS), strict=False):
            styles[label := _TRACE_NAMES.get(name, name)] = {"color": colour, "linewidth": 1.0}
            axes.plot(trace["t"], trace[name].replace([np.inf, -np.inf], np.nan), **styles[label])
        axes.set_ylabel(fitted(next(iter(styles)), 16) if panel else "scaled reward")
        _over_rounds(axes, env, last=panel == len(panels) - 1)
        axes.tick_params(labelbottom=panel == len(panels) - 1)
        if panel == 0:
            axes.set_title(fitted(title, 90), y=1, pad=6)
            played = trace["t"][trace["played"]]
            styles["played"] = {
                "color": COLOURS[2],
                "marker": "|",
                "markersize": 4,
                "markeredgewidth": 0.5,
                "linestyle": "",
            }
            axes.plot(
                played, np.full(len(played), 0.02), transform=axes.get_xaxis_transform(), **styles["played"]
            )
            add_legend(axes, styles, loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0)
    return figure


def _over_rounds(axes: Axes, env: dict[str, Any], last: bool = True, **look: str) -> None:
    mark_changes(axes, env["change_points"], **look)
    axes.set(xlim=(0, env["horizon"]), xlabel="round" if last else "")
    axes.locator_params(axis="x", nbins=6, integer=True, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _thinned(regret: pd.DataFrame) -> pd.DataFrame:
    """From the origin to the horizon, in no more points than can be seen."""
    rows = np.unique(np.linspace(0, len(regret) - 1, _POINTS_DRAWN).round().astype(int))
    values = regret.to_numpy()
    return pd.DataFrame(
        np.vstack([values[0] * 0, values[rows]]), np.r_[0, regret.index[rows]], regret.columns
    )


def _strips(shares: np.ndarray, colours: Sequence[str]) -> np.ndarray:
    """One image for all the policies: as thousands of polygons it would take seconds to draw."""
    palette = (to_rgba_array([*colours, "white"])[:, :3] * 255).round().astype(np.uint8)
    depths = (np.arange(_STRIP) + 0.5) / _STRIP
    arms = np.stack([(policy.cumsum(axis=1) < depths[:, None, None]).sum(axis=2) for policy in shares])
    padded = np.pad(arms, ((0, 0), (_GUTTER // 2, _GUTTER // 2), (0, 0)), constant_values=len(colours))
    return palette[np.concatenate(padded)]
