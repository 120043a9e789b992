import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from support import make, play

from nsbench.policies.uep.policy import optimal_weight
from nsbench.policies.uep.smoothness import estimate_d, is_refit_round, new_smoothness

SHORT = {"abrupt": {"horizon": 120}}


def fractional_path(d, rng, length=1000):
    k = np.arange(length)
    covariance = toeplitz((abs(k + 1) ** (2 * d) - 2 * k ** (2 * d) + abs(k - 1) ** (2 * d)) / 2)
    return np.cumsum(np.linalg.cholesky(covariance) @ rng.standard_normal(length))


def test_d_is_recovered_from_fractional_brownian_paths():
    rng, true = np.random.default_rng(0), np.linspace(0.3, 0.999, 40)
    found = np.array([estimate_d(fractional_path(d, rng)) for d in true])
    assert np.corrcoef(true, found)[0, 1] >= 0.97
    assert np.abs(true - found).mean() <= 0.06


def test_d_allows_for_uneven_gaps_and_noise():
    rng, smoothness = np.random.default_rng(0), new_smoothness(2)
    paths = np.cumsum(rng.standard_normal((2, 6000)), axis=1) + rng.standard_normal((2, 6000))
    for t, arm in enumerate(1 * (rng.random(6000) < 0.3)):
        smoothness.observe(t, arm, paths[arm, t])
    smoothness.refit()
    assert smoothness.d[0] == pytest.approx(0.5, abs=0.07)


def test_d_stays_at_one_where_the_data_say_nothing():
    rng = np.random.default_rng(0)
    assert {estimate_d(path) for path in (*rng.random((10, 300)), np.ones(300), np.zeros(3))} == {1.0}


def test_d_is_refitted_on_the_papers_schedule():
    assert [t for t in range(1, 26) if is_refit_round(t)] == [1, 2, 4, 6, 9, 12, 16, 20, 25]


@given(errors=st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), min_size=1, max_size=6))
def test_lambda_minimises_the_mixtures_error(errors):
    first, second = np.array(errors).T
    weight = optimal_weight(first @ first, second @ second, first @ second)
    loss = [np.sum(((1 - w) * first + w * second) ** 2) for w in (weight, *np.linspace(0, 1, 21))]
    assert 0 <= weight <= 1
    assert loss[0] <= min(loss) + 1e-9


def test_every_choice_follows_the_three_lemmas():
    settings = {"c_w": 2.0, "sigma": 0.05, "delta": 0.1, "c_e": 0.7, "error_rate": 0.3, "variance_share": 0.2}
    policy, rng, history, seen_d = (
        make("uep_smoothing", 3, 400, **settings),
        np.random.default_rng(0),
        [],
        set(),
    )
    paths = 0.5 + 0.02 * np.cumsum(rng.standard_normal((400, 3)), axis=0)
    for t in range(400):
        arm, d, now = policy.select(t, rng), policy.smoothness.d[0], t + 1
        window = int(2 * 3 ** (-1 / (2 * d + 1)) * now ** (2 * d / (2 * d + 1)) + 1e-9)
        expected = []
        for i in range(3):
            recent = [reward for pulled, reward in history[-window:] if pulled == i]
            (forecast, variance), (a, b, c, _) = policy.predictor.forecast(i), np.array(policy.errors)[:, i]
            b = 0.8 * b + 0.2 * variance
            weight = optimal_weight(a, b, c)
            bias = 0.7 * ((1 - weight) * a**0.5 + weight * b**0.5) * 3 ** ((d + 1) / (2 * d + 1))
            noise = math.sqrt(2 * 0.05**2 * math.log(4 * 3 * 400 / 0.1) / len(recent)) if recent else math.inf
            mixed = (1 - weight) * np.mean(recent or [0]) + weight * forecast
            expected.append(mixed + noise + bias * now ** (-d / (2 * d + 1)))
        assert expected[arm] == pytest.approx(max(expected))
        policy.update(t, arm, paths[t, arm])
        history.append((arm, paths[t, arm]))
        seen_d.add(d)
    assert len(seen_d) > 2  # So the window both shrank and grew.


def test_context_buffers_fallback_and_correction():
    predictor = make("uep_recency", train_every=1000).predictor
    rewards = np.random.default_rng(0).random(130)
    for count, reward in enumerate(rewards):
        assert (predictor.forecast(1) == (0.5, 0.1**2)) == (count < 5)
        predictor.observe(1, reward)
    window = rewards[-20:]
    features = [window.max(), window.min(), *np.quantile(window, [0.25, 0.75]), window[-1], window[-2]]
    assert predictor.context[1, 2:] == pytest.approx((np.array(features) - window.mean()) / window.std())
    before = rewards[-21:-1]
    assert predictor.replay[1, 124, -1] == pytest.approx((rewards[-1] - before.mean()) / before.std())

    predictor.receive(1, 0.5, 2.0)
    raw = 4 * window.var()
    corrected = raw * (0.95 + 0.05 * rewards[-100:].var() / raw)
    assert predictor.forecast(1) == pytest.approx((window.mean() + 0.5 * window.std(), corrected))


def test_a_seed_gives_the_same_run_alone_or_in_any_batch():
    together = play(SHORT, "uep", range(9), trace=True)
    for seeds in ([8], [5, 2]):
        apart = play(SHORT, "uep", seeds, trace=True)
        assert np.array_equal(apart["trace_forecast"], together["trace_forecast"][seeds])
    assert np.array_equal(play(SHORT, "uep", [3])["totals"], together["totals"][[3]])


def test_the_network_changes_the_forecasts_and_the_ablations_hold():
    trained = play(SHORT, "uep", trace=True)
    untrained = play(SHORT, {"uep": {"train_every": 1000}}, trace=True)
    assert not np.allclose(trained["trace_forecast"], untrained["trace_forecast"], atol=0.01)
    ablated = play(SHORT, {"uep_smoothing": {"window": 20, "weight": 0.5}}, trace=True)
    assert (set(ablated["trace_window"].flat), set(ablated["trace_weight"].flat)) == ({20}, {0.5})


def test_it_learns_when_driven_by_hand():
    """Rewards alternate, which only a network that has learned from the last one can foresee."""
    policy, rng, errors = make("uep_recency", horizon=2000), np.random.default_rng(0), []
    for t in range(1500):
        policy.select(t, rng)
        errors.append(abs(policy.forecasts[0] - (0.3 + 0.4 * (t % 2))))
        policy.update(t, 0, 0.3 + 0.4 * (t % 2))
    assert np.mean(errors[-100:]) < 0.03 < 0.15 < np.mean(errors[5:15])


@pytest.mark.slow
def test_the_torch_backend_makes_the_same_forecasts():
    short = {"abrupt": {"horizon": 50}}
    compiled, defined = (play(short, {"uep": {"backend": b}}, trace=True) for b in ("compiled", "torch"))
    assert defined["trace_forecast"] == pytest.approx(compiled["trace_forecast"], abs=1e-4)


@pytest.mark.slow
def test_the_default_path_does_not_import_torch():
    script = "import nsbench, sys; nsbench.run('static', 'uep', runs=1); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_recent_mean_is_of_the_last_20_rewards():
    predictor, rewards = make("uep", predictor="recent_mean").predictor, np.linspace(0, 1, 30) ** 2
    for seen, reward in enumerate(rewards, 1):
        predictor.observe(1, reward)
        recent = rewards[:seen][-20:]
        assert predictor.forecast(1) == pytest.approx(
            (recent.mean(), recent.var()) if seen >= 5 else (0.5, 0.01)
        )
