"""Turns tables and figures into the content of their files, and makes the page that shows them."""

import base64
import io
import itertools
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from nsbench._common.files import file_stem
from nsbench._common.version import VERSION
from nsbench._report.content import Drawing, Item, Picture, ReportTable, Section
from nsbench._report.figures.export import DPI, FORMATS
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.render_pool import Studio
from nsbench._report.fingerprint import fingerprint
from nsbench._report.formats.latex import latex_table
from nsbench._report.formats.markdown import markdown_table
from nsbench._report.formats.maths import as_html, as_typed
from nsbench._report.formats.table_text import lay_out
from nsbench._store.file_names import FIGURES, PAGE, TABLES
from nsbench._store.ownership import Ownership
from nsbench._store.results import csv_of
from nsbench._store.seals import reusable_files

_PAGE_DPI = 104


class Writer:
    """Gathers a report's files for `out`, and writes none."""

    def __init__(self, out: Ownership, studio: Studio, look: FigureOptions) -> None:
        self.out, self._studio, self._look = out, studio, look
        self.written: dict[str, bytes] = {}
        self.fingerprints: dict[str, str] = {}  # Of the figures' files.
        self._drawings: dict[str, Drawing] = {}

    def write_page(self, title: str, sections: Iterable[Section], kept: Iterable[str] = ()) -> None:
        """The page lists the files gathered so far, its own, and those `kept`."""
        parts = [{"title": s.title, "blocks": [self._block(item) for item in s.items]} for s in sections]
        self.out.recognise(self.written)
        self.out.require([*self.written, *self.fingerprints])
        self._draw()
        images = {path: _image(self.written[f"{path}.png"]) for path in self._drawings}
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
        environment.filters |= {"rich": as_html, "typed": as_typed}
        template = environment.from_string(
            files("nsbench._report.formats").joinpath("page.html").read_text("utf-8")
        )
        listed = sorted({*self.written, *kept})
        page = template.render(title=title, sections=parts, images=images, files=listed, version=VERSION)
        self.write_file(PAGE, page)

    def write_file(self, name: str, content: str | bytes) -> None:
        self.written[name] = content.encode() if isinstance(content, str) else content

    def _block(self, item: Item) -> dict[str, Any]:
        if isinstance(item, ReportTable):
            return {"kind": "table", "caption": item.caption, **self._table(item)}
        if isinstance(item, Picture):
            return {"kind": "picture", "caption": item.caption, **self._picture(item)}
        return {"kind": "text", "text": item}

    def _table(self, table: ReportTable) -> dict[str, Any]:
        path = self._free_path(TABLES, table.name, "csv")
        self.write_file(f"{path}.csv", csv_of(table.frame if table.data is None else table.data))
        self.write_file(f"{path}.md", markdown_table(table))
        self.write_file(f"{path}.tex", latex_table(table, Path(path).name))
        return {"path": path, "layout": lay_out(table), "folded": table.folded, "apart": table.apart}

    def _picture(self, picture: Picture) -> dict[str, Any]:
        path = self._free_path(FIGURES, picture.name, "png")
        self._drawings[path] = picture.drawing
        self.fingerprints |= dict.fromkeys(
            (f"{path}.{suffix}" for suffix in FORMATS), fingerprint([picture.drawing, self._look])
        )
        return {"path": path}

    def _draw(self) -> None:
        self.written |= reusable_files(self.out.record, self.fingerprints)
        stale = [path for path in self._drawings if any(f"{path}.{s}" not in self.written for s in FORMATS)]
        rendered = self._studio.render_all([self._drawings[path] for path in stale], self._look)
        for path, drawn in zip(stale, rendered, strict=True):
            self.written |= {f"{path}.{suffix}": content for suffix, content in drawn.items()}

    def _free_path(self, folder: str, name: str, suffix: str) -> str:
        paths = (f"{folder}/{file_stem(name)}{f'_{n}' if n > 1 else ''}" for n in itertools.count(1))
        return next(path for path in paths if f"{path}.{suffix}" not in self.written | self.fingerprints)


def _image(png: bytes) -> dict[str, Any]:
    size = [round(pixels / DPI * _PAGE_DPI) for pixels in Image.open(io.BytesIO(png)).size]
    return {"png": base64.b64encode(png).decode(), "size": size}
