"""The lines of Python that put a recommended policy into service."""

import itertools
from pathlib import Path
from typing import Any

from nsbench._common.files import file_stem
from nsbench._common.types import NO_CONTEXT
from nsbench._config.grid import Cell
from nsbench._data.values.arms import in_order
from nsbench._evaluate.command import Evaluation
from nsbench._evaluate.simulation.plan import is_ab_test
from nsbench._store.file_names import ARMS

_MOST_ARMS_PRINTED = 100
_KEPT_SETTINGS = ("wait", "explore", "reward_range")


def deployments(evaluation: Evaluation) -> list[str]:
    """A program for each policy that a verdict says to deploy."""
    programs = (
        "\n".join(_lines(evaluation, cell))
        for findings in evaluation.settings
        for cell in findings.cells
        if cell.policy_label == findings.choice and not is_ab_test(cell)
    )
    return list(dict.fromkeys(programs))


def _lines(evaluation: Evaluation, cell: Cell) -> list[str]:
    served, recipe = evaluation.reading.served, cell.job.policy
    imports, visit = ["import nsbench"], []
    configs = [f"config_dir={[*map(str, evaluation.config_dirs)]}"] * bool(evaluation.config_dirs)
    if evaluation.segments and cell.observes and cell.env.context_shape != NO_CONTEXT:
        visit.append(f"context={dict.fromkeys(evaluation.segments.segments.columns, '...')}")
    if served and (served.settings["policy"], served.settings["all_params"]) == (recipe.name, recipe.params):
        where = ", ".join([repr(str(served.path)), *configs])
        opening = [f"bandit = nsbench.Bandit({where})  # It goes on with what it has learnt."]
        visit += [f"arms={served.last_live}"] * (served.last_live != served.settings["arms"])
    else:
        arguments = {"policy": repr(_policy(cell)), "arms": _arms(evaluation), **_settings(evaluation, cell)}
        imports += ["import pandas as pd"] * arguments["arms"].startswith("pd.")
        lines = [f"    {name}={value}," for name, value in arguments.items()]
        lines += [f"    {config}," for config in configs]
        lines[2] += "  # A choice with no reward after this many seconds counts as 0."
        opening = ["bandit = nsbench.Bandit(", f"    {_new_file(cell.policy_label)!r},", *lines, ")"]
    return [
        *imports,
        *opening,
        f"choice = bandit.choose({', '.join(visit)})  # For each visitor, show choice.arm.",
        "bandit.reward(choice.id, 1)  # When the visitor responds.",
    ]


def _policy(cell: Cell) -> Any:
    variant, recipe = cell.policy_variant, cell.job.policy
    name = variant.template.config["target"] if recipe.name == "custom" else recipe.name
    params = {key: recipe.params.get(key, value) for key, value in variant.settings.items()}
    return {name: params} if params else name


def _arms(evaluation: Evaluation) -> str:
    """Those that were live at the end."""
    history, served = evaluation.reading.history, evaluation.reading.served
    live = (
        served.last_live
        if served
        else in_order([*itertools.compress(history.arms, history.timeline.live[-1])])
    )
    if len(live) <= _MOST_ARMS_PRINTED:
        return repr(live)
    return f"pd.read_csv({str(evaluation.out.folder / ARMS)!r}, dtype=str, na_filter=False)['arm']"


def _settings(evaluation: Evaluation, cell: Cell) -> dict[str, str]:
    settings: dict[str, Any] = {"wait": 1800}
    if served := evaluation.reading.served:
        settings = {name: served.settings[name] for name in _KEPT_SETTINGS}
    elif (reward_range := tuple(cell.env.reward_range)) != (0, 1):
        settings["reward_range"] = (min(reward_range[0], 0.0), max(reward_range[1], 1.0))
    return {name: repr(value) for name, value in settings.items()}


def _new_file(label: str) -> str:
    stem = file_stem(label)
    names = itertools.chain([f"{stem}.db"], (f"{stem}-{number}.db" for number in itertools.count(2)))
    return next(name for name in names if not Path(name).exists())
