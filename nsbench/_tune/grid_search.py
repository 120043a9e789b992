"""Tunes by trying every setting of a grid."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nsbench._common.errors import UsageError
from nsbench._common.labels import TUNED_SUFFIX
from nsbench._common.params import show
from nsbench._config.grid import Cell, Grid
from nsbench._report.content import Picture, Section, drawing
from nsbench._report.figures.layout import new_figure
from nsbench._report.formats.table_text import counted_runs
from nsbench._runner.execute import execute
from nsbench._runner.manifest import manifest_of
from nsbench._store.file_names import MANIFEST, REPRODUCTION
from nsbench._store.folder import check_destination
from nsbench._store.leftovers import Leftovers
from nsbench._store.ownership import Ownership, holds_other_results
from nsbench._store.results import Results
from nsbench._store.tuned_files import TRIALS
from nsbench._tune.choices import Choice, TunedGrid, TuneRequest
from nsbench._tune.tuning_report import chosen_table, write_tuning_report

log = logging.getLogger("nsbench")


def tune_by_grid(request: TuneRequest) -> tuple[Results, list[Choice]]:
    grid, folder, first = request.grid, request.folder, request.first_seed
    trials = [
        dataclasses.replace(cell, seeds=range(first, first + len(cell.seeds)))
        for cell in grid.cells
        if cell.policy_variant.swept
    ]
    sweep = Grid(trials, grid.options).with_options(out=str(folder / TRIALS))

    def tuned_grid_of(tuning: Results) -> TunedGrid:
        return request.tuned_grid(list(choose(trials, tuning.summary, request.per_env)))

    earlier = _earlier_result(sweep, tuned_grid_of)
    names = request.files(cell.policy_variant for cell in trials)
    is_repeat = _check_folder(folder, earlier, names, grid.options.overwrite)

    notes = _left_untuned(grid)
    tuning = execute(sweep, request.command)
    tuned = tuned_grid_of(tuning)
    # Other code or data may lead to another choice, which replaces the one that this sweep made before.
    overwrite = grid.options.overwrite or is_repeat
    results = execute(tuned.grid.with_options(overwrite=overwrite), request.command)
    files = Leftovers(folder, grid.options.overwrite)
    files.recognise(earlier.configs if earlier else {})
    files.replace_configs(tuned.configs)
    section = _section(trials, tuning.summary, tuned.choices, first)
    section.items += notes
    write_tuning_report(results, files, tuned.choices, section)
    return results, tuned.choices


def _left_untuned(grid: Grid) -> list[str]:
    """Says so on the console too."""
    stems = dict.fromkeys(cell.policy_variant.stem for cell in grid.cells if not cell.policy_variant.swept)
    notes = [f"{stem} has none of the swept parameters, so it runs untuned." for stem in stems]
    for note in notes:
        log.warning("%s", note)
    return notes


def _earlier_result(sweep: Grid, tuned_grid_of: Callable[[Results], TunedGrid]) -> TunedGrid | None:
    """What this very sweep led to, if it has been run into the folder before."""
    with contextlib.suppress(UsageError):
        stored = Results(str(sweep.options.out))
        if stored.manifest.get("request") == manifest_of(sweep, "")["request"]:
            return tuned_grid_of(stored)
    return None


def _check_folder(folder: Path, earlier: TunedGrid | None, names: list[str], overwrite: bool) -> bool:
    """Refuses a folder with other results or the user's files. Says whether it holds `earlier`."""
    files = Ownership(folder, overwrite)
    files.recognise(earlier.configs if earlier else {})
    files.require(names)
    if overwrite or not any((folder / name).exists() for name in (MANIFEST, REPRODUCTION)):
        return False
    if earlier is None:
        raise holds_other_results(folder)
    check_destination(folder, manifest_of(earlier.grid, ""), overwrite=False)
    return True


def choose(trials: list[Cell], summary: pd.DataFrame, per_env: bool) -> Iterator[Choice]:
    """For all environments at once, the lowest geometric mean of regret, so that each counts alike."""
    variants = {cell.policy_label: cell.policy_variant for cell in trials}
    stems = summary["policy"].map(lambda label: variants[label].stem)
    for _, rows in summary.groupby([stems, summary["env"]] if per_env else stems, sort=False):
        scores = np.log(rows["mean"] + 1e-9).groupby(rows["policy"], sort=False).mean()
        yield Choice(variants[scores.idxmin()], list(dict.fromkeys(rows["env"])))


def _section(trials: list[Cell], summary: pd.DataFrame, choices: list[Choice], first: int) -> Section:
    runs = counted_runs(len(cell.seeds) for cell in trials)
    caption = f"The best settings, from {runs} of each on seeds from {first}, which are not reported."
    section = Section("Tuning", [chosen_table(caption, choices)])
    variants = {cell.policy_label: cell.policy_variant for cell in trials}
    for stem, key in dict.fromkeys((v.stem, key) for v in variants.values() for key in v.swept):
        values = {label: v.swept[key] for label, v in variants.items() if v.stem == stem}
        caption = (
            f"{stem}: mean regret on the tuning seeds against {key}, with 95% intervals. "
            "Any other swept parameter is at its best for each value."
        )
        plot = partial(_plot, summary, values, key)
        section.items.append(Picture(f"tuning_{stem}_{key}", caption, plot, stem + TUNED_SUFFIX))
    return section


@drawing("tune.sweep")
def _plot(summary: pd.DataFrame, values: dict[str, Any], key: str) -> Figure:
    ordered = list(values.values())
    if all(isinstance(value, int | float) for value in ordered):
        ordered.sort()
    ticks = list(dict.fromkeys(map(show, ordered)))
    rows = summary[summary["policy"].isin(values)]
    rows = rows.assign(x=[ticks.index(show(values[label])) for label in rows["policy"]])
    count = rows["env"].nunique()
    columns = min(count, 3)
    figure, axes = new_figure(-(-count // columns), columns)
    for panel, (env, cells) in zip(axes, rows.groupby("env", sort=False), strict=False):
        best = cells.loc[cells.groupby("x")["mean"].idxmin()]
        margin = (best["ci_high"] - best["mean"]).fillna(0)
        panel.errorbar(best["x"], best["mean"], margin, marker="o", capsize=3)
        panel.set_xticks(range(len(ticks)), ticks, rotation=45 * (len(ticks) > 7))
        panel.set(title=env, xlabel=key, ylabel="regret")
    for unused in axes[count:]:
        unused.remove()
    return figure
