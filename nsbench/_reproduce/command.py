"""Runs the papers' studies, and writes the comparison, the verdicts and the report."""

import logging
from collections.abc import Sequence
from pathlib import Path

from nsbench._common.files import require_writable
from nsbench._common.paths import OUTPUTS, user_path
from nsbench._config.catalog import Catalog
from nsbench._config.parse.options import Options
from nsbench._report.build import write_report
from nsbench._report.fingerprint import fingerprint
from nsbench._reproduce import destination, overview
from nsbench._reproduce.fdsw.findings import FDSW
from nsbench._reproduce.grids import grid_of
from nsbench._reproduce.literature import LITERATURE
from nsbench._reproduce.paper import FinishedExperiment
from nsbench._reproduce.piecewise import PIECEWISE
from nsbench._reproduce.russac import RUSSAC
from nsbench._reproduce.uep.findings import UEP
from nsbench._runner.execute import execute_all
from nsbench._store.checksums import checksums
from nsbench._store.file_names import CLAIMS, COMPARISON, REPRODUCTION, RESULT_FILES
from nsbench._store.folder import new_folder
from nsbench._store.record import FolderRecord
from nsbench._store.results import csv_of
from nsbench._store.seals import is_folder_sealed, seal_folder

PAPERS = {"uep": UEP, "fdsw": FDSW, "piecewise": PIECEWISE, "literature": LITERATURE, "russac": RUSSAC}

log = logging.getLogger("nsbench")


def reproduce(names: Sequence[str], options: Options, catalog: Catalog, command: str) -> tuple[str, Path]:
    """Returns the findings as text, and the folder that holds it all."""
    papers = {name: PAPERS[name] for name in names}
    grids = [grid_of(study, options, catalog) for paper in papers.values() for study in paper.studies]
    if options.cache_dir is not None:  # Before a new folder is made, which would stay empty.
        require_writable("cache_dir", user_path(options.cache_dir))
    if options.out is None:
        require_writable("out", OUTPUTS)
    out = new_folder(OUTPUTS) if options.out is None else user_path(options.out)
    destination.check_folder(out, command, grids, options.overwrite)

    grids = [grid.with_options(out=str(out / str(grid.experiment))) for grid in grids]
    all_results = zip(grids, execute_all(grids, command), strict=True)
    finished = {str(grid.experiment): FinishedExperiment(grid, results) for grid, results in all_results}

    sums = [checksums(done.results.folder, RESULT_FILES) for done in finished.values()]
    inputs = fingerprint([command, sums])
    if is_folder_sealed(FolderRecord(out), inputs):
        log.info("the results have not changed, so the report stands")
        return destination.recorded_findings(out), out

    log.info("testing the claims and drawing the report")
    findings = {name: paper.examine(finished) for name, paper in papers.items()}
    # Another command may have got there first.
    top = destination.check_folder(out, command, grids, options.overwrite)
    printed = overview.printed(findings)
    tables = {
        COMPARISON: csv_of(overview.comparison_table(findings)).encode(),
        CLAIMS: csv_of(overview.claims_table(findings)).encode(),
    }
    # These stand even if the report then stops at a file of the user's.
    top.write({REPRODUCTION: destination.record_of(command, grids, printed).encode(), **tables})
    write_report(
        [finished[p.studies[0].experiment].results.folder for p in papers.values() if p.standard_report],
        top,
        title=f"Reproduction: {', '.join(paper.title for paper in papers.values())}",
        sections=[overview.section(findings), *(s for found in findings.values() for s in found.sections)],
        files=tables,
    )
    seal_folder(top.record, inputs)
    return printed, out
