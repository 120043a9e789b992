"""Turns tables and figures into the content of their files, and makes the page that shows them."""

import base64
import io
import itertools
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from nsbench._files import file_stem
from nsbench._report.cells import lay_out
from nsbench._report.content import Item, Picture, Section, Table
from nsbench._report.latex import latex_table
from nsbench._report.markdown import markdown_table
from nsbench._report.style import house_style, plain_log_ticks
from nsbench._store.ownership import FIGURES, PAGE, TABLES
from nsbench._store.results import csv_of
from nsbench._version import VERSION

_DPI = 150


class Writer:
    def __init__(self) -> None:
        self.written: dict[str, bytes] = {}

    def write_page(self, title: str, sections: Iterable[Section]) -> None:
        """Takes the sections one at a time, so that only one section's figures need be in memory."""
        parts = [{"title": s.title, "blocks": [self._block(item) for item in s.items]} for s in sections]
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
        template = environment.from_string(files("nsbench._report").joinpath("page.html").read_text("utf-8"))
        page = template.render(title=title, sections=parts, files=sorted(self.written), version=VERSION)
        self.write_file(PAGE, page)

    def write_file(self, name: str, content: str | bytes) -> None:
        self.written[name] = content.encode() if isinstance(content, str) else content

    def _block(self, item: Item) -> dict[str, Any]:
        if isinstance(item, Table):
            return {"kind": "table", "caption": item.caption, **self._table(item)}
        if isinstance(item, Picture):
            return {"kind": "picture", "caption": item.caption, **self._picture(item)}
        return {"kind": "text", "text": item}

    def _table(self, table: Table) -> dict[str, Any]:
        path = self._free_path(TABLES, table.name, "csv")
        self.write_file(f"{path}.csv", csv_of(table.frame if table.data is None else table.data))
        self.write_file(f"{path}.md", markdown_table(table))
        self.write_file(f"{path}.tex", latex_table(table, Path(path).name))
        return {"path": path, "layout": lay_out(table), "folded": table.folded}

    def _picture(self, picture: Picture) -> dict[str, Any]:
        path = self._free_path(FIGURES, picture.name, "png")
        png, pdf = io.BytesIO(), io.BytesIO()
        with house_style():  # Tick labels are made only now.
            plain_log_ticks(picture.figure)
            picture.figure.savefig(png, format="png", dpi=_DPI)
            picture.figure.savefig(pdf, format="pdf", dpi=2 * _DPI, metadata={"CreationDate": None})
        self.write_file(f"{path}.png", png.getvalue())
        self.write_file(f"{path}.pdf", pdf.getvalue())
        width, height = (round(inches * 104) for inches in picture.figure.get_size_inches())
        return {"path": path, "png": base64.b64encode(png.getvalue()).decode(), "size": (width, height)}

    def _free_path(self, folder: str, name: str, suffix: str) -> str:
        paths = (f"{folder}/{file_stem(name)}{f'_{n}' if n > 1 else ''}" for n in itertools.count(1))
        return next(path for path in paths if f"{path}.{suffix}" not in self.written)
