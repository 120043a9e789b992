"""Writes a report."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from nsbench._common.files import require_writable
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Section
from nsbench._report.display_names import DisplayNames
from nsbench._report.figures.options import DEFAULT_OPTIONS, FigureOptions
from nsbench._report.figures.render_pool import Studio
from nsbench._report.formats import saved_sections
from nsbench._report.formats.page import Writer
from nsbench._report.sections.standard import Analysis
from nsbench._store.file_names import FIGURES, PAGE, SECTIONS, TABLES
from nsbench._store.ownership import Ownership
from nsbench._store.reports import files_beside_page, replace_report
from nsbench._store.results import csv_of

# Which files a report has depends on its results. These can be checked before there are any.
USUAL_FILES = (PAGE, *(f"{TABLES}/regret.{suffix}" for suffix in ("md", "csv", "tex")))
TITLE = "nsbench report"
_FIGURES_PER_ENV = 3


def write_report(
    folders: Sequence[Path],
    out: Path | Ownership,
    title: str = TITLE,
    sections: Sequence[Section] = (),
    names: DisplayNames | None = None,
    look: FigureOptions = DEFAULT_OPTIONS,
    files: Mapping[str, bytes] = {},
) -> Path:
    """Writes a command's report: `sections` and then the results in any `folders`.

    The sections are saved for `nsbench report`. `files` lie beside the page, and are named in `BESIDE_PAGE`.
    """
    out = out if isinstance(out, Ownership) else Ownership(out)
    if sections:
        paths = [Path(os.path.relpath(folder.resolve(), out.folder.resolve())) for folder in folders]
        content = saved_sections.dumps(
            saved_sections.OwnReport(title, sections, [path.as_posix() for path in paths])
        )
        # Drawn from what is saved, the report is the one that a rebuild gives.
        sections, files = saved_sections.loads(content).sections, {**files, SECTIONS: content}
    return render_report(folders, out, title, sections, names, look, files)


def render_report(
    folders: Sequence[Path],
    out: Ownership,
    title: str,
    sections: Sequence[Section],
    names: DisplayNames | None,
    look: FigureOptions,
    files: Mapping[str, bytes] = {},
) -> Path:
    """Writes report.html, tables/, figures/ and `files` into `out`."""
    study = MergedResults(folders, names) if folders else None
    out.require([PAGE])
    for name in (TABLES, FIGURES):
        require_writable("out", out.folder / name)
    with Studio() as studio:
        writer = Writer(out, studio, look)
        writer.written |= files
        own: Iterable[Section] = ()
        if study:
            if not (out.folder / PAGE).exists():  # All will be drawn, so workers start while data are read.
                studio.expect(_FIGURES_PER_ENV * len(study.envs))
            analysis = Analysis(study, look)
            if pairs := [frame for frame in analysis.pairs.values() if len(frame)]:
                writer.write_file(f"{TABLES}/pairs.csv", csv_of(pd.concat(pairs)))
            own = analysis.sections()
        writer.write_page(
            title, itertools.chain(sections, own), () if SECTIONS in files else files_beside_page(out)
        )
    replace_report(out, writer.written, folders, writer.fingerprints)
    return out.folder / PAGE
