"""--only, --drop and --reference, and what stays the same under them."""

from pathlib import Path

import pandas as pd
import pytest
from made_up import folder, rows, texts, words
from scipy import stats

import nsbench
from nsbench._config.catalog import Catalog
from nsbench._config.parse.overrides import TEMPLATES
from nsbench._report.figures.styles import policy_styles
from nsbench._report.figures.theme import themed
from nsbench._report.selection import Selection

LABELS = ["ucb", "ucb_tuned", "sw[w=5,a=1]", "sw[w=50,a=1]", "sw_tuned", "a,b", "m_tuned[x=1]"]
REGRETS = {"x": [1, 2, 3, 2], "y": [2.1, 3.3, 4.2, 3.6], "z": [3, 1, 2, 3], "w": [30, 31, 33, 30]}


@pytest.mark.parametrize(
    ("only", "drop", "kept"),
    [
        (["ucb"], [], [0]),
        (["*_tuned"], [], [4, 6]),
        (["u*_tuned"], [], [1]),
        (["*_tuned"], ["m*"], [4]),
        (["sw"], [], [2, 3]),
        (["sw[w=5,a=1], ucb"], [], [0, 2]),
        (["sw[w=5?,*]"], [], [3]),
        (["[su]*d"], [], [1, 4]),
        (["a,b", "ucb"], [], [0, 5]),
        ([], ["sw*,ucb"], [1, 5, 6]),
    ],
)
def test_patterns(only, drop, kept):
    assert Selection(only, drop).kept(LABELS) == {LABELS[i] for i in kept}


@pytest.fixture
def source():
    failures = [{"env": "e", "policy": "w", "seed": 9, "message": "broke"}]
    regrets = {("e", policy): runs for policy, runs in REGRETS.items()} | {
        ("f", "w"): [1, 2],
        ("e", "o"): [0] * 4,
    }
    return folder("a", regrets, cell={"o": {"oracle": True}, "w": {"told": "a lot"}}, failures=failures)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--only x,yy", "unknown policy for --only, 'yy'. Did you mean 'y'?"),
        ("--only ''", "unknown policy for --only"),
        ("--drop q*", "unknown policy for --drop"),
        ("--drop *", "leaves no policy"),
        ("--reference q", "unknown policy for --reference"),
        ("--reference o", "is an oracle"),
        ("--color q red", "unknown policy for --color"),
        ("--color x reddish", "is no colour"),
        ("--height 0", "--height must be"),
        ("--math --figure-title $x", "--figure-title: a $ is not closed"),
    ],
)
def test_bad_input_writes_nothing(cli, source, flags, message):
    status, _, err = cli(f"report a --out r {flags}")
    assert (status, Path("r").exists()) == (2, False)
    assert message in err


def test_tests_ranks_and_corrections_cover_only_what_is_kept(cli, source, blank_figures):
    assert cli("report a --out r --only x,y --name w Unused")[0] == 0
    (pair,) = pd.read_csv("r/tables/pairs.csv").itertuples()
    assert pair.p_holm == pytest.approx(stats.ttest_rel(REGRETS["x"], REGRETS["y"]).pvalue)
    assert rows("regret") == [["x", "**2.0 ± 0.8**", "1.00"], ["y", "3.3 ± 0.9", "2.00"]]
    assert [row[0] for row in rows("environments")] == ["e"]
    assert not {"broke", "Told"} & set(words("r/report.html").split())


def test_bold_marks_all_that_are_not_significantly_worse(source, blank_figures):
    nsbench.report(source, out="r")
    assert [row[0] for row in rows("regret") if row[1].startswith("**")] == ["x", "z"]
    assert "the mean ± standard deviation of 2 to 4 runs" in words("r/report.html")


def test_a_cell_that_could_not_be_tested_is_not_bold(blank_figures):
    page = nsbench.report(folder("a", {("e", "x"): [1, 4], ("e", "y"): [5, 2], ("e", "z"): [99]}), out="r")
    assert [row[1].startswith("**") for row in rows("regret")] == [True, True, False]
    assert "A cell with one run has no test" in words(page)


def test_the_others_are_compared_with_the_reference(source, blank_figures):
    page = words(nsbench.report(source, out="r", drop="y", reference="y"))
    gaps = pd.read_csv("r/tables/gaps_e.csv").set_index("policy")
    assert gaps.gap.dropna().to_dict() == pytest.approx({"x": -1.3, "z": -1.05, "w": 27.7})
    expected = stats.ttest_rel(REGRETS["x"], REGRETS["y"]).confidence_interval()
    assert tuple(gaps.loc["x", ["gap_low", "gap_high"]]) == pytest.approx(tuple(expected))
    assert "Significantly better than y: x. Not significantly different from y: z." in page
    assert "Significantly worse than y: w *." in page


def test_the_reference_is_in_every_panel_in_its_own_style(figures):
    many = folder("a", {(e, f"p{i}"): [i + 1, i + 2] for e in "ef" for i in range(13)})
    nsbench.report(many, out="r", reference="p7", colors={"p7": "red"})
    for name in ("regret_e", "profile"):
        panels = figures[name].axes
        assert [sum(line.get_color() == "red" for line in axes.lines) for axes in panels] == [1, 1, 1]


@pytest.mark.parametrize("width", [None, 3.3])
def test_one_panel_at_the_height_and_with_the_title_asked_for(figures, width):
    many = folder("a", {(e, f"p{i}"): [i + 1, i + 2] for e in "ef" for i in range(10)})
    nsbench.report(many, out="r", one_panel=True, height=3.5, width=width, font_size=8, figure_title="Mine")
    assert [len(axes.lines) for axes in figures["regret_e"].axes] == [10]
    with themed():
        assert figures["critical_difference"].get_tightbbox().y1 <= 3.5
    assert "Mine" in texts(figures["regret_e"])
    assert [figure.get_figheight() for figure in figures.values()] == pytest.approx([3.5] * len(figures))


def test_a_name_carries_over_to_the_tuned_form(blank_figures):
    labels = ["sw", "sw_tuned", "own_tuned", "ucb", "ucb_tuned"]
    source = folder("a", {("e", label): [i, i] for i, label in enumerate(labels)})
    names = {"sw": "SW", "own": "Own", "ucb": "UCB"}
    nsbench.report(source, out="r", names=names)
    assert [row[0] for row in rows("regret")] == ["SW", "SW (tuned)", "Own (tuned)", "UCB", "ucb_tuned"]
    nsbench.report(source, out="r", names=names | {"own_tuned": "Ours"}, only="sw_tuned,own_tuned")
    assert [row[0] for row in rows("regret")] == ["SW", "Ours"]


def look(line):
    return line.get_color(), line._unscaled_dash_pattern, line.get_marker()


def test_a_policy_keeps_its_style_whatever_its_rank_and_company():
    first = folder("a", {("e", "mine"): [1], ("e", "sw_ucb"): [2], ("e", "ucb1"): [3]})
    second = folder("b", {("e", "thompson"): [1], ("e", "sw_ucb"): [4], ("e", "mine"): [5]})

    def by_regret(source):
        lines = nsbench.load(source).plot("regret").axes[0].lines
        return {line.get_ydata()[-1]: look(line) for line in lines}

    before, after = by_regret(first), by_regret(second)
    assert (before[1], before[2]) == (after[5], after[4])
    assert len({colour for colour, *_ in before.values()}) == 3


def test_no_two_policies_look_the_same():
    built_in = [name for name in Catalog().files["policy"] if name not in TEMPLATES]
    labels = [*built_in, *(f"{name}_tuned" for name in built_in)]
    together = policy_styles([*labels, *map(str, range(60)), *(f"sw_ucb[window={n}]" for n in range(40))])
    assert len({(style["color"], style["linestyle"], style["marker"]) for style in together.values()}) == len(
        together
    )
    assert all(policy_styles([label])[label] == together[label] for label in labels)
    swept = policy_styles(f"sw_ucb[window={n}]" for n in range(8))
    assert len({style["color"] for style in swept.values()}) == 8
