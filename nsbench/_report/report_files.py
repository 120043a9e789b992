"""Turns sections into the content of a report's files, and draws only the figures that have changed."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from nsbench._common.files import file_stem
from nsbench._report.content import Drawing, Item, Picture, ReportTable, Section
from nsbench._report.figures.export import DPI, FORMATS
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.render_pool import RenderPool
from nsbench._report.fingerprint import fingerprint
from nsbench._report.formats import page
from nsbench._report.formats.latex import latex_table
from nsbench._report.formats.markdown import markdown_table
from nsbench._store.file_names import FIGURES, PAGE, TABLES
from nsbench._store.ownership import Ownership
from nsbench._store.results import csv_of
from nsbench._store.seals import reusable_files


class ReportFiles:
    """Gathers a report's files for `out`, and writes none."""

    def __init__(self, out: Ownership, pool: RenderPool, options: FigureOptions) -> None:
        self.contents: dict[str, bytes] = {}
        self.fingerprints: dict[str, str] = {}  # Of the figures' files.
        self._out = out
        self._pool = pool
        self._options = options
        self._drawings: dict[str, Drawing] = {}  # By path, less the suffix.

    def add_text(self, name: str, text: str) -> None:
        self.contents[name] = text.encode()

    def add_page(self, title: str, sections: Iterable[Section], kept: Iterable[str] = ()) -> None:
        """Adds the tables, the figures and the page, which lists all the files gathered and those `kept`."""
        outline = [(section.title, [self._add_item(item) for item in section.items]) for section in sections]
        # A file of the user's should stop the report before the slow part.
        self._out.recognise(self.contents)
        self._out.require([*self.contents, *self.fingerprints])
        self._draw()
        images = {path: page.image(self.contents[f"{path}.png"], DPI) for path in self._drawings}
        self.add_text(PAGE, page.html_page(title, outline, images, sorted({*self.contents, *kept})))

    def _add_item(self, item: Item) -> page.Block:
        if isinstance(item, ReportTable):
            return page.table_block(item, self._add_table(item))
        if isinstance(item, Picture):
            return page.picture_block(item, self._add_picture(item))
        return page.text_block(item)

    def _add_table(self, table: ReportTable) -> str:
        path = self._free_path(TABLES, table.name, "csv")
        self.add_text(f"{path}.csv", csv_of(table.frame if table.data is None else table.data))
        self.add_text(f"{path}.md", markdown_table(table))
        self.add_text(f"{path}.tex", latex_table(table, Path(path).name, self._options.width))
        return path

    def _add_picture(self, picture: Picture) -> str:
        path = self._free_path(FIGURES, picture.name, "png")
        self._drawings[path] = picture.drawing
        self.fingerprints |= dict.fromkeys(_figure_files(path), fingerprint([picture.drawing, self._options]))
        return path

    def _draw(self) -> None:
        self.contents |= reusable_files(self._out.record, self.fingerprints)
        stale = [path for path in self._drawings if not self.contents.keys() >= set(_figure_files(path))]
        rendered = self._pool.render_all([self._drawings[path] for path in stale], self._options)
        for path, files in zip(stale, rendered, strict=True):
            self.contents |= {f"{path}.{suffix}": content for suffix, content in files.items()}

    def _free_path(self, folder: str, name: str, suffix: str) -> str:
        """A path less its suffix, with a number if an earlier item took the name."""
        first = f"{folder}/{file_stem(name)}"
        paths = itertools.chain([first], (f"{first}_{n}" for n in itertools.count(2)))
        taken = {*self.contents, *self.fingerprints}
        return next(path for path in paths if f"{path}.{suffix}" not in taken)


def _figure_files(path: str) -> list[str]:
    return [f"{path}.{suffix}" for suffix in FORMATS]
