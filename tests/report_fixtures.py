"""Fixtures that spare a test the drawing of figures, which takes most of a report's time."""

import io

import pytest


@pytest.fixture
def figures(monkeypatch):
    """Collects a report's figures by name instead of saving them, which takes most of its time."""
    from nsbench._report.figures import style
    from nsbench._report.formats import page

    found = {}

    def keep(self, picture):
        with style.house_style(self._look):
            found[picture.name] = picture.drawing()
        return {"kind": "text", "text": picture.caption}

    monkeypatch.setattr(page.Writer, "_picture", keep)
    return found


@pytest.fixture
def blank_figures(monkeypatch):
    from PIL import Image

    from nsbench._report.figures.render_pool import Studio

    png = io.BytesIO()
    Image.new("1", (1, 1)).save(png, "png")
    blank = {"png": png.getvalue(), "pdf": b"drawn"}
    monkeypatch.setattr(Studio, "render_all", lambda self, drawings, look: [blank] * len(drawings))
