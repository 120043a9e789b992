"""Which runs of several folders are pooled, and how the others are told apart."""

import pytest
from made_up import folder

from nsbench._report.analysis.curves import read_curves
from nsbench._report.analysis.disambiguate import LabelUse, distinct_labels
from nsbench._report.analysis.merged_results import MergedResults


def test_a_repeated_seed_counts_once_in_tables_and_curves():
    a = folder("a", {("e", "x"): [10, 20]})
    b = folder("b", {("e", "x"): [20, 60]}, first_seed=1, rounds=(2, 5, 10))
    merged = MergedResults([a, b, a])
    assert (merged.summary[["runs", "mean"]].to_numpy().tolist(), merged.warnings) == ([[3, 30]], [])
    curve = read_curves(merged)["e", "x"]
    assert curve.regret()["mean"].to_dict() == {5: 15, 10: 30}
    assert curve.regret()["margin"][10] == pytest.approx(4.302653 * (700 / 3) ** 0.5)
    assert curve.shares()[-1] == pytest.approx([2 / 3, 1 / 3])


def test_repeated_runs_that_disagree_are_reported():
    merged = MergedResults([folder("a", {("e", "x"): [1]}), folder("b", {("e", "x"): [2]})])
    assert merged.runs["regret"].tolist() == [1]
    assert "different code" in merged.warnings[0]


def test_different_settings_are_never_pooled():
    one = {("e", "x"): [1]}
    a = folder("a", one, env={"noise": 1}, cell={"x": {"settings": {"c": 1, "w": 5}}})
    b = folder("b", one, env={"noise": 1}, cell={"x": {"settings": {"c": 2, "w": 5}}})
    c = folder("c", one, env={"noise": 2}, cell={"x": {"settings": {"c": 1.0, "w": 5}}})
    assert list(MergedResults([a, b, c]).cells) == [
        ("e[noise=1]", "x[c=1]"),
        ("e[noise=1]", "x[c=2]"),
        ("e[noise=2]", "x[c=1]"),
    ]


def test_a_setting_filled_in_from_the_environment_keeps_the_label():
    uses = [LabelUse("x", i, env, {"changes": n}) for i in (0, 1) for env, n in [("e", 0), ("f", 4)]]
    assert distinct_labels(uses) == ["x"] * 4


def test_an_extended_label_does_not_join_a_swept_one():
    uses = [LabelUse("x", 0, "e", {"w": 1, "c": 1}), LabelUse("x", 1, "e", {"w": 2, "c": 1})]
    assert distinct_labels([*uses, LabelUse("x[w=1]", 2, "e", {"w": 1, "c": 3})]) == [
        "x[w=1,c=1]",
        "x[w=2]",
        "x[w=1,c=3]",
    ]


def test_long_fractions_are_cut_short_unless_that_hides_the_difference():
    def labels(*alphas):
        return distinct_labels([LabelUse("p", i, "e", {"alpha": alpha}) for i, alpha in enumerate(alphas)])

    assert labels(2**0.5, 1.0) == ["p[alpha=1.414213]", "p[alpha=1]"]
    assert labels(1.00000001, 1.00000002) == ["p[alpha=1.00000001]", "p[alpha=1.00000002]"]
