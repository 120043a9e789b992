"""A search's part of the report."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from nsbench._common.params import show
from nsbench._report.content import Picture, ReportTable, Section, drawing
from nsbench._report.figures.layout import new_figure
from nsbench._report.figures.text_fit import fitted
from nsbench._report.figures.theme import INK, current_options
from nsbench._report.figures.ticks import PLAIN_TICKS, tick_logs
from nsbench._tune.confirmation import FINALISTS, RISK, Confirmation
from nsbench._tune.problem import TuningProblem
from nsbench._tune.scales import Categorical, Scale

_MARKERS = "os^Dv<>P"
_Axis = tuple[str, list[str]]  # Its scale, and any names for its ticks.


def space_in_words(problem: TuningProblem) -> str:
    return "; ".join(f"{key} in {scale}" for key, scale in problem.scales.items())


def search_section(confirmations: list[Confirmation], first_seed: int, notes: list[str]) -> Section:
    chosen = pd.DataFrame(
        {
            "chosen": confirmation.problem.variant(confirmation.setting).label,
            "environments": ", ".join(confirmation.problem.envs),
            "searched": space_in_words(confirmation.problem),
            "evidence": confirmation.evidence,
        }
        for confirmation in confirmations
    )
    caption = (
        f"Each search had {len(confirmations[0].trials)} trials on seeds from {first_seed}. "
        f"Its best {FINALISTS} met the defaults on further seeds, and had to beat them with "
        f"{1 - RISK:.0%} confidence."
    )
    section = Section("Tuning", [ReportTable("chosen", caption, chosen), *notes])
    for stem in dict.fromkeys(confirmation.problem.policy.stem for confirmation in confirmations):
        own = [confirmation for confirmation in confirmations if confirmation.problem.policy.stem == stem]
        axes = {key: _axis(scale) for key, scale in own[0].problem.scales.items()}
        caption = (
            f"{stem}: each trial's mean regret on the tuning seeds (a geometric mean, over several "
            "environments). The best on the further seeds is ringed."
        )
        plot = partial(_plot, pd.concat(map(_points, own), ignore_index=True), axes)
        section.items.append(Picture(f"tuning_{stem}", caption, plot))
    return section


def _axis(scale: Scale) -> _Axis:
    return ("linear", list(map(show, scale.values))) if isinstance(scale, Categorical) else (scale.scale, [])


def _points(confirmation: Confirmation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "envs": ", ".join(confirmation.problem.envs),
            "key": key,
            "x": (trial.point if isinstance(scale, Categorical) else trial.runs.setting)[key],
            "regret": trial.runs.score,
            "best": trial is confirmation.best,
        }
        for trial in confirmation.trials
        if not trial.runs.failure
        for key, scale in confirmation.problem.scales.items()
    )


@drawing("tune.search")
def _plot(points: pd.DataFrame, axes: dict[str, _Axis]) -> Figure:
    columns = len(axes) if len(axes) <= 3 else 2 if len(axes) == 4 else 3
    figure, panels = new_figure(-(-len(axes) // columns), columns, sharey=True)
    for panel, (key, (scale, ticks)) in zip(panels, axes.items(), strict=False):
        own = points[points["key"] == key]
        for number, (envs, rows) in enumerate(own.groupby("envs", sort=False)):
            marker = _MARKERS[number % len(_MARKERS)]
            panel.plot(rows["x"], rows["regret"], marker, markersize=3.5, alpha=0.7, label=fitted(envs, 40))
        best = own[own["best"]]
        panel.plot(best["x"], best["regret"], "o", markersize=10, fillstyle="none", color=INK)
        panel.set(xlabel=key, xscale=scale, yscale="log")
        if scale == "log":
            tick_logs(panel.xaxis)
        if ticks:
            panel.set_xticks(range(len(ticks)), ticks)
            panel.set_xlim(-0.5, len(ticks) - 0.5)
        if scale == "logit":
            panel.xaxis.set_major_formatter(PLAIN_TICKS)
            panel.minorticks_off()
        if panel.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            panel.set_ylabel("regret")
    for unused in panels[len(axes) :]:
        unused.remove()
    if points["envs"].nunique() > 1:
        legend = panels[0].get_legend_handles_labels()
        figure.legend(*legend, loc="outside lower center", ncols=1 if current_options().narrow else 3)
    tick_logs(panels[0].yaxis)
    return figure
