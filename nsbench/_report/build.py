"""Writes a report: from folders of results, from a command's own sections, or from both."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from nsbench._common.files import require_writable
from nsbench._common.labels import is_tuned
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Section
from nsbench._report.display_names import DisplayNames
from nsbench._report.figures.options import DEFAULT_OPTIONS, FigureOptions
from nsbench._report.figures.render_pool import RenderPool
from nsbench._report.formats import saved_sections
from nsbench._report.formats.saved_sections import OwnReport
from nsbench._report.report_files import ReportFiles
from nsbench._report.sections.own import for_kept_policies
from nsbench._report.sections.standard import StandardSections
from nsbench._report.selection import EVERY_POLICY, Selection
from nsbench._store.file_names import FIGURES, PAGE, SECTIONS, TABLE_SUFFIXES, TABLES
from nsbench._store.ownership import Ownership
from nsbench._store.reports import files_beside_page, replace_report
from nsbench._store.results import csv_of

# Which files a report has depends on its results. These can be checked before there are any.
USUAL_FILES = (PAGE, *(f"{TABLES}/regret.{suffix}" for suffix in TABLE_SUFFIXES))
TITLE = "nsbench report"
_FIGURES_PER_ENV = 3


@dataclass(frozen=True)
class ReportOptions:
    """What the user asks of a report."""

    names: DisplayNames = field(default_factory=DisplayNames)
    figures: FigureOptions = DEFAULT_OPTIONS
    selection: Selection = EVERY_POLICY


def write_report(
    folders: Sequence[Path],
    out: Path | Ownership,
    title: str = TITLE,
    sections: Sequence[Section] = (),
    options: ReportOptions | None = None,
    files: Mapping[str, bytes] = {},
    leading: Sequence[str] = (),
) -> Path:
    """Writes a command's report: `sections` and then the results in any `folders`.

    The sections are saved for `nsbench report`. `files` lie beside the page, and are named in `BESIDE_PAGE`.
    The results of the `leading` policies come before the sections.
    """
    out = out if isinstance(out, Ownership) else Ownership(out)
    paths = [Path(os.path.relpath(folder.resolve(), out.folder.resolve())) for folder in folders]
    own = OwnReport(title, sections, [path.as_posix() for path in paths], leading)
    if sections:
        content = saved_sections.dumps(own)
        # Drawn from what is saved, the report is the one that a rebuild gives.
        own, files = saved_sections.loads(content), {**files, SECTIONS: content}
    return render_report(folders, out, own, options or ReportOptions(), files)


def render_report(
    folders: Sequence[Path],
    out: Ownership,
    own: OwnReport,
    options: ReportOptions,
    files: Mapping[str, bytes] = {},
) -> Path:
    """Writes report.html, tables/, figures/ and `files` into `out`."""
    merged = MergedResults(folders, options.names, options.selection) if folders else None
    out.require([PAGE])
    for name in (TABLES, FIGURES):
        require_writable("out", out.folder / name)
    sections = own.sections
    with RenderPool() as pool:
        report = ReportFiles(out, pool, options.figures)
        report.contents |= files
        if merged:
            if not (out.folder / PAGE).exists():  # All will be drawn, so workers start while data are read.
                pool.start(_FIGURES_PER_ENV * len(merged.envs))
            standard = StandardSections(merged, options.figures)
            if pairs := [frame for frame in standard.pairs.values() if len(frame)]:
                report.add_text(f"{TABLES}/pairs.csv", csv_of(pd.concat(pairs)))
            sections = sections_in_order(standard, own)
        report.add_page(own.title, sections, kept=() if SECTIONS in files else files_beside_page(out))
    replace_report(out, report.contents, folders, report.fingerprints)
    return out.folder / PAGE


def sections_in_order(standard: StandardSections, own: OwnReport) -> list[Section]:
    merged, rest = standard.merged, list(standard.sections())
    sections = [for_kept_policies(section, merged) for section in own.sections]
    leading = set(own.leading).intersection(merged.policies)
    if not any(map(is_tuned, leading)):
        return [*sections, *rest]
    if leading >= set(merged.policies) - {merged.reference}:
        return [rest[0], *sections, *rest[1:]]
    return [standard.tuned_section([*leading, *merged.oracles]), *sections, *rest]
