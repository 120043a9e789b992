"""Writes a report: from folders of results, from a command's own sections, or from both."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from nsbench._common.files import require_writable
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Section
from nsbench._report.display_names import DisplayNames
from nsbench._report.figures.options import DEFAULT_OPTIONS, FigureOptions
from nsbench._report.figures.render_pool import RenderPool
from nsbench._report.formats import saved_sections
from nsbench._report.report_files import ReportFiles
from nsbench._report.sections.standard import StandardSections
from nsbench._store.file_names import FIGURES, PAGE, SECTIONS, TABLE_SUFFIXES, TABLES
from nsbench._store.ownership import Ownership
from nsbench._store.reports import files_beside_page, replace_report
from nsbench._store.results import csv_of

# Which files a report has depends on its results. These can be checked before there are any.
USUAL_FILES = (PAGE, *(f"{TABLES}/regret.{suffix}" for suffix in TABLE_SUFFIXES))
TITLE = "nsbench report"
_FIGURES_PER_ENV = 3


def write_report(
    folders: Sequence[Path],
    out: Path | Ownership,
    title: str = TITLE,
    sections: Sequence[Section] = (),
    display_names: DisplayNames | None = None,
    options: FigureOptions = DEFAULT_OPTIONS,
    files: Mapping[str, bytes] = {},
) -> Path:
    """Writes a command's report: `sections` and then the results in any `folders`.

    The sections are saved for `nsbench report`. `files` lie beside the page, and are named in `BESIDE_PAGE`.
    """
    out = out if isinstance(out, Ownership) else Ownership(out)
    if sections:
        paths = [Path(os.path.relpath(folder.resolve(), out.folder.resolve())) for folder in folders]
        own = saved_sections.OwnReport(title, sections, [path.as_posix() for path in paths])
        content = saved_sections.dumps(own)
        # Drawn from what is saved, the report is the one that a rebuild gives.
        sections = saved_sections.loads(content).sections
        files = {**files, SECTIONS: content}
    return render_report(folders, out, title, sections, display_names, options, files)


def render_report(
    folders: Sequence[Path],
    out: Ownership,
    title: str,
    sections: Sequence[Section],
    display_names: DisplayNames | None,
    options: FigureOptions,
    files: Mapping[str, bytes] = {},
) -> Path:
    """Writes report.html, tables/, figures/ and `files` into `out`."""
    merged = MergedResults(folders, display_names) if folders else None
    out.require([PAGE])
    for name in (TABLES, FIGURES):
        require_writable("out", out.folder / name)
    with RenderPool() as pool:
        report = ReportFiles(out, pool, options)
        report.contents |= files
        if merged:
            if not (out.folder / PAGE).exists():  # All will be drawn, so workers start while data are read.
                pool.start(_FIGURES_PER_ENV * len(merged.envs))
            standard = StandardSections(merged, options)
            if pairs := [frame for frame in standard.pairs.values() if len(frame)]:
                report.add_text(f"{TABLES}/pairs.csv", csv_of(pd.concat(pairs)))
            sections = [*sections, *standard.sections()]
        report.add_page(title, sections, kept=() if SECTIONS in files else files_beside_page(out))
    replace_report(out, report.contents, folders, report.fingerprints)
    return out.folder / PAGE
