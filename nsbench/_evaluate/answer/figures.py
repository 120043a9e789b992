"""The report's figures. An arm has one colour in all of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex, to_rgb
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from nsbench._common.types import Floats, Ints
from nsbench._report.content import drawing
from nsbench._report.figures.layout import add_legend, new_figure
from nsbench._report.figures.options import WIDTH
from nsbench._report.figures.text_fit import fitted
from nsbench._report.figures.theme import COLOURS, FAINT, INK, MUTED

ARM_COLOURS = (*COLOURS, *(to_hex((np.array(to_rgb(colour)) + 1) / 2) for colour in COLOURS[::-1]))
_NAME_WIDTH = 30
_WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
_BASELINES = {
    "uplift": "Over an even split",
    "over_best_arm": "Over shipping",
    "over_ab_test": "Over the A/B test",
}
_DATE_FORMATS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%M:%S"]


@drawing("evaluate.ranking")
def arm_intervals(table: pd.DataFrame, are_clicks: bool) -> Figure:
    """`table` has rows of arms.csv."""
    figure, (axes,) = new_figure(size=(WIDTH, 0.8 + 0.26 * len(table)))
    rows, colours = np.arange(len(table)), list(ARM_COLOURS[: len(table)])
    axes.hlines(rows, table["rate_low"], table["rate_high"], colors=colours, alpha=0.4, linewidth=7)
    axes.scatter(table["rate"], rows, c=colours, marker="|", s=90, linewidths=2)
    _name_rows(axes, list(table["arm"]))
    axes.set_xlabel(_label_rates(axes.xaxis, are_clicks))
    return figure


@drawing("evaluate.rates")
def rates_over_time(
    arms: list[str], times: NDArray[Any], bands: Floats, logged: Floats, even_split: Floats, are_clicks: bool
) -> Figure:
    """`bands` has the low, middle and high rates. Each is [time, arm], and NaN where the arm is not live."""
    figure, axes = _panels(len(arms), 4, 1.55)
    low, middle, high = bands
    for arm, (panel, colour) in enumerate(zip(axes, ARM_COLOURS, strict=False)):
        panel.plot(times, even_split, color=MUTED, linewidth=0.8, linestyle=(0, (4, 2)))
        if np.isfinite(middle[:, arm]).sum() == 1:  # A band needs two periods.
            panel.vlines(times, low[:, arm], high[:, arm], color=colour, alpha=0.4, linewidth=5)
        panel.fill_between(times, low[:, arm], high[:, arm], color=colour, alpha=0.3, linewidth=0)
        panel.plot(times, middle[:, arm], color=colour)
        panel.plot(times, logged[:, arm], ".", color=INK, markersize=2.5)
        panel.set_title(fitted(arms[arm], _NAME_WIDTH - 6))
    # One lucky period of a thin arm must not flatten every band.
    top = np.nanmax(high)
    axes[0].set_ylim(min(0, np.nanmin(low)), 1.05 * max(top, min(np.nanmax(logged), 1.5 * top)))
    if times.dtype.kind == "M":
        axes[0].xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        axes[0].xaxis.set_major_formatter(
            ConciseDateFormatter(locator, formats=_DATE_FORMATS, show_offset=False)
        )
    else:
        axes[0].xaxis.set_major_locator(MaxNLocator(4))
    figure.supylabel(_label_rates(axes[0].yaxis, are_clicks), fontsize="medium")
    return figure


@drawing("evaluate.cycles")
def rates_by_hour(arms: list[str], hours: Ints, bands: Floats, are_clicks: bool) -> Figure:
    """`hours` are of a day, or of a week from Monday. `bands` is as in `rates_over_time`."""
    figure, (axes,) = new_figure(size=(WIDTH, 2.9))
    for (low, middle, high), colour in zip(np.moveaxis(bands, 2, 0), ARM_COLOURS, strict=False):
        axes.fill_between(hours, low, high, color=colour, alpha=0.25, linewidth=0)
        axes.plot(hours, middle, color=colour, linewidth=1)
    if hours.max() >= 24:
        axes.set_xticks(np.arange(7) * 24, _WEEKDAYS)
    else:
        axes.set_xticks(np.arange(0, 24, 3), [f"{hour:02}:00" for hour in range(0, 24, 3)])
    axes.set_ylabel(_label_rates(axes.yaxis, are_clicks))
    _add_arms_legend(figure, arms, ARM_COLOURS)
    return figure


@drawing("evaluate.uplift")
def uplift_intervals(table: pd.DataFrame, ceiling: float) -> Figure:
    """`table` has rows of evaluation.csv."""
    simulated, replayed = (table[table["method"] == method] for method in ("simulation", "replay"))
    policies = list(simulated["policy"])
    figure, panels = new_figure(1, len(_BASELINES), (WIDTH, 1.3 + 0.36 * len(policies)), sharey=True)
    has_replay = bool(replayed["uplift"].notna().any())
    for axes, (name, title) in zip(panels, _BASELINES.items(), strict=True):
        drawn = (
            [(simulated, -0.13), (replayed, 0.13)] if has_replay and name == "uplift" else [(simulated, 0)]
        )
        for (rows, nudge), colour in zip(drawn, COLOURS, strict=False):
            places = np.array([policies.index(policy) for policy in rows["policy"]]) + nudge
            axes.hlines(places, rows[f"{name}_low"], rows[f"{name}_high"], color=colour, linewidth=2)
            axes.plot(rows[name], places, "o", color=colour, markersize=5)
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.xaxis.set(major_formatter=PercentFormatter(1), major_locator=MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.set_title(title)
        _name_rows(axes, policies)
    panels[0].vlines(ceiling, *panels[0].get_ylim(), color=MUTED, linewidth=0.9, linestyle=":")
    if has_replay:
        styles = {"simulation": {"color": COLOURS[0]}, "replay": {"color": COLOURS[1]}}
        add_legend(figure, styles, loc="outside lower center", ncols=2)
    return figure


@drawing("evaluate.traffic")
def traffic_shares(shares: dict[str, Floats], arms: list[str]) -> Figure:
    """Each policy's shares are [arm, part of the run]. An arm beyond `arms` stands for all the others."""
    figure, axes = _panels(len(shares), 2 if len(shares) in (2, 4) else 3, 2.0, extra=0.9)
    colours = [*ARM_COLOURS[: len(arms)], FAINT]
    for panel, (policy, share) in zip(axes, shares.items(), strict=True):
        edges = np.linspace(0, 1, share.shape[1] + 1)
        panel.stackplot(
            edges, np.column_stack([share, share[:, -1]]), colors=colours, step="post", linewidth=0
        )
        panel.set(title=fitted(policy, _NAME_WIDTH + 6), xlim=(0, 1), ylim=(0, 1))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel("share of the traffic played so far", fontsize="medium")
    _add_arms_legend(figure, arms + ["(the others)"] * bool(share[-1].any()), colours)
    return figure


def _add_arms_legend(figure: Figure, arms: list[str], colours: Sequence[str]) -> None:
    names = (fitted(arm, _NAME_WIDTH - 10) for arm in arms)
    styles = {name: {"color": colour, "linewidth": 6} for name, colour in zip(names, colours, strict=False)}
    add_legend(figure, styles, loc="outside upper center", ncols=6)


def _panels(count: int, most_columns: int, height: float, extra: float = 0.4) -> tuple[Figure, list[Any]]:
    rows = -(-count // most_columns)
    columns = -(-count // rows)
    figure, axes = new_figure(
        rows, columns, (WIDTH, extra + height * max(rows, 1.4)), sharex=True, sharey=True
    )
    for place in range(count, len(axes)):
        axes[place].remove()
        axes[place - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def _name_rows(axes: Any, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [fitted(name, _NAME_WIDTH) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="x")
    axes.grid(False, axis="y")


def _label_rates(axis: Any, are_clicks: bool) -> str:
    """Formats the axis, and gives its name."""
    if are_clicks:
        axis.set_major_formatter(PercentFormatter(1))
    return "rate" if are_clicks else "mean reward"
