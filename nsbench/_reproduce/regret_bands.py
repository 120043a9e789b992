"""Regret curves as the papers draw them: a panel per environment, and bands of one standard deviation."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from nsbench._report.content import Drawing, drawing
from nsbench._report.figures.layout import add_legend, new_figure
from nsbench._report.figures.options import WIDTH
from nsbench._report.figures.styles import policy_styles
from nsbench._report.figures.ticks import mark_changes
from nsbench._store.results import Results

BANDS = (
    "mean cumulative regret, with a band of one standard deviation over the runs. Dotted lines mark changes."
)


def regret_bands(results: Results, envs: Sequence[str], policies: Sequence[str], rows: int = 1) -> Drawing:
    curves = results.curves
    shown = curves["env"].isin(envs) & curves["policy"].isin(policies)
    curves = curves.loc[shown, ["env", "policy", "t", "regret"]]
    bands = curves.groupby(["env", "policy", "t"], observed=True)["regret"].agg(["mean", "std"])
    change_points = {env: results.manifest["envs"][env]["change_points"] for env in envs}
    return partial(_draw, bands, change_points, policies, rows)


@drawing("reproduce.regret_bands")
def _draw(bands: pd.DataFrame, envs: dict[str, list[int]], policies: Sequence[str], rows: int) -> Figure:
    bands, styles = bands.sort_index(), policy_styles(policies)
    size = (WIDTH, 0.7 + 2.6 * rows)
    figure, panels = new_figure(rows, len(envs) // rows, size, sharex=True, sharey="row")
    for axes, (env, change_points) in zip(panels, envs.items(), strict=True):
        for policy, style in styles.items():
            curve = bands.loc[env, policy].fillna(0)
            axes.plot(curve["mean"], **style)
            low, high = (curve["mean"] - curve["std"]).clip(lower=0), curve["mean"] + curve["std"]
            axes.fill_between(curve.index, low, high, color=style["color"], alpha=0.12, linewidth=0)
        mark_changes(axes, change_points)
        axes.set(title=env, xlabel="round", ylabel="cumulative regret")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.label_outer()
    add_legend(figure, styles, loc="outside lower center", ncols=len(styles))
    return figure
