"""What the figures show, their sizes, and their files."""

import io
from pathlib import Path

import numpy as np
import pytest
from made_up import folder, texts
from matplotlib.image import imread
from matplotlib.text import Text

import nsbench
from nsbench._report.build import ReportOptions, write_report
from nsbench._report.display_names import DisplayNames
from nsbench._report.figures.export import render
from nsbench._report.figures.layout import new_figure
from nsbench._report.figures.options import FigureOptions
from nsbench._report.figures.text_fit import set_formulas
from nsbench._report.figures.theme import line_styles, themed
from nsbench._report.figures.ticks import tick_dates


@pytest.mark.slow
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
    display_names = DisplayNames([("x", r"$\sqrt{x}$")], maths=True)
    write_report([source], Path("r"), options=ReportOptions(display_names, options))
    for name, figure in figures.items():
        if "100000" in name or "horizon=" not in name:
            with themed(options):
                set_formulas(figure)
                box = figure.get_tightbbox()
            if options.width:
                assert figure.get_figwidth() == pytest.approx(options.width), name
            else:  # It may widen for long labels.
                assert 9 <= figure.get_figwidth() < 12, name
            assert min(box.x0, box.y0, *(figure.get_size_inches() - box.max)) >= 0, name
            sizes = {text.get_size() / options.font_size for text in figure.findobj(Text) if text.get_text()}
            assert 0.88 < min(sizes) <= max(sizes) < 1.12


def test_dates_stand_at_the_rounds_in_which_they_fall():
    """February has three times the rounds of January."""
    months = np.array(["2024-01", "2024-02", "2024-03"], "datetime64[s]").astype(int)
    times = np.interp(np.linspace(0, 1, 201), [0, 0.25, 1], months).astype(int).tolist()
    axes = new_figure(size=(9, 1))[0].gca()
    assert tick_dates(axes.xaxis, times, 1001, inches=6)
    marks = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    assert (marks["2024-01-01"], marks["2024-02-15"]) == pytest.approx((0, 250 + 750 * 14 / 29))
    assert np.diff([*marks.values()]).min() * 6 / 1000 > 0.7
    assert tick_dates(axes.xaxis, [8 * 3600] * 150 + [19 * 3600] * 51, 1001, inches=6)
    marks = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    assert marks == {"01-01 08:00": 0, "01-01 19:00": 750}
    assert not tick_dates(axes.xaxis, times[:1] * 201, 1001, inches=6)


def test_a_report_has_dates_only_where_there_is_a_clock():
    keys = {"policy": "uniform", "runs": 2, "compiled": False, "n_jobs": 1}
    for env, first in (("flights_nyc", "2013-01"), ("abrupt", "0")):
        axes = nsbench.run(env={env: {"horizon": 400}}, **keys).plot("regret").axes[0]
        assert axes.get_xticklabels()[0].get_text() == first


def test_both_files_have_the_width_asked_for_and_the_pdf_has_type_42_fonts_and_no_date():
    files = render(lambda: new_figure(size=(9, 1))[0], FigureOptions(width=3.3))
    assert imread(io.BytesIO(files["png"])).shape[:2] == (150, 495)
    assert b"/MediaBox [ 0 0 237.6 72 ]" in files["pdf"]
    assert b"/CIDFontType2" in files["pdf"]
    assert b"/Type3" not in files["pdf"]
    assert b"/CreationDate" not in files["pdf"]


def test_log_scales_have_plain_ticks():
    figure, (axes,) = new_figure(size=(2, 2))
    axes.loglog([1, 1000], [2, 3])
    render(lambda: figure)
    assert "100" in texts(figure)
    assert "$" not in "".join(texts(figure))


def test_every_policy_has_a_line_style_of_its_own():
    assert len({str(style) for style in line_styles(map(str, range(48))).values()}) == 48


def test_many_arms_name_the_most_played(figures):
    a = folder("a", {("e", "x"): [1]}, first_seed=77, arms=[f"item {i}" for i in range(80)])
    write_report([a], a)
    assert {"item 77", "item 77 (100%)", "68 more"} <= set(texts(figures["arms_e"]))


class Shuffled:
    def reset(self, rng):
        self.order = rng.permutation([0.2, 0.8])

    def means(self, t):
        return self.order


class Rewound(Shuffled):
    def reset(self, rng):
        self.order = [0.2, 0.8]


@pytest.mark.slow
def test_arms_are_drawn_only_where_seeds_share_a_problem(cli, figures):
    envs = ["switching", {"switching": {"instance": 1, "label": "fixed"}}, Shuffled, Rewound]
    nsbench.run(envs, "uniform", params={"env.horizon": 10}, runs=1, compiled=False, n_jobs=1, out="a")
    older = folder("b", {("old", "x"): [1]}, env={"instance": None})
    assert cli(f"report a {older} --out r")[0] == 0
    assert {name for name in figures if name.startswith("arms")} == {"arms_fixed", "arms_Rewound"}
