"""Writes a report."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from nsbench._common.files import require_writable
from nsbench._report.content import Section
from nsbench._report.look import DEFAULT_LOOK, Look
from nsbench._report.names import Names
from nsbench._report.sections import Analysis
from nsbench._report.studio import Studio
from nsbench._report.study import Study
from nsbench._report.writer import Writer
from nsbench._store.ownership import FIGURES, PAGE, TABLES, Ownership
from nsbench._store.results import csv_of

# Which files a report has depends on its results. These can be checked before there are any.
USUAL_FILES = (PAGE, *(f"{TABLES}/regret.{suffix}" for suffix in ("md", "csv", "tex")))
_FIGURES_PER_ENV = 3


def write_report(
    folders: Sequence[Path],
    out: Path | Ownership,
    title: str = "nsbench report",
    sections: Sequence[Section] = (),
    names: Names | None = None,
    look: Look = DEFAULT_LOOK,
) -> Path:
    """Writes report.html, tables/ and figures/ into `out`: first `sections`, then the folders' results."""
    study = Study(folders, names) if folders else None
    out = out if isinstance(out, Ownership) else Ownership(out)
    out.require([PAGE])
    for name in (TABLES, FIGURES):
        require_writable("out", out.folder / name)
    with Studio() as studio:
        writer = Writer(out, studio, look)
        own: Iterable[Section] = ()
        if study:
            if not (out.folder / PAGE).exists():  # All will be drawn, so workers start while data are read.
                studio.expect(_FIGURES_PER_ENV * len(study.envs))
            analysis = Analysis(study, look)
            if pairs := [frame for frame in analysis.pairs.values() if len(frame)]:
                writer.write_file(f"{TABLES}/pairs.csv", csv_of(pd.concat(pairs)))
            own = analysis.sections()
        writer.write_page(title, itertools.chain(sections, own))
    out.replace_report(writer.written, folders, writer.fingerprints)
    return out.folder / PAGE
