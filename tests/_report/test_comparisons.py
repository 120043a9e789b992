"""Tests between pairs of policies, and of their ranks."""

import numpy as np
import pytest
from made_up import folder

from nsbench._report.analysis.comparisons import outcome_matrix, pairwise, rank_test
from nsbench._report.analysis.merged_results import MergedResults


def test_pairing_finds_a_gap_that_the_spread_hides():
    regrets = {("e", "x"): [10, 50, 100], ("e", "y"): [15, 55.1, 105.2], ("e", "z"): [100, 12, 60]}
    pairs = pairwise(MergedResults([folder("a", regrets)]), "e").set_index(["policy", "against"])
    t = 5.1 / (0.1 / 3**0.5)
    assert pairs.loc[("y", "x"), "p_holm"] == pytest.approx(3 * (1 - t / (2 + t * t) ** 0.5))
    assert pairs["significant"].to_dict() == {("z", "x"): False, ("y", "x"): True, ("y", "z"): False}


def test_outcomes_are_from_the_rows_side():
    regrets = {("e", "x"): [1, 2, 3], ("e", "y"): [11, 12.1, 13], ("e", "z"): [0, 9, 40], ("e", "once"): [50]}
    outcomes = outcome_matrix(["x", "y", "z", "once"], pairwise(MergedResults([folder("a", regrets)]), "e"))
    nan = np.nan
    np.testing.assert_equal(outcomes, [[nan, -1, 0, nan], [1, nan, 0, nan], [0, 0, nan, nan], [nan] * 4])


def test_pairs_use_shared_seeds_or_else_an_unpaired_test():
    x = folder("a", {("e", "x"): [0, 1, 2, 3]})
    y = folder("b", {("e", "y"): [4, 7, 50]}, first_seed=2)
    z = folder("c", {("e", "z"): [60, 62]}, first_seed=100)
    pairs = pairwise(MergedResults([x, y, z]), "e")
    assert pairs[["test", "shared_seeds", "gap"]][:2].to_numpy().tolist() == [
        ["paired", 2, 3],
        ["unpaired", 0, 59.5],
    ]


def test_rank_test_takes_the_complete_part_and_shares_tied_ranks():
    regrets = {(e, p): [r] for e in "efg" for p, r in {"x": 1, "y": 1, "z": 2}.items()} | {("e", "w"): [0]}
    test = rank_test(MergedResults([folder("a", regrets)]))
    assert (test.ranks.to_dict(), test.blocks, test.left_out) == ({"x": 1.5, "y": 1.5, "z": 3}, 3, ["w"])


def test_no_ranks_differ_unless_friedman_rejects():
    # Nemenyi's alone would part them: 0.98 < 1. Four wins of four have p = 0.125.
    test = rank_test(
        MergedResults([folder("a", {(e, p): [r] for e in "efgh" for p, r in [("x", 1), ("y", 2)]})])
    )
    assert test.difference < 1
    assert test.groups() == [(0, 1)]


def test_one_environment_ranks_its_seeds():
    test = rank_test(MergedResults([folder("a", {("e", "x"): [1] * 8, ("e", "y"): [2] * 8})]))
    assert (test.unit, test.blocks, test.groups()) == ("seeds", 8, [])
