"""`nsbench report --name`, with and without --math, and the other flags for a paper."""

from pathlib import Path

import pandas as pd
import pytest
from made_up import folder, rows, texts
from matplotlib.text import Text

from nsbench._report.figures.export import render
from nsbench._report.maths import OPEN

TWO = {("e", "x[w=5]"): [1, 2], ("e", "x[w=50]"): [3, 5], ("e", "$y$"): [6, 9]}


NAMES = r"""--math --name x 'X & $\alpha<|b|$' --name w '$\tau$' --name e '<i>\$5'"""


def test_names_reach_the_tables_and_the_page_and_only_they_can_be_maths(cli, blank_figures):
    folder("a", TWO)
    assert cli(f"report a --out r {NAMES}")[0] == 0
    assert [row[0] for row in rows("regret")[1:]] == [r"X \& $\alpha<\vert{}b\vert{}$ ($\tau$=50)", r"\$y\$"]
    latex = Path("r/tables/regret.tex").read_text()
    for text in (r"X \& $\alpha<|b|$ {(}$\tau$=5)", r"\$y\$", r"\textless{}i\textgreater{}\$5"):
        assert text in latex
    assert list(pd.read_csv("r/tables/regret.csv")["policy"]) == [policy for _, policy in TWO]
    page = Path("r/report.html").read_text("utf-8")
    assert 'alt="\\alpha&lt;|b|"' in page
    assert "<i>" not in page
    for path in [Path("r/report.html"), *Path("r/tables").iterdir()]:
        assert OPEN not in path.read_text("utf-8")


@pytest.mark.slow
def test_names_reach_the_figures_and_only_they_can_be_maths(cli, figures):
    folder("a", TWO)
    assert cli(f"report a --out r {NAMES}")[0] == 0
    render(lambda: figures["regret_e"])
    is_maths = {text.get_text(): text.get_parse_math() for text in figures["regret_e"].findobj(Text)}
    assert is_maths[r"X & $\alpha<|b|$ ($\tau$=5)"]
    assert not is_maths["$y$"]
    assert not is_maths["<i>$5"]


def test_without_the_request_a_name_is_text(cli, figures):
    folder("a", TWO)
    assert cli(r"report a --out r --name 'x[w=5]' '$\frac$'")[0] == 0
    assert [row[0] for row in rows("regret")[:2]] == [r"\$\\frac\$", "x[w=50]"]
    assert r"$\frac$" in texts(figures["regret_e"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--name xx X", "Did you mean 'x'"),
        ("--name x A --name x B", "give it once"),
        ("--name 'x[w=5]' A --name '$y$' A", "would both be 'A'"),
        ("--math --name x '$5'", "not closed"),
        (r"--math --name x '$\input{a}$'", "cannot set"),
        ("--width 84", "to 30 inches"),
        ("--width 3.3 --font-size 14", "from 4 to 30 inches at --font-size 14"),
        ("--font-size nan", "from 4 to 24"),
    ],
)
def test_a_bad_request_writes_nothing(cli, flags, message):
    folder("a", TWO)
    status, _, err = cli(f"report a --out r {flags}")
    assert (status, message in err, Path("r").exists()) == (2, True, False)
