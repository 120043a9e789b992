"""`tune`, `report` and `Results.plot` from Python."""

import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import nsbench

QUICK = {"runs": 2, "compiled": False, "n_jobs": 1, "curve_points": 2}
ENV = {"piecewise": {"means": [[0, 1]], "horizon": 20}}


class Dial:
    """Its regret is 1 + |x − 3|."""

    def __init__(self, n_arms, horizon, x: int = 9):
        self.bad = 1 + abs(x - 3)

    def select(self, t, rng):
        assert self.bad < 50, "too far"
        return int(t >= self.bad)

    def update(self, t, arm, reward):
        pass


def means(results):
    return dict(zip(results.summary.policy, results.summary["mean"], strict=True))


@pytest.mark.parametrize(
    "how",
    [
        {"params": {"policy.x": [2, 3, 5]}},
        {"params": {"policy.x": "interval(1,6)"}},
        {"params": {"policy.x": range(1, 5)}, "trials": 4, "per_env": True},
    ],
)
def test_a_class_is_tuned_and_reported(how, blank_figures):
    results = nsbench.tune(ENV, Dial, **how, **QUICK, out="t")
    assert isinstance(results, nsbench.Results)
    assert means(results) == {"Dial": 7, "Dial_tuned": 1}
    page = nsbench.report(results, out="p", only="*_tuned", names={"Dial": "Mine"})
    assert page == Path("p/report.html")
    assert "| Mine " in Path("p/tables/regret.md").read_text()
    assert means(nsbench.run(experiment="tuned", config_dir="t/conf", **QUICK)) == means(results)


def test_the_tuned_configs_find_each_class_of_a_notebook(blank_figures, monkeypatch):
    def worse(self, n_arms, horizon, x: int = 9):
        self.bad = 5 + abs(x - 3)

    classes = [
        type("Ours", (Dial,), {"__module__": "__main__"}),
        type("Rival", (Dial,), {"__module__": "__main__", "__init__": worse}),
    ]
    nsbench.tune(ENV, classes, params={"policy.x": [3, 5]}, **QUICK, out="t")
    with pytest.raises(nsbench.UsageError, match="notebook that defines Ours"):
        nsbench.run(experiment="tuned", config_dir="t/conf", **QUICK)
    for defined in classes:
        monkeypatch.setattr(sys.modules["__main__"], defined.__name__, defined, raising=False)
    again = nsbench.run(experiment="tuned", policy="glob(*_tuned)", config_dir="t/conf", **QUICK)
    assert means(again) == {"Ours_tuned": 1, "Rival_tuned": 5}


def test_tune_gives_what_the_command_gives(cli, blank_figures):
    results = nsbench.tune("static", "ucb1", params={"env.horizon": 20}, trials=3, **QUICK)
    assert (
        cli("tune env=static policy=ucb1 env.horizon=20 trials=3 runs=2 compiled=false n_jobs=1 out=c")[0]
        == 0
    )
    assert results.runs.equals(nsbench.load("c").runs)
    assert results.manifest["command"].startswith("nsbench.tune(")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nsbench.tune("static", "ucb1"), "nothing to tune"),
        (lambda: nsbench.tune("static", "ucb1", trials=0), "trials must be"),
        (lambda: nsbench.tune("static", "ucb1", trials=2, per_env="maybe"), "per_env must be"),
        (lambda: nsbench.report(), "one or more output folders"),
        (lambda: nsbench.report("nowhere"), "has no manifest.json"),
        (lambda: nsbench.report("a", names=["x"]), "dicts by label"),
        (lambda: nsbench.report("a", only=[Dial]), "as text, such as 'Dial'"),
        (lambda: nsbench.report("a", width="wide"), "width must be"),
        (lambda: nsbench.report("a", log="z"), "must be one of"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(nsbench.UsageError, match=message):
        call()


@pytest.fixture
def results():
    return nsbench.run(ENV, Dial, params={"env.horizon": [20, 40], "policy.x": [3, 5]}, **QUICK)


@pytest.mark.parametrize("kind", ["regret", "gaps", "arms", "sweep", "profile", "critical_difference"])
def test_each_kind_is_a_figure_of_its_own_or_goes_into_the_callers_axes(results, kind):
    has_pyplot = "matplotlib.pyplot" in sys.modules
    assert results.plot(kind)._repr_png_().startswith(b"\x89PNG")
    assert ("matplotlib.pyplot" in sys.modules) == has_pyplot

    figure = Figure(figsize=(5, 2))
    other, axes = figure.subplots(1, 2)
    assert results.plot(kind, axes) is figure
    assert (figure.axes, tuple(figure.get_size_inches())) == ([other, axes], (5, 2))
    assert (axes.has_data(), other.has_data(), figure.texts, figure.artists) == (True, False, [], [])
    figure.savefig("figure.pdf")


def test_a_plot_shows_the_environment_and_policies_asked_for(results, caplog):
    axes = Figure().subplots()
    results.plot(
        "regret", axes, env="piecewise[horizon=40]", drop="*x=3*", names={"Dial": "D"}, title="$5 or $6"
    )
    ((rounds, regret),) = (line.get_xydata()[-1] for line in axes.lines)
    assert (rounds, regret, axes.get_title("left")) == (40, 3, "$5 or $6")
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["D (x=5)"]
    assert axes.get_legend_handles_labels()[1] == ["D (x=5)"]
    assert "give env=" not in caplog.text
    results.plot("regret")
    assert "give env=" in caplog.text


@pytest.mark.parametrize(
    ("kind", "env", "message"),
    [
        ("regrets", None, "Did you mean 'regret'"),
        ("trace", None, "needs a run with trace=true"),
        ("regret", "abrupt", "unknown environment"),
        ("profile", "abrupt", "Leave env out"),
    ],
)
def test_a_figure_that_there_is_not(results, kind, env, message):
    with pytest.raises(nsbench.UsageError, match=message):
        results.plot(kind, env=env)


def test_the_results_of_a_failed_run_can_be_plotted():
    with pytest.raises(nsbench.RunError) as raised:
        nsbench.run(ENV, Dial, params={"policy.x": [3, 99]}, **QUICK)
    assert len(raised.value.results.plot("regret").axes[0].lines) == 1
