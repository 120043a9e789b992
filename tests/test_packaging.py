"""The tests run on an editable install, which would hide a file that the wheel lacks."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]


def folder_of(package):
    return ROOT / SETTINGS["package-dir"].get(package, package.replace(".", "/"))


def test_the_wheel_takes_every_file_of_the_source():
    packed = {
        file
        for package in SETTINGS["packages"]
        for pattern in ("*.py", *SETTINGS["package-data"].get(package, []))
        for file in folder_of(package).glob(pattern)
    }
    source = {
        file
        for folder in ("nsbench", "conf")
        for file in (ROOT / folder).rglob("[!.]*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert source - packed == set()
