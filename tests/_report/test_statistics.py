"""The tests that nsbench computes itself, against SciPy's and against values worked out by hand."""

import math

import numpy as np
import pytest
from scipy import stats

from nsbench._common.student import holm, paired_test, welch_test
from nsbench._report.analysis.rank_statistics import cliques, critical_difference, friedman_test, mid_ranks


@pytest.mark.parametrize("policies", [2, 3, 23, 500])
def test_the_critical_difference_has_scipys_studentised_range(policies):
    q = stats.studentized_range.ppf(0.95, policies, np.inf)
    assert critical_difference(policies, 5) == pytest.approx(q * np.sqrt(policies * (policies + 1) / 60))


def test_paired_test_by_hand():
    # The gaps are 1, 2, 3, so t = 2√3; with two degrees of freedom p = 1 − t / √(2 + t²).
    result = paired_test([11, 52, 103], [10, 50, 100])
    margin = 4.302653 / math.sqrt(3)
    assert result == pytest.approx((2, 2 - margin, 2 + margin, 1 - math.sqrt(12 / 14)), rel=1e-5)


def test_paired_test_agrees_with_scipy():
    a, b = [3.0, 9.0, 4.0, 12.0, 7.0], [1.0, 2.0, 5.5, 8.0, 6.0]
    expected = stats.ttest_rel(a, b)
    assert paired_test(a, b)[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_welch_test_agrees_with_scipy():
    a, b = [3.0, 9.0, 4.0, 12.0, 7.0], [1.0, 2.0, 2.5]
    expected = stats.ttest_ind(a, b, equal_var=False)
    assert welch_test(a, b)[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_gaps_that_do_not_vary_get_exact_tests():
    assert paired_test([1, 2, 3], [1, 2, 3]) == (0, 0, 0, 1)
    assert paired_test([2, 3, 4], [1, 2, 3]) == (1, 1, 1, 0.25)
    assert welch_test([2, 2, 2], [1, 1, 1]) == (1, 1, 1, 0.1)
    assert welch_test([0, 0], [0, 0]).p == 1


def test_rounding_error_is_no_gap():
    assert paired_test([0.1 + 0.2] * 30, [0.3] * 30).p == 1


@pytest.mark.parametrize("test", [paired_test, welch_test])
def test_one_run_has_a_gap_and_no_test(test):
    assert test([5], [3]) == pytest.approx((2, math.nan, math.nan, math.nan), nan_ok=True)


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, math.nan, 0.7]) == pytest.approx([1, math.nan, 1], nan_ok=True)
    assert holm([0.02, math.nan]) == pytest.approx([0.02, math.nan], nan_ok=True)
    assert len(holm([])) == 0


def test_ties_share_their_ranks():
    assert mid_ranks([[7, 1, 1, 9]]).tolist() == [[3, 1.5, 1.5, 4]]


@pytest.mark.parametrize(("blocks", "columns"), [(4, 2), (3, 3), (6, 2)])
def test_friedman_on_few_blocks_counts_permutations(blocks, columns):
    # The chance that every block repeats the order of the first. The chi-square gives 0.046 for 4 × 2.
    exact = math.factorial(columns) ** (1 - blocks)
    assert friedman_test(np.tile(np.arange(columns), (blocks, 1))) == pytest.approx(exact, rel=0.15)


def test_friedman_on_many_blocks_agrees_with_scipy():
    scores = np.random.default_rng(1).integers(0, 4, (40, 4)) + np.array([0, 0, 0, 1])
    assert friedman_test(scores) == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)


def test_friedman_finds_nothing_in_ties():
    assert friedman_test(np.zeros((5, 3))) == friedman_test(np.zeros((50, 3))) == 1


@pytest.mark.parametrize(("policies", "q"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_critical_difference_has_the_tabulated_values(policies, q):
    expected = q * math.sqrt(policies * (policies + 1) / (6 * 14))
    assert critical_difference(policies, 14) == pytest.approx(expected, rel=1e-3)


def test_cliques_are_the_longest_stretches():
    assert cliques([1, 1.5, 2, 2.6, 5], 1) == [(0, 2), (2, 3)]
    assert cliques([1, 2, 3], 0.5) == []
    assert cliques([1, 2, 3], math.inf) == [(0, 2)]
