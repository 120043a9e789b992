"""Writes nsbench/_report/figures/font: the Latin, Greek and common signs of Matplotlib's DejaVu Sans.

Usage: .venv/bin/python scripts/figure_font.py
"""

import shutil
from pathlib import Path

import matplotlib
from fontTools import subset

from nsbench._report.figures.theme import FONT_FILE, FONTS

SOURCE = Path(matplotlib.get_data_path(), "fonts", "ttf")
LETTERS = [*range(0x20, 0x180), *range(0x391, 0x3CA), *range(0x2000, 0x2027), *map(ord, "€→−√∞≈≠≤≥")]
FAMILY, FULL_NAME, POSTSCRIPT_NAME, TYPOGRAPHIC_FAMILY = 1, 4, 6, 16  # Rows of a font's table of names.

options = subset.Options(layout_features=[], legacy_kern=True, hinting=False, name_IDs=["*"])
options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]
font = subset.load_font(str(SOURCE / "DejaVuSans.ttf"), options)
subsetter = subset.Subsetter(options)
subsetter.populate(unicodes=LETTERS)
subsetter.subset(font)
for name in font["name"].names:
    if name.nameID in (FAMILY, FULL_NAME, POSTSCRIPT_NAME, TYPOGRAPHIC_FAMILY):
        name.string = FONTS[0].replace(" ", "") if name.nameID == POSTSCRIPT_NAME else FONTS[0]
font.save(FONT_FILE)
shutil.copy(SOURCE / "LICENSE_DEJAVU", FONT_FILE.with_name("LICENSE"))
