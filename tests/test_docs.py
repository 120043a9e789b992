"""The guides run as written, the references are complete, and the links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nsbench._config.catalog import Catalog

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
PAGES = sorted(DOCS.rglob("*.md"))
# A fenced block, with the file name that the line before it gives, if it gives one.
BLOCK = re.compile(r"(?:`([\w./-]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
# Each guide with commands to run, and some of what they print.
GUIDES = {
    "start/first-run": "sw_ucb_tuned",
    "how-to/ci": "avg rank",
    "how-to/contexts": "Verdict: choose by device, and ship short for 'phone'; long for 'desktop'.",
    "how-to/evaluate": "Verdict: ship photo",
    "how-to/hydra": "avg rank",
    "how-to/own-environment": "avg rank",
    "how-to/own-log": "avg rank",
    "how-to/own-policy": "avg rank",
    "how-to/rested": "best_fixed_arm *",
    "how-to/running": "short_window",
}


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """The file and the anchor of each link within the project."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path if path else page).resolve(), anchor


def anchors(page):
    """Those that GitHub makes of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def follow(guide):
    """Returns what its commands print."""
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for name, language, text in BLOCK.findall((DOCS / f"{guide}.md").read_text()):
        if language == "sh":
            done = subprocess.run(["bash", "-ec", text], env=env, capture_output=True, text=True, timeout=300)
            assert done.returncode == 0, f"{text}\n{done.stderr}"
            printed += done.stdout
        elif name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
    return printed


@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES)
def test_guide_runs_as_written(guide):
    assert GUIDES[guide] in follow(guide)


@pytest.mark.slow
def test_the_service_goes_round_the_loop_and_its_interval_covers_the_true_gain():
    printed, guide = follow("how-to/service"), (DOCS / "how-to/service.md").read_text()
    assert re.search(r"import nsbench\n.*?reward\)\n", printed, re.DOTALL)[0] in guide
    truth = re.search(r"The true gain is (.*)%", printed)[1]
    line, low, high = re.search(r"(The bandit that ran.*?\((.*)% to (.*)%\).*)", printed).groups()
    assert 0 < float(low) < float(truth) < float(high)
    assert line in guide.replace("\n", " ")


@pytest.mark.slow
def test_the_paper_has_a_figure_and_a_table_of_just_the_tuned_policies():
    follow("how-to/paper")
    names = {"Fading", "SW-UCB", "D-UCB", "GLR-klUCB", "M-UCB"}
    table = Path("paper/tables/regret.tex").read_text()
    assert set(re.findall(r"^([\w-]+) & .*\\pm", table, re.MULTILINE)) == names
    assert "Each panel has its own scale" not in Path("paper/report.html").read_text("utf-8")
    for path in re.findall(r"{(paper/.*?)}", Path("main.tex").read_text()):
        assert Path(f"{path}.pdf").exists() or Path(f"{path}.tex").exists()
    if shutil.which("pdflatex"):
        done = subprocess.run(
            ["pdflatex", "-interaction=nonstopmode", "main.tex"], capture_output=True, text=True
        )
        assert (done.returncode, "Overfull" in done.stdout) == (0, False), done.stdout


@pytest.mark.parametrize(("group", "page"), [("policy", "policies.md"), ("env", "environments.md")])
def test_reference_names_everything(group, page):
    text = (DOCS / "reference" / page).read_text()
    assert [name for name in Catalog().files[group] if f"`{name}`" not in text and name != "custom"] == []


def test_every_ratio_in_the_readme_and_the_leaderboards_summaries_is_in_their_tables():
    pages = [(DOCS / "evidence" / name).read_text() for name in ("leaderboard.md", "real-drift.md")]
    tables = "\n".join(line for page in pages for line in page.splitlines() if line.startswith("|"))
    claims = (ROOT / "README.md").read_text() + "".join(page.partition("\n## ")[0] for page in pages)
    ratios = re.findall(r"\d\.\d\d \[\d\.\d\d, \d\.\d\d\]", claims)
    assert ratios
    assert [ratio for ratio in ratios if ratio not in tables] == []


def test_links_lead_somewhere():
    broken = [
        f"{page.relative_to(ROOT)} links to {target.name}#{anchor}".rstrip("#")
        for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken, "\n".join(broken)


def test_index_lists_every_page():
    index = DOCS / "README.md"
    assert set(PAGES) - {index} - {target for target, _ in links(index)} == set()
