"""nsbench evaluate: reads a log, and plays policies on worlds that fit it."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nsbench._commands.evaluate.findings import Findings, findings_of
from nsbench._commands.evaluate.history import Events, History, history_of
from nsbench._commands.evaluate.plan import check_keys, is_oracle, plan
from nsbench._commands.evaluate.replay import replay_all
from nsbench._commands.evaluate.worlds import Model
from nsbench._common.files import user_path
from nsbench._config.catalog import Catalog
from nsbench._config.grid import Cell, Grid
from nsbench._data.logs import Log, LogFormat
from nsbench._runner.execute import execute
from nsbench._store.ownership import EVALUATION, PAGE, TABLES, Ownership
from nsbench._store.results import Results
from nsbench._usercode.recipe import digest_of

# These can be checked before any work.
_USUAL_FILES = (EVALUATION, PAGE, *(f"{TABLES}/uplift.{suffix}" for suffix in ("md", "csv", "tex")))


class Evaluation(NamedTuple):
    history: History
    model: Model
    settings: list[Findings]
    results: Results
    overwrite: bool


def evaluate(
    sources: Sequence[Path], form: LogFormat, overrides: dict[str, Any], catalog: Catalog, command: str
) -> Evaluation:
    check_keys(overrides)
    history = read_history(sources, form)
    model = Model(history)
    reading = {key: value for key, value in dataclasses.asdict(form).items() if value is not None}
    grid, trials_per_round = plan(
        model, digest_of([list(map(str, sources)), reading])[:12], overrides, catalog
    )
    if grid.options.out is not None:
        Ownership(user_path(grid.options.out), grid.options.overwrite).require(_USUAL_FILES)

    settings, results = simulate(grid, trials_per_round > 1, command)
    if history.events.propensity is not None and history.events.trials.max() == 1:
        for findings in settings:
            cells = [cell for cell in findings.cells if not is_oracle(cell)]
            findings.replays = replay_all(history, cells, trials_per_round)
    return Evaluation(history, model, settings, results, grid.options.overwrite)


def read_history(sources: Sequence[Path], form: LogFormat) -> History:
    log = Log(sources, form)
    batches = [Events(*(getattr(rows, name) for name in Events._fields)) for rows in log.batches()]
    events = Events._make(
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*batches, strict=True)
    )
    return history_of(log.arms, events._replace(arm=log.place_of_code[events.arm]), form.periods, log.dated)


def simulate(grid: Grid, is_cut_short: bool, command: str) -> tuple[list[Findings], Results]:
    results = execute(grid, command)
    by_env: dict[str, list[Cell]] = {}
    for cell in grid.cells:
        by_env.setdefault(cell.env_label, []).append(cell)
    return [findings_of(cells, results.runs, is_cut_short) for cells in by_env.values()], results
