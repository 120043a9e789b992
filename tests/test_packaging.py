"""The other tests run on an editable install, which would hide a file that the wheel lacks."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.slow
def test_the_wheel_has_every_file_of_the_source_and_no_other():
    for name in ("nsbench", "conf"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, name)
    source = {path.as_posix() for path in Path("nsbench").rglob("*") if path.is_file()}
    source |= {f"nsbench/{path.as_posix()}" for path in Path("conf").rglob("*") if path.is_file()}
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], check=True, capture_output=True)
    (wheel,) = Path("dist").glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == source
