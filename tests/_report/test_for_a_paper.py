"""DisplayNames, maths, sizes and oracles."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pypdfium2
import pytest
from made_up import folder, rows, texts, words
from matplotlib.text import Text

import nsbench
from nsbench._report.build import write_report
from nsbench._report.display_names import DisplayNames
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.text_fit import set_formulas
from nsbench._report.figures.theme import policy_styles, themed

TWO = {("e", "x[w=5]"): [1, 2], ("e", "x[w=50]"): [3, 5], ("e", "$y$"): [6, 9]}


def test_names_reach_every_format_and_only_they_can_be_maths(cli):
    folder("a", TWO)
    names = r"""--name x 'X & $\alpha<|b|$' --name w '$\tau$' --name e '<i>\$5'"""
    assert cli(f"report a --out r --math --width 3.3 --font-size 8 {names}")[0] == 0
    assert [row[0] for row in rows("regret")[1:]] == [r"X \& $\alpha<\vert{}b\vert{}$ ($\tau$=50)", r"\$y\$"]
    latex = Path("r/tables/regret.tex").read_text()
    assert all(
        text in latex
        for text in (r"X \& $\alpha<|b|$ {(}$\tau$=5)", r"\$y\$", r"\textless{}i\textgreater{}\$5")
    )
    assert list(pd.read_csv("r/tables/regret.csv")["policy"]) == [policy for _, policy in TWO]
    page = Path("r/report.html").read_text("utf-8")
    assert ('alt="\\alpha&lt;|b|"' in page, "<i>" in page) == (True, False)
    assert not any(
        "\ufdd0" in path.read_text("utf-8") for path in [Path("r/report.html"), *Path("r/tables").iterdir()]
    )
    for path in Path("r/figures").glob("*.pdf"):
        assert pypdfium2.PdfDocument(path)[0].get_width() == pytest.approx(3.3 * 72)
    drawn = pypdfium2.PdfDocument("r/figures/regret_e.pdf")[0].get_textpage().get_text_range()
    assert ("$y$" in drawn, "<i>$5" in drawn, "α" in drawn, "alpha" in drawn) == (True, True, True, False)
    if shutil.which("pdflatex"):
        tables = "".join(path.read_text("ascii") for path in Path("r/tables").glob("*.tex"))
        Path("a.tex").write_text(
            rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{tables}\end{{document}}"
        )
        assert (
            subprocess.run(["pdflatex", "-interaction=nonstopmode", "a.tex"], capture_output=True).returncode
            == 0
        )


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


@pytest.mark.parametrize(
    "options",
    [FigureOptions(3.3, 8), FigureOptions(3.3, 11, "xy"), FigureOptions(6.5, 9), FigureOptions()],
    ids=str,
)
def test_all_text_lies_inside_the_figure_at_the_size_asked_for(options, figures):
    policies = [*(f"policy_with_a_long_name[window={10**i},aggregate=mean]" for i in range(3)), "x", "oracle"]
    envs = {f"some_environment[horizon={t}]": {"horizon": t} for t in (10, 100_000)}
    regrets = {(e, p): [10**i, 2.0 * 10**i] for e in envs for i, p in enumerate(policies)}
    source = folder("a", regrets, envs=envs, cell={"oracle": {"oracle": True}})
    write_report([source], Path("r"), names=DisplayNames([("x", r"$\sqrt{x}$")], maths=True), options=options)
    for name, figure in figures.items():
        if "100000" in name or "horizon=" not in name:
            with themed(options):
                set_formulas(figure)
                box = figure.get_tightbbox()
            assert figure.get_figwidth() == pytest.approx(options.width or figure.get_figwidth())
            assert min(box.x0, box.y0, *(figure.get_size_inches() - box.max)) >= 0, name
            sizes = {text.get_size() / options.font_size for text in figure.findobj(Text) if text.get_text()}
            assert 0.88 < min(sizes) <= max(sizes) < 1.12


def test_lines_differ_without_colour():
    assert (
        len({(style["linestyle"], style["marker"]) for style in policy_styles(map(str, range(42))).values()})
        == 42
    )


@pytest.mark.parametrize("mark", [{"told": "a secret", "parts": {"memory": "restarted_by_oracle"}}, {"told": "a secret", "oracle": True}])
def test_oracles_have_no_rank_bold_or_test(mark, figures):
    regrets = {(e, p): [r, r + 1] for e in "ef" for p, r in {"o": 1, "x": 3, "y": 5}.items()} | {
        ("g", "o"): [1, 2]
    }
    page = words(write_report([folder("a", regrets, cell={"o": mark})], Path("r")))
    assert [[row[0], row[1], row[-1]] for row in rows("regret")] == [
        ["x", "**3.5 ± 0.7**", "1.00"],
        ["y", "<ins>5.5 ± 0.7</ins>", "2.00"],
        ["o \\*", "1.5 ± 0.7", ""],
    ]
    assert "\\midrule\no" in Path("r/tables/regret.tex").read_text()
    assert [row[:2] for row in rows("gaps_e")] == [["1", "x"], ["2", "y"], ["–", "o \\*"]]
    assert set(pd.read_csv("r/tables/pairs.csv")["against"]) == {"x"}
    assert "x has the least mean regret" in page
    assert ["o *" in texts(figures[name]) for name in ("regret_e", "regret_g", "profile")] == [
        True,
        True,
        False,
    ]
    assert list(pd.read_csv("a/summary.csv")["rank"][:3]) == [1, 2, 3]


def test_oracles_alone_make_a_report(figures):
    regrets = {(e, p): [1, 2] for e in "ef" for p in "op"}
    write_report([folder("a", regrets, cell={p: {"oracle": True} for p in "op"})], Path("r"))
    assert [row[0] for row in rows("regret")] == ["o", "p"]


class Shuffled:
    def reset(self, rng):
        self.order = rng.permutation([0.2, 0.8])

    def means(self, t):
        return self.order


class Rewound(Shuffled):
    def reset(self, rng):
        self.order = [0.2, 0.8]


def test_arms_are_drawn_only_where_seeds_share_a_problem(cli, figures):
    envs = ["switching", {"switching": {"instance": 1, "label": "fixed"}}, Shuffled, Rewound]
    nsbench.run(envs, "uniform", params={"env.horizon": 10}, runs=1, compiled=False, n_jobs=1, out="a")
    older = folder("b", {("old", "x"): [1]}, env={"instance": None})
    assert cli(f"report a {older} --out r")[0] == 0
    assert {name for name in figures if name.startswith("arms")} == {"arms_fixed", "arms_Rewound"}


@pytest.mark.parametrize(
    "name", ["format_1", "release_0_1/every_policy", "release_0_1/tuned/tuning", "release_0_1/uep"]
)
def test_folders_of_earlier_releases_report(name, figures):
    write_report([Path(__file__).parents[1] / "data" / name], Path("r"))
    assert len(rows("regret")) > 1
    assert not Path("r/tables/timing.csv").exists()
