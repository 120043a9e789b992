"""The report's figures. An arm has one colour in all of them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex, to_rgb
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from nsbench._common.types import Floats
from nsbench._report.style import COLOURS, FAINT, INK, MUTED, WIDTH, add_legend, fitted, new_figure

ARM_COLOURS = (*COLOURS, *(to_hex((np.array(to_rgb(colour)) + 1) / 2) for colour in COLOURS[::-1]))
_NAME_WIDTH = 30
_DATE_FORMATS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%M:%S"]


class Rates(NamedTuple):
    """Each is [period, arm], and NaN where the arm is not live."""

    arms: list[str]
    logged: Floats
    low: Floats
    middle: Floats
    high: Floats
    are_clicks: bool


def rates_over_time(rates: Rates, times: NDArray[Any], even_split: Floats) -> Figure:
    figure, axes = _panels(len(rates.arms), 4, 1.55)
    for arm, (panel, colour) in enumerate(zip(axes, ARM_COLOURS, strict=False)):
        panel.plot(times, even_split, color=MUTED, linewidth=0.8, linestyle=(0, (4, 2)))
        if np.isfinite(rates.middle[:, arm]).sum() == 1:  # A band needs two periods.
            panel.vlines(times, rates.low[:, arm], rates.high[:, arm], color=colour, alpha=0.4, linewidth=5)
        panel.fill_between(times, rates.low[:, arm], rates.high[:, arm], color=colour, alpha=0.3, linewidth=0)
        panel.plot(times, rates.middle[:, arm], color=colour)
        panel.plot(times, rates.logged[:, arm], ".", color=INK, markersize=2.5)
        panel.set_title(fitted(rates.arms[arm], _NAME_WIDTH - 6))
    # One lucky period of a thin arm must not flatten every band.
    low, high = min(0, np.nanmin(rates.low)), np.nanmax(rates.high)
    axes[0].set_ylim(low, 1.05 * max(high, min(np.nanmax(rates.logged), 1.5 * high)))
    if rates.are_clicks:
        axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    if times.dtype.kind == "M":
        axes[0].xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        axes[0].xaxis.set_major_formatter(
            ConciseDateFormatter(locator, formats=_DATE_FORMATS, show_offset=False)
        )
    else:
        axes[0].xaxis.set_major_locator(MaxNLocator(4))
    figure.supylabel(_rate_name(rates), fontsize="medium")
    return figure


def constant_rates(rates: Rates, even_split: float) -> Figure:
    figure, (axes,) = new_figure(size=(WIDTH, 1 + 0.26 * len(rates.arms)))
    rows, colours = np.arange(len(rates.arms)), ARM_COLOURS[: len(rates.arms)]
    axes.axvline(even_split, color=MUTED, linewidth=0.8, linestyle=(0, (4, 2)))
    axes.hlines(rows, rates.low[0], rates.high[0], colors=colours, alpha=0.4, linewidth=7)
    axes.scatter(rates.middle[0], rows, c=colours, marker="|", s=90, linewidths=2)
    axes.plot(rates.logged[0], rows, ".", color=INK, markersize=4)
    _name_rows(axes, rates.arms)
    axes.set_xlabel(_rate_name(rates))
    if rates.are_clicks:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def uplift_intervals(table: pd.DataFrame, ceiling: float) -> Figure:
    """`table` has rows of evaluation.csv."""
    simulated, replayed = (table[table["method"] == method] for method in ("simulation", "replay"))
    policies = list(simulated["policy"])
    figure, (left, right) = new_figure(1, 2, (WIDTH, 1.3 + 0.36 * len(policies)), sharey=True)
    has_replay = bool(replayed["uplift"].notna().any())
    drawn = [(left, simulated, "uplift", -0.13 * has_replay), (right, simulated, "over_ab_test", 0.0)]
    for axes, rows, name, nudge in drawn + [(left, replayed, "uplift", 0.13)] * has_replay:
        colour = COLOURS[rows is replayed]
        places = np.array([policies.index(policy) for policy in rows["policy"]]) + nudge
        axes.hlines(places, rows[f"{name}_low"], rows[f"{name}_high"], color=colour, linewidth=2)
        axes.plot(rows[name], places, "o", color=colour, markersize=5)
    left.axvline(ceiling, color=MUTED, linewidth=0.9, linestyle=":")
    for axes, title in ((left, "Over an even split"), (right, "Over the A/B test")):
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_title(title)
        _name_rows(axes, policies, 44)
    if has_replay:
        styles = {"simulation": {"color": COLOURS[0]}, "replay": {"color": COLOURS[1]}}
        add_legend(figure, styles, loc="outside lower center", ncols=2)
    return figure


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
    names = [fitted(arm, _NAME_WIDTH - 10) for arm in arms] + ["(the others)"] * bool(share[-1].any())
    styles = {name: {"color": colour, "linewidth": 6} for name, colour in zip(names, colours, strict=False)}
    add_legend(figure, styles, loc="outside upper center", ncols=6)
    return figure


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


def _name_rows(axes: Any, names: list[str], width: int = _NAME_WIDTH) -> None:
    axes.set_yticks(range(len(names)), [fitted(name, width) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="x")
    axes.grid(False, axis="y")


def _rate_name(rates: Rates) -> str:
    return "click rate" if rates.are_clicks else "mean reward"
