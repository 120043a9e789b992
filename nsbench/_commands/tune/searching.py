"""Tunes by giving each policy the same number of trials."""

import dataclasses
import logging

from nsbench._commands.tune.choices import Choice, Request
from nsbench._commands.tune.contest import Contest, contests_of
from nsbench._commands.tune.sampling import Trial, search
from nsbench._commands.tune.search_report import search_section, space_in_words
from nsbench._commands.tune.spaces import no_space
from nsbench._commands.tune.verdicts import cautions, confirm
from nsbench._common.types import Floats
from nsbench._config.grid import Cell, Grid
from nsbench._engine.job import Failure
from nsbench._report.build import write_report
from nsbench._runner.execute import execute, final_regrets
from nsbench._runner.manifest import manifest_of
from nsbench._store.folder import check_destination
from nsbench._store.leftovers import Leftovers
from nsbench._store.ownership import Ownership
from nsbench._store.results import Results
from nsbench._store.tuning import TRIALS
from nsbench._usercode.recipe import digest_of

log = logging.getLogger("nsbench")


def tune_by_search(request: Request, budget: int) -> tuple[Results, list[Choice]]:
    options, folder = request.grid.options, request.folder
    contests = contests_of(request.grid.cells, request.per_env)
    # The folder knows its command by what was asked, so that a repeat that picks otherwise may replace it.
    spaces = [[contest.policy.stem, contest.envs, space_in_words(contest)] for contest in contests]
    asked = digest_of([manifest_of(request.grid, "")["request"], sorted(spaces), budget, request.per_env])
    Ownership(folder, options.overwrite).require(request.files(contest.policy for contest in contests))
    manifest = manifest_of(dataclasses.replace(request.grid, request=asked), request.command)
    for destination in (folder, folder / TRIALS):
        check_destination(destination, manifest, options.overwrite)
    left_out = _announce(request.grid, contests)

    def measure(cells: list[Cell], purpose: str) -> list[Floats | Failure]:
        return final_regrets(cells, options, purpose) if cells else []

    def seeds(contest: Contest, cell: Cell) -> range:
        return range(request.first_seed, request.first_seed + len(cell.seeds))

    searches = search(contests, budget, seeds, measure)
    _store(request, asked, [trial for trials in searches for trial in trials])
    verdicts = confirm(contests, searches, request.first_seed, measure)
    choices = [Choice(v.contest.variant(v.setting), v.contest.envs, v.evidence) for v in verdicts]
    outcome = request.outcome(choices)
    results = execute(dataclasses.replace(outcome.grid, request=asked), request.command)
    files = Leftovers(folder, options.overwrite)
    files.replace_configs(outcome.configs)
    warnings = [caution for verdict in verdicts for caution in cautions(verdict)]
    section = search_section(verdicts, request.first_seed, [*left_out, *warnings])
    write_report([folder], files, "Tuning", [section])
    for warning in warnings:
        log.warning("%s", warning)
    return results, choices


def _announce(grid: Grid, contests: list[Contest]) -> list[str]:
    """Says what is searched, and returns what it said of the policies that are not."""
    searched = {contest.policy.stem: contest for contest in contests}
    for stem, contest in searched.items():
        log.info("searching %s: %s", stem, space_in_words(contest))
    others = {cell.policy_variant.stem: cell.policy_variant for cell in grid.cells}
    notes = [
        f"{no_space(policy)} It runs untuned." for stem, policy in others.items() if stem not in searched
    ]
    for note in notes:
        log.warning("%s", note)
    return notes


def _store(request: Request, asked: str, trials: list[Trial]) -> None:
    played = (trial.played for trial in trials if not trial.played.failure)
    if cells := {(cell.env_label, cell.policy_label): cell for each in played for cell in each.cells}:
        grid = Grid(list(cells.values()), request.grid.options, request=asked)
        execute(grid.with_options(out=str(request.folder / TRIALS), cache=True), request.command)
