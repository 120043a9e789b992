"""Fixtures that spare a test the drawing of figures, which takes most of a report's time."""

import io

import pytest


@pytest.fixture
def figures(monkeypatch):
    """Collects a report's figures by name instead of saving them."""
    from nsbench._report.content import Picture
    from nsbench._report.figures.theme import themed
    from nsbench._report.formats.page import text_block
    from nsbench._report.report_files import ReportFiles

    found, add_item = {}, ReportFiles._add_item

    def keep(self, item):
        if not isinstance(item, Picture):
            return add_item(self, item)
        with themed(self._options):
            found[item.name] = item.drawing()
        return text_block(item.caption)

    monkeypatch.setattr(ReportFiles, "_add_item", keep)
    return found


@pytest.fixture
def blank_figures(monkeypatch):
    """Saves one pixel in place of each figure."""
    from matplotlib.image import imsave

    from nsbench._report.figures.render_pool import RenderPool

    png = io.BytesIO()
    imsave(png, [[0]], format="png")
    blank = {"png": png.getvalue(), "pdf": b"drawn"}
    monkeypatch.setattr(RenderPool, "start", lambda self, figures: None)
    monkeypatch.setattr(RenderPool, "render_all", lambda self, drawings, options: [blank] * len(drawings))
