"""The lines of Python that put a recommended policy into service."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nsbench._common.files import file_stem
from nsbench._common.params import show
from nsbench._common.types import NO_CONTEXT
from nsbench._config.grid import Cell
from nsbench._data.values.arms import in_order
from nsbench._evaluate.command import Evaluation
from nsbench._evaluate.simulation.plan import is_ab_test
from nsbench._store.file_names import ARMS
from nsbench._store.journal import DEFAULT_WAIT

_MOST_ARMS_PRINTED = 100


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
    """The calls for a visitor are comments, so that running the lines stores no made-up visit."""
    served, recipe = evaluation.reading.served, cell.job.policy
    configs = [f"config_dir={[*map(str, evaluation.config_dirs)]},"] * bool(evaluation.config_dirs)
    if served and (served.settings["policy"], served.settings["all_params"]) == (recipe.name, recipe.params):
        arguments = [f"{str(served.path)!r},  # It goes on with what it has learnt."]
    else:
        arguments = [f"{_new_file(cell.policy_label)!r},", f"policy={_policy(cell)!r},"]
        arguments += [f"arms={_arms(evaluation)},", *_settings(evaluation, cell)]
    return [
        "import nsbench",
        *["import pandas as pd"] * any(line.startswith("arms=pd.") for line in arguments),
        "bandit = nsbench.Bandit(",
        *(f"    {line}" for line in (*arguments, *configs)),
        ")",
        f"# To pick choice.arm for a visitor:  choice = bandit.choose({_known_of_a_visit(evaluation, cell)})",
        "# When the visitor responds:         bandit.reward(choice.id, reward)",
    ]


def _known_of_a_visit(evaluation: Evaluation, cell: Cell) -> str:
    served, names = evaluation.reading.served, []
    if served:
        names = served.context_names
    elif evaluation.segments and cell.observes and cell.env.context_shape != NO_CONTEXT:
        names = evaluation.segments.segments.columns
    context = ", ".join(f"{name!r}: ..." for name in names)
    names_arms = cell.env.has_absent_arms or bool(served and not served.settings["arms"])
    return ", ".join(["arms=live_arms"] * names_arms + [f"context={{{context}}}"] * bool(names))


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


def _settings(evaluation: Evaluation, cell: Cell) -> Iterator[str]:
    served, (low, high) = evaluation.reading.served, cell.env.reward_range
    wait = served.settings["wait"] if served else DEFAULT_WAIT
    yield f"wait={show(wait)},  # A choice with no reward after this many seconds counts as 0."
    if served:
        yield f"explore={show(served.settings['explore'])},"
    if (low, high) != (0, 1):
        yield f"reward_range=({show(low)}, {show(high)}),  # A reward beyond these is refused, so cap it."


def _new_file(label: str) -> str:
    stem = file_stem(label)
    names = itertools.chain([f"{stem}.db"], (f"{stem}-{number}.db" for number in itertools.count(2)))
    return next(name for name in names if not Path(name).exists())
