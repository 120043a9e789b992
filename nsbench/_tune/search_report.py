"""A search's part of the report."""

from collections import Counter
from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from nsbench._common.labels import TUNED_SUFFIX
from nsbench._common.params import show
from nsbench._common.wording import counted
from nsbench._report.content import Picture, ReportTable, Section, drawing
from nsbench._report.figures.layout import new_figure
from nsbench._report.figures.text_fit import fitted
from nsbench._report.figures.theme import INK, current_options
from nsbench._report.figures.ticks import PLAIN_TICKS, tick_logs
from nsbench._report.formats.table_text import MISSING, counted_runs, number
from nsbench._tune.choices import Choice
from nsbench._tune.confirmation import FINALISTS, RISK, Confirmation
from nsbench._tune.problem import TuningProblem
from nsbench._tune.scales import Categorical, Scale
from nsbench._tune.tuning_report import chosen_table, table_of

_MARKERS = "os^Dv<>P"
_Axis = tuple[str, list[str]]  # Its scale, and any names for its ticks.


def space_in_words(problem: TuningProblem) -> str:
    return "; ".join(f"{key} in {scale}" for key, scale in problem.scales.items())


def search_section(
    confirmations: list[Confirmation], choices: list[Choice], budget: int, first_seed: int, notes: list[str]
) -> Section:
    runs = counted_runs(n for one in confirmations for n in (one.problem.fewest_runs, one.problem.most_runs))
    caption = (
        f"The tuned settings. Each search tried {counted(budget, 'setting')}, with {runs} of each, on seeds "
        f"from {first_seed}, which are not reported."
    )
    if any(len(confirmation.trials) < budget for confirmation in confirmations):
        caption += " A search with fewer settings than that tried them all."
    spaces = [space_in_words(confirmation.problem) for confirmation in confirmations]
    chosen = chosen_table(caption, choices, searched=spaces, evidence=[choice.evidence for choice in choices])
    tables = [chosen, _ranges_table(choices, spaces), _confirmation_table(confirmations, choices)]
    section = Section("Tuning", [*tables, *notes])
    for stem in dict.fromkeys(confirmation.problem.policy.stem for confirmation in confirmations):
        own = [confirmation for confirmation in confirmations if confirmation.problem.policy.stem == stem]
        axes = {key: _axis(scale) for key, scale in own[0].problem.scales.items()}
        caption = (
            f"{stem}: each trial's mean regret on the tuning seeds (a geometric mean, over several "
            "environments). The best on the further seeds is ringed."
        )
        plot = partial(_plot, pd.concat(map(_points, own), ignore_index=True), axes)
        section.items.append(Picture(f"tuning_{stem}", caption, plot, stem + TUNED_SUFFIX))
    return section


def _ranges_table(choices: list[Choice], spaces: list[str]) -> ReportTable:
    """With one row for a policy, unless its ranges depend on the environment."""
    searches: dict[tuple[str, str], list[Choice]] = {}
    for choice, space in zip(choices, spaces, strict=True):
        searches.setdefault((choice.label, space), []).append(choice)
    counts = Counter(label for label, _ in searches)
    searches = {key: searches[key] for label in counts for key in searches if key[0] == label}
    rows = [
        replace(same[0], envs=[env for one in same for env in one.envs] if counts[label] > 1 else ["all"])
        for (label, _), same in searches.items()
    ]
    ranges = [space for _, space in searches]
    return table_of("searched", "The ranges that were searched, and their scales.", rows, {"ranges": ranges})


def _confirmation_table(confirmations: list[Confirmation], choices: list[Choice]) -> ReportTable:
    runs = counted_runs(confirmation.seeds for confirmation in confirmations)
    caption = (
        f"What tuning gained. The best {FINALISTS} settings of each search played {runs} more beside the "
        "defaults. The ratio is the winner's regret divided by the defaults'. It replaced them only if the "
        f"ratio is below 1 with {1 - RISK:.0%} confidence, as the upper bound shows."
    )
    columns = {
        "ratio": [MISSING if one.ratio is None else number(one.ratio, 2) for one in confirmations],
        "upper bound": [MISSING if one.bound is None else number(one.bound, 2) for one in confirmations],
    }
    return table_of("confirmation", caption, choices, columns)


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
        for place, (envs, rows) in enumerate(own.groupby("envs", sort=False)):
            marker = _MARKERS[place % len(_MARKERS)]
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
