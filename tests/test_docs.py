"""The guides run as written, and the references are complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nsbench._config.catalog import Catalog

ROOT = Path(__file__).parent.parent
# A fenced block, with the file name that the line before it gives, if it gives one.
BLOCK = re.compile(r"(?:`([\w./-]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "guide", ["own-policy", "own-log", "own-environment", "ci", "running", "service", "paper", "evaluate"]
)
def test_guide_runs_as_written(guide):
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for name, language, text in BLOCK.findall((ROOT / "docs" / "how-to" / f"{guide}.md").read_text()):
        if language == "sh":
            done = subprocess.run(["bash", "-ec", text], env=env, capture_output=True, text=True, timeout=300)
            assert done.returncode == 0, f"{text}\n{done.stderr}"
            printed += done.stdout
        elif name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
    assert {"service": "mostly spring", "evaluate": "Verdict: ship photo"}.get(guide, "avg rank") in printed


@pytest.mark.parametrize(("group", "page"), [("policy", "policies.md"), ("env", "environments.md")])
def test_reference_names_everything(group, page):
    text = (ROOT / "docs" / "reference" / page).read_text()
    assert [name for name in Catalog().files[group] if f"`{name}`" not in text and name != "custom"] == []


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
