"""The UEP paper's Figures 1 and 2, and its regret against the horizon."""

from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from nsbench._common.types import Floats
from nsbench._report.content import Picture, drawing
from nsbench._report.figures.layout import add_legend, new_figure
from nsbench._report.figures.options import WIDTH
from nsbench._report.figures.theme import COLOURS, INK, MUTED, current_options, line_styles
from nsbench._reproduce.env_means import means_over_time, noisy_means
from nsbench._reproduce.paper import FinishedExperiment
from nsbench._reproduce.regret_bands import BANDS, regret_bands
from nsbench._reproduce.uep.claims import by_horizon, theorem_1
from nsbench._store.results import Results


def reward_patterns(main: FinishedExperiment) -> Picture:
    settings = {label: env["settings"] for label, env in main.results.manifest["envs"].items()}
    seed = main.grid.cells[0].seeds[0]
    patterns = {
        f"{label}, d = {settings[label]['d']:g}": (
            env.arm_names,
            means_over_time(env),
            noisy_means(env, seed),
        )
        for label, env in main.envs.items()
        if "d" in settings[label]
    }
    caption = (
        "Figure 1: the four drifting environments. The faint lines are one run's rewards, noise included."
    )
    return Picture("uep_figure_1", caption, partial(_draw_patterns, patterns))


@drawing("reproduce.reward_patterns")
def _draw_patterns(patterns: dict[str, tuple[list[str], Floats, Floats]]) -> Figure:
    figure, panels = new_figure(2, 2, sharex=True, sharey=True)
    for axes, (title, (arm_names, means, noisy)) in zip(panels, patterns.items(), strict=True):
        styles = line_styles(f"arm {arm}" for arm in arm_names)
        for arm, style in enumerate(styles.values()):
            axes.plot(noisy[:, arm], linewidth=0.4, alpha=0.25, **style)
            axes.plot(means[:, arm], linewidth=1.1, zorder=3, **style)
        axes.set(title=title, xlabel="round", ylabel="reward")
        axes.label_outer()
    add_legend(figure, styles, loc="outside lower center", ncols=len(styles))
    return figure


def regret_curves(results: Results) -> Picture:
    policies = ["uep", "moss", "ucb1", "sw_ucb", "discounted_ucb"]
    bands = regret_bands(results, ["smooth", "abrupt", "high_freq", "balanced"], policies)
    return Picture("uep_regret", f"UEP and four of Table 1's baselines: {BANDS}", bands)


def one_arm(traces: pd.DataFrame) -> Picture:
    arm = traces.loc[traces["played"], "arm"].mode().iloc[0]
    trace = traces[traces["arm"] == arm].set_index("t")
    caption = (
        f"Figure 2: arm {arm}, the most played, in one run on smooth with d = 0.7. Shading marks the rounds "
        "in which it was played; in the others UEP learns nothing about it."
    )
    return Picture("uep_figure_2", caption, partial(_draw_arm, trace))


@drawing("reproduce.one_arm")
def _draw_arm(trace: pd.DataFrame) -> Figure:
    views = trace[["forecast", "estimate"]].where(trace["played"].cumsum() > 1)  # None before a reward.
    figure, (top, weight, window) = new_figure(3, size=(WIDTH, 6.2), sharex=True, height_ratios=[2.4, 1, 1])
    top.plot(trace["mean"], color=INK, linewidth=1, label="true mean")
    top.plot(views["forecast"], color=COLOURS[0], label="forecast")
    top.plot(views["estimate"], color=COLOURS[1], label="window estimate")
    for axes in (top, weight):
        shade: dict[str, Any] = {"color": MUTED, "alpha": 0.13, "linewidth": 0, "step": "mid"}
        axes.fill_between(trace.index, trace["played"], transform=axes.get_xaxis_transform(), **shade)
    top.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2 if current_options().narrow else 3)
    top.set(ylabel="reward")
    weight.plot(trace["weight"], color=COLOURS[2], linewidth=1)
    weight.set(ylabel="weight λ", ylim=(-0.05, 1.05))
    window.plot(trace["window"], color=COLOURS[3])
    window.set(ylabel="window, in rounds", xlabel="round")
    return figure


def growth(results: Results) -> Picture:
    envs = results.manifest["envs"]
    means, named = by_horizon(results.runs, envs).mean(), {env["name"]: env for env in envs.values()}
    return Picture(
        "uep_growth",
        "UEP's mean pseudo-regret against the horizon, and its bound's growth.",
        partial(_draw_growth, means, named),
    )


@drawing("reproduce.growth")
def _draw_growth(means: "pd.Series[Any]", named: dict[str, Any]) -> Figure:
    styles: dict[str, dict[str, Any]] = {
        "uep": {"color": COLOURS[0], "marker": "o", "markersize": 4},
        "Theorem 1": {"color": COLOURS[1], "linestyle": "--"},
        "linear": {"color": MUTED, "linestyle": ":"},
    }
    figure, panels = new_figure(1, len(named), size=(WIDTH, 3), sharey=True)
    for axes, (name, env) in zip(panels, named.items(), strict=True):
        horizons = means[name].index.to_numpy()
        lines = {"uep": means[name].to_numpy(), "Theorem 1": theorem_1(env, horizons), "linear": horizons}
        for label, line in lines.items():
            axes.plot(horizons, line / line[0], **styles[label])
        axes.set(title=name, xlabel="horizon T", ylabel=f"multiple of that at T = {horizons[0]}")
        axes.set_xticks(horizons)
        axes.label_outer()
    add_legend(figure, styles, loc="outside lower center", ncols=len(styles))
    return figure
