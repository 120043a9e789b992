"""The match rule, the published figures, and the measures behind the tables."""

import numpy as np
import pandas as pd
import pytest

from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._reproduce.env_means import means_over_time, metrics
from nsbench._reproduce.published import compare, mean_ranks, read_published
from nsbench._reproduce.uep import smoothness
from nsbench._reproduce.uep.claims import settled_pulls
from nsbench._reproduce.uep.findings import table_2


def cell(mean, std, runs):
    return pd.DataFrame([{"env": "e", "policy": "p", "mean": mean, "std": std, "runs": runs}])


@pytest.mark.parametrize(
    ("published_std", "ours", "match"),
    [
        (0, (104.9, 0, 25), True),
        (0, (105.1, 0, 25), False),
        # 3·sqrt(15²/25 + 8²/4) = 15
        (15, (85.1, 8, 4), True),
        (15, (84.9, 8, 4), False),
        # One run has no spread: 3·sqrt(15²/25) = 9
        (15, (108.9, np.nan, 1), True),
        (15, (109.1, np.nan, 1), False),
    ],
)
def test_the_match_rule(published_std, ours, match):
    published = cell(100, published_std, 25).assign(table="1", source="published")
    assert compare(published, cell(*ours))["match"].item() is match


@pytest.mark.parametrize("table", ["1", "4"])
def test_ranks_of_the_published_means_are_the_published_ranks(table):
    cells = read_published("uep").query("table == @table")
    assert cells["policy"].map(mean_ranks(cells, "mean")).tolist() == pytest.approx(
        cells["avg_rank"].tolist()
    )


@pytest.mark.parametrize(
    ("name", "experiments", "count"),
    [
        ("uep", "uep_baselines", 115),
        ("uep_ablation", "uep_ablation", 12),
        ("fdsw", "fdsw_datasets", 36),
        ("piecewise", "piecewise", 14),
        ("literature", "literature geometric yahoo", 41),
        ("russac", "russac", 8),
    ],
)
def test_every_published_cell_is_run(name, experiments, count):
    published = set(read_published(name)[["env", "policy"]].itertuples(index=False, name=None))
    cells = [
        cell for name in experiments.split() for cell in build_grid({"experiment": name}, Catalog([])).cells
    ]
    assert len(published) == count
    assert published <= {(cell.env_label, cell.policy_label) for cell in cells}


def test_environment_metrics():
    # Gaps of 0.1 and 0.3, ranges of 0.2 and 0.6.
    found = metrics(np.array([[0.5, 0.4, 0.3], [0.2, 0.8, 0.5]]))
    expected = {"mean gap": 0.2, "optimal arm switches": 1, "overlap ratio": 0.5, "difficulty": 6.25}
    assert found == pytest.approx(expected, rel=1e-4)


def test_swapping_arms_meet_half_way_through_a_gradual_drift():
    env = build_grid({"env": "movielens_gradual", "policy": "ucb1"}, Catalog([])).cells[0].env
    means = means_over_time(env, every=5000)
    assert means.shape == (20, 9)
    assert means[6] == pytest.approx(means[0])
    assert means[7] == pytest.approx((means[0] + means[8]) / 2)
    assert np.count_nonzero(means[8] != means[0]) == 4


def test_table_2_takes_the_played_arm_in_its_own_rounds():
    rows = [
        (160, True, 9),
        (161, True, 0.6),
        (180, True, 0.2),
        (180, False, 9),
        (181, True, 1),
        (201, True, 9),
    ]
    traces = pd.DataFrame(rows, columns=["t", "played", "forecast"]).assign(
        env="e", mean=0.5, estimate=0, weight=1
    )
    table = table_2(settled_pulls(traces, {"e": {"settings": {"d": "inf"}}})).data
    errors = table[(table["d"] == np.inf) & (table["quantity"] == "predictor_error")]
    assert errors["ours"].tolist() == pytest.approx([0.2, 0.5, 0.3])


@pytest.mark.parametrize("d", [0.3, 0.5, 0.9, 1.0])
def test_a_fractional_brownian_path_has_variance_t_to_the_2d(d):
    rng = np.random.default_rng(0)
    paths = np.array([smoothness.fractional_brownian_path(d, 16, rng) for _ in range(2000)])
    assert paths.var(axis=0)[[0, 3, 15]] == pytest.approx(np.array([1, 4, 16]) ** (2 * d), rel=0.1)


def test_accuracy_of_estimates():
    estimated = pd.DataFrame({"shifted": [0.4, 0.6, 0.8], "reversed": [0.7, 0.5, 0.3]}, index=[0.3, 0.5, 0.7])
    assert smoothness.accuracy(estimated).to_numpy() == pytest.approx(np.array([[1, 0.1], [-1, 0.8 / 3]]))


def test_d_is_recovered_from_clean_paths():
    scores = smoothness.accuracy(smoothness.estimates(np.linspace(0.3, 1, 8)))
    assert scores.loc["clean", "correlation"] > 0.95
    assert scores.loc["clean", "mean_absolute_error"] < 0.06
