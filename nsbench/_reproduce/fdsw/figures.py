"""The FDSW-UCB paper's Figures 2 to 11, and the sensitivity to γ and τ."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from nsbench._report.content import Picture, ReportTable, drawing
from nsbench._report.figures.layout import add_legend, new_figure
from nsbench._report.figures.theme import COLOURS, INK, MUTED, line_styles
from nsbench._report.figures.ticks import mark_changes
from nsbench._reproduce.claims import MIN_RUNS
from nsbench._reproduce.env_means import means_over_time
from nsbench._reproduce.regret_bands import BANDS, regret_bands
from nsbench._store.results import Results
from nsbench.envs.base import Environment
from nsbench.policies.memories import window_length

_DRAWN_ROUNDS = 2000
_PAPER_MARK: dict[str, Any] = {"color": INK, "marker": "x", "linestyle": "none"}
# The rounds between two rows of the means, the means, the arms' names and the change points.
_Drift = tuple[int, np.ndarray, Sequence[str], Sequence[int]]


def drifts(envs: dict[str, Environment]) -> Picture:
    drifting: dict[str, _Drift] = {}
    for label, env in envs.items():
        if env.change_points:
            every = max(1, env.horizon // _DRAWN_ROUNDS)
            drifting[label] = (every, means_over_time(env, every), env.arm_names, env.change_points)
    caption = "Figures 2–5: the arms' true means under abrupt and gradual drift. Grey arms never move."
    return Picture("fdsw_figures_2_to_5", caption, partial(_draw_drifts, drifting))


@drawing("reproduce.drifts")
def _draw_drifts(drifting: dict[str, _Drift]) -> Figure:
    figure, panels = new_figure(2, 2, sharex=True, sharey="row")
    for axes, (label, (every, means, arm_names, change_points)) in zip(panels, drifting.items(), strict=True):
        rounds, moves = every * np.arange(len(means)), np.ptp(means, axis=0) > 0
        axes.plot(rounds, means[:, ~moves], color=MUTED, linewidth=0.5, alpha=0.4)
        for arm, style in zip(np.flatnonzero(moves), line_styles(arm_names).values(), strict=False):
            axes.plot(rounds, means[:, arm], label=f"arm {arm}", **style)
        mark_changes(axes, change_points)
        axes.set(title=label, xlabel="round", ylabel="mean reward")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(False)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        axes.label_outer()
    return figure


def regret_curves(results: Results) -> Picture:
    bands = regret_bands(results, list(results.manifest["envs"]), list(results.summary["policy"]), rows=2)
    return Picture("fdsw_figures_6_to_11", f"Figures 6–11: {BANDS}", bands)


def sensitivity(results: Results, main: Results) -> list[Picture | ReportTable]:
    swept, papers = _with_memory(results), _with_memory(main)
    caption = f"Mean regret against γ and τ (runs: {swept['runs'].min()})"
    table = swept.pivot_table("mean", index="policy", columns="env", sort=False).round().astype(int)
    return [
        Picture(
            "fdsw_sensitivity",
            f"{caption}, with 95% intervals from {MIN_RUNS} runs up.",
            partial(_draw_sensitivity, swept, papers),
        ),
        ReportTable(
            "fdsw_sensitivity", f"{caption}.", table.reset_index(), data=swept, folded="The same as a table"
        ),
    ]


@drawing("reproduce.sensitivity")
def _draw_sensitivity(swept: pd.DataFrame, papers: pd.DataFrame) -> Figure:
    """γ and τ share an axis: a discount of γ remembers about 1 / (1 − γ) rounds."""
    names = {"discounted_ucb": "discounted_ucb, by 1 / (1 − γ)", "sw_ucb": "sw_ucb, by τ"}
    styles: dict[str, dict[str, Any]] = {name: {"color": COLOURS[i + 1]} for i, name in enumerate(names)}
    figure, panels = new_figure(2, 3, sharex=True, sharey="row")
    for axes, (label, cells) in zip(panels, swept.groupby("env", sort=False), strict=True):
        for name, style in styles.items():
            line = cells[cells["name"] == name]
            axes.plot(line["memory"], line["mean"], marker="o", markersize=3, **style)
            low, enough = line["ci_low"].clip(lower=0), line["runs"] >= MIN_RUNS
            axes.fill_between(line["memory"], low, line["ci_high"], enough, alpha=0.15, lw=0, **style)
        marked = papers[papers["env"] == label]
        axes.plot(marked["memory"], marked["mean"], **_PAPER_MARK)
        axes.set(title=label, xscale="log", xlabel="memory", ylabel="regret")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.label_outer()
    legend = {names[name]: style for name, style in styles.items()} | {"as in Tables 1 and 2": _PAPER_MARK}
    add_legend(figure, legend, loc="outside lower center", ncols=3)
    return figure


def _with_memory(results: Results) -> pd.DataFrame:
    """The summary's rows for D-UCB and SW-UCB, with how far back each remembers."""
    rows = []
    for cell in results.manifest["cells"]:
        settings, horizon = cell["settings"], results.manifest["envs"][cell["env"]]["horizon"]
        if cell["name"] == "discounted_ucb":
            memory = 1 / (1 - settings["gamma"])
        elif cell["name"] == "sw_ucb":
            memory = window_length(settings["window"], horizon, settings["changes"], settings["window_scale"])
        else:
            continue
        rows.append({"env": cell["env"], "policy": cell["policy"], "name": cell["name"], "memory": memory})
    return pd.DataFrame(rows).merge(results.summary)
