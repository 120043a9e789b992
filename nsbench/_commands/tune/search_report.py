"""A search's part of the report."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from nsbench._commands.tune.contest import Contest
from nsbench._commands.tune.scales import Menu, Scale
from nsbench._commands.tune.verdicts import FINALISTS, RISK, Verdict
from nsbench._common.params import show
from nsbench._report.content import Picture, ReportTable, Section, drawing
from nsbench._report.lettering import fitted
from nsbench._report.style import INK, PLAIN_TICKS, look, new_figure, tick_logs

_MARKERS = "os^Dv<>P"
_Axis = tuple[str, list[str]]  # Its scale, and any names for its ticks.


def space_in_words(contest: Contest) -> str:
    return "; ".join(f"{key} in {scale}" for key, scale in contest.scales.items())


def search_section(verdicts: list[Verdict], first_seed: int, notes: list[str]) -> Section:
    chosen = pd.DataFrame(
        {
            "chosen": verdict.contest.variant(verdict.setting).label,
            "environments": ", ".join(verdict.contest.envs),
            "searched": space_in_words(verdict.contest),
            "evidence": verdict.evidence,
        }
        for verdict in verdicts
    )
    caption = (
        f"Each search had {len(verdicts[0].trials)} trials on seeds from {first_seed}. Its best {FINALISTS} "
        f"met the defaults on further seeds, and had to beat them with {1 - RISK:.0%} confidence."
    )
    section = Section("Tuning", [ReportTable("chosen", caption, chosen), *notes])
    for stem in dict.fromkeys(verdict.contest.policy.stem for verdict in verdicts):
        own = [verdict for verdict in verdicts if verdict.contest.policy.stem == stem]
        axes = {key: _axis(scale) for key, scale in own[0].contest.scales.items()}
        caption = (
            f"{stem}: each trial's mean regret on the tuning seeds (a geometric mean, over several "
            "environments). The best on the further seeds is ringed."
        )
        plot = partial(_plot, pd.concat(map(_points, own), ignore_index=True), axes)
        section.items.append(Picture(f"tuning_{stem}", caption, plot))
    return section


def _axis(scale: Scale) -> _Axis:
    return ("linear", list(map(show, scale.values))) if isinstance(scale, Menu) else (scale.scale, [])


def _points(verdict: Verdict) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "envs": ", ".join(verdict.contest.envs),
            "key": key,
            "x": (trial.point if isinstance(scale, Menu) else trial.played.setting)[key],
            "regret": trial.played.score,
            "best": trial is verdict.best,
        }
        for trial in verdict.trials
        if not trial.played.failure
        for key, scale in verdict.contest.scales.items()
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
        figure.legend(*legend, loc="outside lower center", ncols=1 if look().narrow else 3)
    tick_logs(panels[0].yaxis)
    return figure
