"""Writes a report."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from nsbench._errors import UsageError
from nsbench._files import require_writable
from nsbench._report.content import Section
from nsbench._report.sections import Analysis
from nsbench._report.study import Study
from nsbench._report.writer import FIGURES, PAGE, TABLES, Writer
from nsbench._store.results import csv_of


def write_report(
    folders: Sequence[Path], out: Path, title: str = "nsbench report", sections: Sequence[Section] = ()
) -> Path:
    """Writes report.html, tables/ and figures/ into `out`: first `sections`, then the folders' results."""
    study = Study(folders) if folders else None
    for folder in (out, out / TABLES, out / FIGURES):
        require_writable("--out", folder)
    if (out / PAGE).is_dir():
        raise UsageError(f"--out: {out / PAGE} is a folder, and must be a file. Name another folder.")
    writer = Writer(out)
    own: Iterable[Section] = ()
    if study:
        analysis = Analysis(study)
        if pairs := [frame for frame in analysis.pairs.values() if len(frame)]:
            writer.write_file(f"{TABLES}/pairs.csv", csv_of(pd.concat(pairs)))
        own = analysis.sections()
    return writer.write_page(title, itertools.chain(sections, own))
