"""Picks settings on tuning seeds, and reports them on others beside the defaults."""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from nsbench._config.catalog import Catalog
from nsbench._config.entries import Variant
from nsbench._config.grid import Cell, Grid, build_grid
from nsbench._errors import UsageError
from nsbench._files import OUTPUTS, holds_other_results, require_writable, user_path, write_text
from nsbench._params import show
from nsbench._recipe import jsonable
from nsbench._report.build import write_report
from nsbench._report.content import Picture, Section, Table
from nsbench._report.style import house_style, new_figure
from nsbench._runner.execute import execute
from nsbench._store.folder import new_folder
from nsbench._store.results import RUNS, Results

FIRST_TUNING_SEED = 1000
EXPERIMENT = "tuned"


@dataclasses.dataclass
class Choice:
    variant: Variant
    envs: list[str]


def tune(
    overrides: dict[str, Any], catalog: Catalog, per_env: bool, command: str
) -> tuple[Results, list[Choice]]:
    grid = build_grid(overrides, catalog)
    if not any(cell.policy_variant.swept for cell in grid.cells):
        raise UsageError("there is nothing to tune. Sweep a parameter, as in policy.window=10,30,100.")
    folder = _destination(grid)
    first = max(FIRST_TUNING_SEED, *(max(cell.seeds) + 1 for cell in grid.cells))  # Never a reported seed.
    trials = [
        dataclasses.replace(cell, seeds=range(first, first + len(cell.seeds)))
        for cell in grid.cells
        if cell.policy_variant.swept
    ]
    tuning = execute(Grid(trials, grid.options).with_options(out=str(folder / "tuning")), command)
    choices = list(choose(trials, tuning.summary, per_env))

    experiment = _experiment(grid, choices, per_env)
    chosen = build_grid({**experiment, **dataclasses.asdict(grid.options)}, catalog)
    note = (
        f"The policies whose labels end in _tuned were picked on seeds from {first}, which are not reported."
    )
    # The sweep was accepted for this folder, so what an earlier attempt at it left there is its own.
    results = execute(
        dataclasses.replace(chosen, note=note).with_options(out=str(folder), overwrite=True), command
    )

    seeds = {key: value for key in ("runs", "seed") if (value := getattr(grid.options, key))}
    saved = {"description": "Tuned settings", "note": note, **seeds, **experiment}
    _write_configs(folder / "conf", saved, choices, per_env)
    write_report([folder], folder, "Tuning", [_section(trials, tuning.summary, choices, first)])
    return results, choices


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
    folder = user_path(grid.options.out)
    require_writable("out", folder)
    foreign = any((folder / name).exists() for name in (RUNS, "conf")) and not (folder / "tuning").is_dir()
    if foreign and not grid.options.overwrite:
        raise holds_other_results(folder)
    return folder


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
    target = {} if template.parts["target"].built_in else {"target": template.config.get("target")}
    return {template.name: {**target, **settings, "label": label}}


def _write_configs(folder: Path, experiment: dict[str, Any], choices: list[Choice], per_env: bool) -> None:
    files = {f"experiment/{EXPERIMENT}": experiment}
    for choice in [] if per_env else choices:
        ((name, settings),) = _entry(choice.variant, choice.variant.settings, "").items()
        del settings["label"]
        header = {"description": f"{choice.variant.stem}, tuned", "defaults": [name, "_self_"]}
        files[f"policy/{re.sub(r'[^A-Za-z0-9_]+', '_', choice.variant.stem)}_tuned"] = header | settings
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = yaml.safe_dump(jsonable(content), sort_keys=False, allow_unicode=True)
        write_text(folder / f"{name}.yaml", text)


def _section(trials: list[Cell], summary: pd.DataFrame, choices: list[Choice], first: int) -> Section:
    picked = pd.DataFrame({"chosen": c.variant.label, "environments": ", ".join(c.envs)} for c in choices)
    section = Section("Tuning", [Table("chosen", f"The best settings on seeds from {first}.", picked)])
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
        section.items.append(Picture(f"tuning_{stem}_{key}", caption, _plot(summary, values, key)))
    return section


@house_style()
def _plot(summary: pd.DataFrame, values: dict[str, Any], key: str) -> Any:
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
