"""nsbench evaluate: reads a log, and plays policies on worlds that fit it."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nsbench._common.errors import UsageError
from nsbench._common.files import require_writable
from nsbench._common.paths import OUTPUTS, user_path
from nsbench._config.catalog import Catalog
from nsbench._config.grid import Cell, Grid
from nsbench._data.logs.log_format import LogFormat
from nsbench._evaluate.checks.withholding import reason_to_withhold
from nsbench._evaluate.earnings import Earnings, earnings_of
from nsbench._evaluate.log.reading import Reading, read
from nsbench._evaluate.model.rates import RateModel
from nsbench._evaluate.ranking import Ranking
from nsbench._evaluate.segment_ranking import SegmentRanking
from nsbench._evaluate.simulation.findings import Findings
from nsbench._evaluate.simulation.plan import can_replay, check_keys, plan
from nsbench._evaluate.simulation.replay import replay_all
from nsbench._runner.execute import execute
from nsbench._runner.manifest import manifest_of
from nsbench._store.file_names import (
    ARMS,
    EVALUATION,
    PAGE,
    REPRODUCTION,
    RESULT_FILES,
    SEGMENTS,
    TABLE_SUFFIXES,
    TABLES,
)
from nsbench._store.folder import check_destination, new_folder
from nsbench._store.leftovers import Leftovers
from nsbench._store.ownership import Ownership, holds_other_results
from nsbench._usercode.recipe import digest_of

# These can be checked before any work.
_USUAL_FILES = (EVALUATION, ARMS, PAGE, *(f"{TABLES}/uplift.{suffix}" for suffix in TABLE_SUFFIXES))


class Evaluation(NamedTuple):
    reading: Reading
    model: RateModel
    ranking: Ranking
    settings: list[Findings]
    out: Ownership
    command: str
    segments: SegmentRanking | None = None
    earnings: Earnings | None = None
    config_dirs: Sequence[Path] = ()  # Those of the user's that have policies.


class Withheld(NamedTuple):
    """No run was played, as no figure from this log could be trusted."""

    reading: Reading
    reason: str
    cells: list[Cell]
    out: Ownership
    command: str
    earnings: Earnings | None = None  # These rest on the journal's own exploration, and on no model.


def evaluate(
    sources: Sequence[Path],
    form: LogFormat,
    overrides: dict[str, Any],
    catalog: Catalog,
    command: str,
    ignored: Sequence[str] = (),
) -> Evaluation | Withheld:
    check_keys(overrides)
    reading = read(sources, form, ignored)
    history, reason = reading.history, reason_to_withhold(reading)
    served = reading.served
    earnings = earnings_of(served.rows.reward, served.rows.propensity, served.n_live) if served else None
    # A withheld verdict needs the grid too, for the rows of evaluation.csv and to recognise its folder. The
    # grid's seeds depend on the model, which must not meet the propensities: they may be impossible.
    model = RateModel(
        history.with_rows(propensity=None) if reason else history, bool(earnings and earnings.are_clear)
    )
    options = {key: value for key, value in dataclasses.asdict(reading.form).items() if value is not None}
    identity = digest_of([list(map(str, sources)), options])[:12]
    grid, trials_per_round = plan(model, identity, overrides, catalog, served)
    if grid.options.out is not None:
        files = [*_USUAL_FILES, *[SEGMENTS] * bool(history.segments)]
        _check_out(user_path(grid.options.out), grid.options.overwrite, sources, files)
    if reason:
        return Withheld(reading, reason, grid.cells, _folder_without_runs(grid, command), command, earnings)

    results, ranking = execute(grid, command), Ranking(model)
    segments = SegmentRanking(model, ranking) if model.segments else None
    by_env: dict[str, list[Cell]] = {}
    for cell in grid.cells:
        by_env.setdefault(cell.env_label, []).append(cell)
    settings = [
        Findings(cells, results.runs, ranking, trials_per_round > 1, segments, earnings)
        for cells in by_env.values()
    ]
    if served and served.rows.propensity is not None:
        history = history.with_rows(propensity=served.rows.propensity[history.rows.row])
    if history.rows.propensity is not None and not history.rows.are_totals:
        for findings in settings:
            cells = [cell for cell in findings.cells if can_replay(cell)]
            findings.replays = replay_all(history, cells, trials_per_round)
    out = Ownership(results.folder, grid.options.overwrite)
    config_dirs = [folder for folder in catalog.folders if (folder / "policy").is_dir()]
    return Evaluation(reading, model, ranking, settings, out, command, segments, earnings, config_dirs)


def _check_out(folder: Path, overwrite: bool, sources: Sequence[Path], files: list[str]) -> None:
    written = {(folder / name).resolve() for name in (*files, *RESULT_FILES)}
    for source in sources:
        if source.resolve() in written:
            raise UsageError(
                f"out: evaluate would write over {source}, which is the log. Name another folder."
            )
    if (folder / REPRODUCTION).exists() and not overwrite:
        raise holds_other_results(folder)
    Ownership(folder, overwrite).require(files)


def _folder_without_runs(grid: Grid, command: str) -> Ownership:
    if grid.options.out is None:
        require_writable("out", OUTPUTS)
        return Ownership(new_folder(OUTPUTS))
    folder = user_path(grid.options.out)
    check_destination(folder, manifest_of(grid, command), grid.options.overwrite)
    out = Leftovers(folder, grid.options.overwrite)
    out.remove_results()
    return out
