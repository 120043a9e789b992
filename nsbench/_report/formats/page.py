"""A report as one HTML page, which holds its pictures and so needs no other file and no network."""

import base64
import functools
import io
import struct
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import jinja2
import matplotlib.style
from markupsafe import Markup, escape
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser, math_to_image

from nsbench._common.version import VERSION
from nsbench._report.content import Picture, ReportTable
from nsbench._report.formats.table_text import lay_out
from nsbench._report.maths import as_typed, rewritten

Block = dict[str, Any]  # What page.html needs to show one thing.
_PAGE_DPI = 104
_FORMULA_POINTS = 20
_PNG_WIDTH_AND_HEIGHT = slice(16, 24)


def html_page(
    title: str, outline: Sequence[tuple[str, list[Block]]], images: Mapping[str, Block], files: Sequence[str]
) -> str:
    """`outline` has each section's heading and blocks, and `images` has each picture by its path."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"rich": _as_html, "typed": as_typed}
    source = resources.files("nsbench._report.formats").joinpath("page.html").read_text("utf-8")
    sections = [{"title": heading, "blocks": blocks} for heading, blocks in outline]
    template = environment.from_string(source)
    return template.render(title=title, sections=sections, images=images, files=files, version=VERSION)


def text_block(text: str) -> Block:
    return {"kind": "text", "text": text}


def table_block(table: ReportTable, path: str) -> Block:
    return {
        "kind": "table",
        "caption": table.caption,
        "path": path,
        "layout": lay_out(table),
        "folded": table.folded,
        "apart": table.apart,
    }


def picture_block(picture: Picture, path: str) -> Block:
    return {"kind": "picture", "caption": picture.caption, "path": path}


def image(png: bytes, dpi: int) -> Block:
    size = [round(pixels / dpi * _PAGE_DPI) for pixels in struct.unpack(">II", png[_PNG_WIDTH_AND_HEIGHT])]
    return {"png": base64.b64encode(png).decode(), "size": size}


def _as_html(text: str) -> Markup:
    return Markup(rewritten(text, escape, _formula_image))


@functools.cache
def _formula_image(formula: str) -> str:
    font, png = FontProperties(size=_FORMULA_POINTS), io.BytesIO()
    with matplotlib.style.context(["default", {"savefig.transparent": True}]):
        height = MathTextParser("path").parse(f"${formula}$", 72, font).height
        depth = math_to_image(f"${formula}$", png, font, dpi=216, format="png", color="#1f2933")
    place = f"height:{height / _FORMULA_POINTS:.3f}em;vertical-align:{-depth / _FORMULA_POINTS:.3f}em"
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<img class="formula" alt="{escape(formula)}" style="{place}" src="{source}">'
