"""Tunes by giving each policy the same number of trials."""

import dataclasses
import logging

from nsbench._common.types import Floats
from nsbench._config.grid import Cell, Grid
from nsbench._engine.job import Failure
from nsbench._runner.execute import execute, final_regrets
from nsbench._runner.manifest import manifest_of
from nsbench._store.folder import check_destination
from nsbench._store.leftovers import Leftovers
from nsbench._store.ownership import Ownership
from nsbench._store.results import Results
from nsbench._store.tuned_files import TRIALS
from nsbench._tune.choices import Choice, TuneRequest
from nsbench._tune.confirmation import confirm, warnings_about
from nsbench._tune.problem import TuningProblem, problems_of
from nsbench._tune.search_report import search_section, space_in_words
from nsbench._tune.spaces import no_space
from nsbench._tune.trials import Trial, run_trials
from nsbench._tune.tuning_report import write_tuning_report
from nsbench._usercode.recipe import digest_of

log = logging.getLogger("nsbench")


def tune_by_search(request: TuneRequest, budget: int) -> tuple[Results, list[Choice]]:
    options, folder = request.grid.options, request.folder
    problems = problems_of(request.grid.cells, request.per_env)
    # The folder knows its command by what was asked, so that a repeat that picks otherwise may replace it.
    spaces = [[problem.policy.stem, problem.envs, space_in_words(problem)] for problem in problems]
    asked = digest_of([manifest_of(request.grid, "")["request"], sorted(spaces), budget, request.per_env])
    Ownership(folder, options.overwrite).require(request.files(problem.policy for problem in problems))
    manifest = manifest_of(dataclasses.replace(request.grid, request=asked), request.command)
    for destination in (folder, folder / TRIALS):
        check_destination(destination, manifest, options.overwrite)
    left_out = _announce(request.grid, problems)

    def measure(cells: list[Cell], purpose: str) -> list[Floats | Failure]:
        return final_regrets(cells, options, purpose) if cells else []

    def seeds(problem: TuningProblem, cell: Cell) -> range:
        return range(request.first_seed, request.first_seed + len(cell.seeds))

    searches = run_trials(problems, budget, seeds, measure)
    _store(request, asked, [trial for trials in searches for trial in trials])
    confirmations = confirm(problems, searches, request.first_seed, measure)
    choices = [Choice(c.problem.variant(c.setting), c.problem.envs, c.evidence) for c in confirmations]
    tuned = request.tuned_grid(choices)
    results = execute(dataclasses.replace(tuned.grid, request=asked), request.command)
    files = Leftovers(folder, options.overwrite)
    files.replace_configs(tuned.configs)
    warnings = [text for confirmation in confirmations for text in warnings_about(confirmation)]
    section = search_section(confirmations, choices, budget, request.first_seed, [*left_out, *warnings])
    write_tuning_report(results, files, choices, section)
    for warning in warnings:
        log.warning("%s", warning)
    return results, choices


def _announce(grid: Grid, problems: list[TuningProblem]) -> list[str]:
    """Says what is searched, and returns what it said of the policies that are not."""
    searched = {problem.policy.stem: problem for problem in problems}
    for stem, problem in searched.items():
        log.info("searching %s: %s", stem, space_in_words(problem))
    others = {cell.policy_variant.stem: cell.policy_variant for cell in grid.cells}
    notes = [
        f"{no_space(policy)} It runs untuned." for stem, policy in others.items() if stem not in searched
    ]
    for note in notes:
        log.warning("%s", note)
    return notes


def _store(request: TuneRequest, asked: str, trials: list[Trial]) -> None:
    played = (trial.runs for trial in trials if not trial.runs.failure)
    if cells := {(cell.env_label, cell.policy_label): cell for each in played for cell in each.cells}:
        grid = Grid(list(cells.values()), request.grid.options, request=asked)
        execute(grid.with_options(out=str(request.folder / TRIALS), cache=True), request.command)
