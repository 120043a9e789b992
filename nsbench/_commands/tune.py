"""Picks settings on tuning seeds, and reports them on others beside the defaults."""

import contextlib
import copy
import dataclasses
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml
from matplotlib.figure import Figure

from nsbench._common.errors import UsageError
from nsbench._common.files import OUTPUTS, require_writable, user_path
from nsbench._common.params import show
from nsbench._config.catalog import Catalog
from nsbench._config.entries import Variant
from nsbench._config.grid import Cell, Grid, build_grid
from nsbench._report.build import USUAL_FILES, write_report
from nsbench._report.content import Picture, ReportTable, Section
from nsbench._report.style import new_figure
from nsbench._runner.execute import execute
from nsbench._runner.manifest import manifest_of
from nsbench._store.folder import check_destination, new_folder
from nsbench._store.ownership import RESULT_FILES, Ownership, holds_other_results
from nsbench._store.results import MANIFEST, Results
from nsbench._usercode.recipe import jsonable

FIRST_TUNING_SEED = 1000
EXPERIMENT, TRIALS = "tuned", "tuning"
_EXPERIMENT_FILE = f"conf/experiment/{EXPERIMENT}.yaml"


@dataclasses.dataclass
class Choice:
    variant: Variant
    envs: list[str]


class _Outcome(NamedTuple):
    choices: list[Choice]
    grid: Grid  # Reports the choices beside the defaults.
    configs: dict[str, bytes]


def tune(
    overrides: dict[str, Any], catalog: Catalog, per_env: bool, command: str
) -> tuple[Results, list[Choice]]:
    grid = build_grid(overrides, catalog)
    catalog = copy.copy(catalog)
    catalog.primary = None  # Its settings are in the grid's entries now, and must not override the choices.
    if not any(cell.policy_variant.swept for cell in grid.cells):
        raise UsageError("there is nothing to tune. Sweep a parameter, as in policy.window=10,30,100.")
    folder = _destination(grid)
    first = max(FIRST_TUNING_SEED, *(max(cell.seeds) + 1 for cell in grid.cells))  # Never a reported seed.
    trials = [
        dataclasses.replace(cell, seeds=range(first, first + len(cell.seeds)))
        for cell in grid.cells
        if cell.policy_variant.swept
    ]
    sweep = Grid(trials, grid.options).with_options(out=str(folder / TRIALS))
    note = (
        f"The policies whose labels end in _tuned were picked on seeds from {first}, which are not reported."
    )

    def outcome_of(tuning: Results) -> _Outcome:
        choices = list(choose(trials, tuning.summary, per_env))
        experiment = _experiment(grid, choices, per_env)
        chosen = build_grid({**experiment, **dataclasses.asdict(grid.options)}, catalog)
        seeds = {key: value for key in ("runs", "seed") if (value := getattr(grid.options, key))}
        saved = {"description": "Tuned settings", "note": note, **seeds, **experiment}
        chosen = dataclasses.replace(chosen, note=note).with_options(out=str(folder))
        return _Outcome(choices, chosen, _configs(saved, choices, per_env))

    earlier = _earlier_outcome(sweep, outcome_of)
    configs = [_EXPERIMENT_FILE, *(_policy_file(cell.policy_variant) for cell in trials if not per_env)]
    is_repeat = _claim(folder, earlier, configs, grid.options.overwrite)

    tuning = execute(sweep, command)
    outcome = outcome_of(tuning)
    # Other code or data may lead to another choice, which replaces the one that this sweep made before.
    results = execute(outcome.grid.with_options(overwrite=grid.options.overwrite or is_repeat), command)
    files = Ownership(folder, grid.options.overwrite)
    files.recognise(earlier.configs if earlier else {})
    files.write(outcome.configs)
    write_report([folder], files, "Tuning", [_section(trials, tuning.summary, outcome.choices, first)])
    return results, outcome.choices


def _earlier_outcome(sweep: Grid, outcome_of: Callable[[Results], _Outcome]) -> _Outcome | None:
    """What this very sweep led to, if it has been run into the folder before."""
    with contextlib.suppress(UsageError):
        stored = Results(str(sweep.options.out))
        if stored.manifest.get("request") == manifest_of(sweep, "")["request"]:
            return outcome_of(stored)
    return None


def _claim(folder: Path, earlier: _Outcome | None, configs: list[str], overwrite: bool) -> bool:
    """Refuses a folder with other results or the user's files. Says whether it holds `earlier`."""
    files = Ownership(folder, overwrite)
    files.recognise(earlier.configs if earlier else {})
    files.require([*RESULT_FILES, *USUAL_FILES, *configs])
    if overwrite or not (folder / MANIFEST).exists():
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


def _destination(grid: Grid) -> Path:
    if grid.options.out is None:
        require_writable("out", OUTPUTS)
        return new_folder(OUTPUTS)
    return user_path(grid.options.out)


def _experiment(grid: Grid, choices: list[Choice], per_env: bool) -> dict[str, Any]:
    """Every policy at its defaults, but for the parameters that were set and not swept, and then tuned."""
    envs = {cell.env_label: cell.env_variant for cell in grid.cells}
    policies = []
    for variant in {cell.policy_variant.stem: cell.policy_variant for cell in grid.cells}.values():
        if all(variant.template.has_default(key) for key in variant.swept):
            fixed = {key: value for key, value in variant.settings.items() if key not in variant.swept}
            policies.append(_entry(variant, fixed, variant.stem))
    for choice in choices:
        only = {"only": choice.envs} if per_env else {}
        policies.append(
            _entry(choice.variant, choice.variant.settings | only, f"{choice.variant.stem}_tuned")
        )
    return {"env": [_entry(env, env.settings, label) for label, env in envs.items()], "policy": policies}


def _entry(variant: Variant, settings: dict[str, Any], label: str) -> dict[str, Any]:
    template = variant.template
    is_own_file = template.name == "custom" or not template.parts["target"].built_in
    keys = ("target", "parts", "told") if template.name == "custom" else ("target",) * is_own_file
    code = {key: template.config.get(key) for key in keys if key == "target" or key in template.config}
    return {template.name: {**code, **settings, "label": label}}


def _configs(experiment: dict[str, Any], choices: list[Choice], per_env: bool) -> dict[str, bytes]:
    files = {_EXPERIMENT_FILE: experiment}
    for choice in [] if per_env else choices:
        ((name, settings),) = _entry(choice.variant, choice.variant.settings, "").items()
        del settings["label"]
        header = {"description": f"{choice.variant.stem}, tuned", "defaults": [name, "_self_"]}
        files[_policy_file(choice.variant)] = header | settings
    return {
        name: yaml.safe_dump(jsonable(content), sort_keys=False, allow_unicode=True).encode()
        for name, content in files.items()
    }


def _policy_file(variant: Variant) -> str:
    return f"conf/policy/{re.sub(r'[^A-Za-z0-9_]+', '_', variant.stem)}_tuned.yaml"


def _section(trials: list[Cell], summary: pd.DataFrame, choices: list[Choice], first: int) -> Section:
    picked = pd.DataFrame({"chosen": c.variant.label, "environments": ", ".join(c.envs)} for c in choices)
    section = Section("Tuning", [ReportTable("chosen", f"The best settings on seeds from {first}.", picked)])
    for stem, key in dict.fromkeys(
        (c.policy_variant.stem, key) for c in trials for key in c.policy_variant.swept
    ):
        values = {
            c.policy_label: c.policy_variant.swept[key] for c in trials if c.policy_variant.stem == stem
        }
        caption = (
            f"{stem}: mean regret on the tuning seeds against {key}, with 95% intervals. "
            "Any other swept parameter is at its best for each value."
        )
        section.items.append(Picture(f"tuning_{stem}_{key}", caption, partial(_plot, summary, values, key)))
    return section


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
        panel.errorbar(
            best["x"], best["mean"], (best["ci_high"] - best["mean"]).fillna(0), marker="o", capsize=3
        )
        panel.set_xticks(range(len(ticks)), ticks, rotation=45 * (len(ticks) > 7))
        panel.set(title=env, xlabel=key, ylabel="regret")
    for unused in axes[count:]:
        unused.remove()
    return figure
