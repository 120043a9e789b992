"""The figure of regret against a swept number."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nsbench._common.types import Floats
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.panels import line_panels, marking, widest_tick
from nsbench._report.figures.styles import Styles
from nsbench._report.figures.text_fit import fitted, inches_of
from nsbench._report.figures.theme import current_options
from nsbench._report.figures.ticks import PLAIN_TICKS, tick_logs
from nsbench._report.maths import as_typed

_WIDE_RANGE = {"x": 8, "y": 20}


def scale_of(values: Floats, axis: str, options: FigureOptions, always: bool = False) -> str:
    """A log scale suits a wide range, and a logit scale values that close in on 1, as discounts do."""
    low, high = values.min(), values.max()
    if low <= 0:
        return "linear"
    if axis == "x" and options.is_log("x", True) and high < 1 and 1 - low >= _WIDE_RANGE[axis] * (1 - high):
        return "logit"
    return "log" if options.is_log(axis, always or high >= _WIDE_RANGE[axis] * low) else "linear"


def sweep_figure(
    title: str,
    key: str,
    lines: dict[str, Floats],
    ranked: Styles,
    apart: Styles,
    scales: tuple[str, str],
    reference: str = "",
) -> Figure:
    """A line's rows are the swept value, the mean and its interval. A level line has NaN for the first."""
    values, means = np.concatenate(list(lines.values()), axis=1)[:2]
    values = np.unique(values[~np.isnan(values)])
    x_scale, y_scale = scales
    log_y = y_scale == "log"
    figure, panels = line_panels(
        title, ranked, apart, widest_tick(means.max(), means.min() if log_y else 0), reference
    )
    for axes, styles, is_last in panels:
        axes.set(xscale=x_scale, yscale=y_scale, xlabel=fitted(key, 30) if is_last else "", ylabel="regret")
        for label, style in styles.items():
            x, mean, low, high = lines[label]
            if np.isnan(x[0]):
                axes.plot(values[[0, -1]], [mean[0]] * 2, label=as_typed(label), **style)
                continue
            axes.plot(x, mean, label=as_typed(label), **marking(1 + len(x) // 16, style))
            if np.isfinite(low).any():
                axes.vlines(x, low, high, style["color"], linewidth=0.9)
        if log_y:
            _, mean, low, high = np.concatenate([lines[label] for label in styles], axis=1)
            bottom = max(np.fmin(low, mean).min(), mean.min() / 3)  # An interval may reach below 0.
            axes.set_ylim(bottom / 1.15, np.fmax(high, mean).max() * 1.15)
            tick_logs(axes.yaxis)
        else:
            axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
            axes.yaxis.set_major_formatter(PLAIN_TICKS)
        _tick_values(axes, values)
    return figure


def _tick_values(axes: Axes, values: Floats) -> None:
    """The swept values themselves, less any that would touch the one before."""
    axes.set_xlim(axes.get_xlim())
    pixels = axes.transData.transform(np.c_[values, np.ones(len(values))])[:, 0]
    places = pixels / axes.figure.dpi / current_options().scale
    ticks, free_from = {}, -np.inf
    for value, place in zip(values, places, strict=True):
        text = f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:,.6g}"
        if place - inches_of(text) / 2 >= free_from:
            ticks[value], free_from = text, place + inches_of(text) / 2 + 0.08
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xticks([], minor=True)
