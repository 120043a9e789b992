"""Which figures a repeated report draws again."""

import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from nsbench._common.errors import UsageError
from nsbench._report import content, fingerprint
from nsbench._report.build import write_report
from nsbench._report.content import Picture, Section
from nsbench._report.figures import export
from nsbench._report.figures.layout import blank_figure
from nsbench._store.ownership import Ownership

drawn = []


@content.drawing("test.label")
def draw(label, frame):
    drawn.append(label)
    return blank_figure(frame["x"].sum(), 1)  # With text, most of the time would go to embedding a font.


def redrawn(label="a", x=1.0, title="Title", overwrite=False):
    drawn.clear()
    pictures = [
        Picture("first", "", partial(draw, label, pd.DataFrame({"x": [x]}))),
        Picture("second", "", partial(draw, "b", pd.DataFrame({"x": [2.0]}))),
    ]
    write_report([], Ownership(Path("r"), overwrite), title, [Section("s", pictures)])
    return drawn


def test_only_a_figure_whose_data_or_label_changed_is_redrawn():
    assert redrawn() == ["a", "b"]
    page = Path("r/report.html").read_bytes()
    assert redrawn() == []
    assert Path("r/report.html").read_bytes() == page
    assert redrawn(title="Another") == []
    assert redrawn(x=1 + 1e-15) == ["a"]
    assert redrawn(label="c", x=1 + 1e-15) == ["c"]


@pytest.mark.parametrize("change", ["code", "matplotlib"])
def test_other_software_redraws_everything(change, monkeypatch):
    package = shutil.copytree(Path(export.__file__).parent, Path("package/_report"))
    monkeypatch.setattr(fingerprint, "__file__", "package/_report/fingerprint.py")
    monkeypatch.setattr(fingerprint, "_software", fingerprint._software.__wrapped__)
    redrawn()
    assert redrawn() == []
    if change == "code":
        (package / "theme.py").write_text("WIDTH = 8")
    else:
        real = fingerprint.version
        monkeypatch.setattr(fingerprint, "version", lambda name: "0" if name == change else real(name))
    assert redrawn() == ["a", "b"]


@pytest.mark.parametrize("suffix", ["png", "pdf"])
def test_a_lost_or_damaged_figure_is_never_reused(suffix):
    redrawn()
    path = Path(f"r/figures/first.{suffix}")
    whole = path.read_bytes()
    path.unlink()
    assert (redrawn(), path.read_bytes()) == (["a"], whole)
    path.write_bytes(whole[:-20])
    with pytest.raises(UsageError, match="was edited"):
        redrawn()
    assert drawn == []  # Refused before any drawing.
    assert (redrawn(overwrite=True), path.read_bytes()) == (["a"], whole)
