"""foresight's parts against dense linear algebra, and the whole against auto."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from support import make, play

from nsbench._cli.main import main
from nsbench.policies.auto.bank import RATE, SWING
from nsbench.policies.foresight.cycles import Setting, new_cycles, strongest_periods
from nsbench.policies.foresight.drift import Drift
from nsbench.policies.foresight.filters import new_cycle_filters
from nsbench.policies.foresight.history import BINS, new_history
from nsbench.policies.foresight.periodogram import new_fourier, new_periodogram
from nsbench.policies.foresight.policy import new_trust

SETTING = Setting(span=128.0, middle=64.0, centre=0.4, spread=0.03, variance=0.02, scatter=0.05)
DRIFT = Drift(rate=0.05, swing=1.5, noise=0.01)
QUIET = {"n_arms": 4, "horizon": 4000, "reward": "gaussian", "sigma": 0.05}


def sparse_history(seed=0):
    rng, history = np.random.default_rng(seed), new_history(1)
    rounds = np.sort(rng.choice(128, 40, replace=False)).astype(float)
    rewards = 0.5 + 0.2 * np.sin(2 * np.pi * rounds / 16) + rng.normal(0, 0.1, 40)
    for t, reward in zip(rounds, rewards, strict=True):
        history.add(0, 1.0, t, reward, 0.0)
    return history, rounds, rewards


def covariance_of(drift, rounds):
    """Of the drift and the noise. Two rounds are linked by the shares kept over every gap between them."""
    log_kept = np.r_[0, np.cumsum(np.log1p(drift.rate * np.diff(rounds)))]
    return drift.noise * (drift.swing * np.exp(-abs(log_kept - log_kept[:, None])) + np.eye(len(rounds)))


def rotating(period):
    return lambda t: 0.5 + 0.3 * np.sin(2 * np.pi * (t / period + np.arange(3) / 3))


@pytest.mark.parametrize("size", [2, 16, 64])
def test_the_transform_is_numpys(size):
    fourier, numbers = new_fourier(64), np.random.default_rng(size).normal(size=size)
    fourier.rows[0, :size] = numbers
    assert fourier.rows[fourier.transform(size), :size] == approx(np.fft.fft(numbers))


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(-1, 1)), min_size=1, max_size=30), st.integers(0, 4))
def test_widening_the_bins_keeps_the_rewards_moments(steps, doublings):
    history, rounds = new_history(1), np.cumsum([gap for gap, _ in steps])
    rewards = np.array([reward for _, reward in steps])
    for t, reward in zip(rounds, rewards, strict=True):
        history.add(0, 1.0, float(t), reward, 0.0)
    for _ in range(doublings):
        history.make_room(True)
    bins = history.bins[0, : history.lengths[0]]
    assert len(bins) == len(set(rounds >> doublings))
    totals = [bins.pulls @ bins.t, bins.pulls @ bins.mean_reward, bins.pulls @ bins.mean_reward**2]
    assert totals == approx([rounds.sum(), rewards.sum(), rewards @ rewards - bins.squares.sum()], abs=1e-9)


def test_a_history_that_may_not_widen_forgets_its_oldest_quarter():
    history = new_history(1)
    for t in (0.0, BINS / 4 - 1, BINS / 4, BINS - 1.0):
        history.add(0, 1.0, t, 0.5, 0.0)
    history.make_room(False)
    assert history.bins.t[0, : history.lengths[0]].tolist() == [BINS / 4, BINS - 1]


def test_the_filter_is_the_gaussian_process_and_its_evidence_the_bayes_factor():
    (history, rounds, rewards), cycles, filters = sparse_history(), new_cycles(1, 0.0), new_cycle_filters(1)
    cycles.add_own(0, 0.39, SETTING)
    cycles.table[0, 0].cosine, cycles.table[0, 0].sine = 0.02, 0.2
    filters.set_drift(0, DRIFT)
    filters.restart(0, cycles, 1, SETTING)
    pulls, squares, log_variances = filters.replay(0, cycles, history)
    predicted = filters.predict(0, cycles, 150.0)

    t = np.r_[rounds, 150]
    turn = (t - 64) * (0.2 * np.cos(0.39 * t) - 0.02 * np.sin(0.39 * t)) * 3.2 / 128
    plain = covariance_of(DRIFT, t) + 4 * 0.03
    full = plain + 0.02 * np.cos(0.39 * (t - t[:, None])) + np.outer(turn, turn)
    weights = np.linalg.solve(full[:-1, :-1], full[-1, :-1])
    assert predicted.centre == approx(0.4 + weights @ (rewards - 0.4))
    assert predicted.uncertainty + DRIFT.noise == approx(full[-1, -1] - weights @ full[-1, :-1])

    without, with_cycle = (
        stats.multivariate_normal(cov=c[:-1, :-1]).logpdf(rewards - 0.4) for c in (plain, full)
    )
    assert -0.5 * (squares / 0.01 + log_variances + pulls * math.log(2 * math.pi * 0.01)) == approx(
        with_cycle
    )
    filters.report(0, cycles)
    assert cycles.table[0, 0].evidence == approx(with_cycle - without)


def test_the_periodogram_is_its_formula_at_each_octave_and_peaks_at_the_cycle():
    (history, rounds, rewards), periodogram = sparse_history(), new_periodogram()
    periodogram.begin(history, new_cycles(1, 0.0), 128.0)
    periodogram.scan(history, 0, rewards - 0.5, DRIFT, SETTING)
    precision = np.linalg.inv(covariance_of(DRIFT, rounds))
    for k in (1, 2, 16, 64):
        wave = np.exp(2j * np.pi * k / 256 * rounds)
        shrinkage = 1 + 0.01 * (wave.conj() @ precision @ wave).real
        expected = 0.01 * abs(wave @ precision @ (rewards - 0.5)) ** 2 / shrinkage - math.log(shrinkage)
        assert periodogram.evidence[k] == approx(expected)
    assert 2 * math.pi / periodogram.best_frequency(periodogram.evidence, 128.0, 0.0) == approx(16, abs=0.5)


def test_the_drift_chosen_is_the_likeliest():
    pattern, (history, rounds, rewards) = make("foresight").pattern, sparse_history()
    pattern.drifts.begin(0.02)
    found, residuals = [], rewards - rewards.mean()
    for rate, swing in pattern.drifts.models[[RATE, SWING]].T:
        covariance = covariance_of(Drift(rate, swing, 1.0), rounds)
        noise = (residuals @ np.linalg.solve(covariance, residuals) * 40 / 39 + 9 * 0.02) / 49
        found.append((np.linalg.slogdet(covariance)[1] + 49 * math.log(noise), rate, swing, noise))
    assert pattern.drifts.choose(history, pattern.cycles, 0, 0, False) == approx(min(found)[1:])


@pytest.mark.parametrize(
    ("evidence", "shared", "held"),
    [([2, 2, 0], 1, [1, 1, 1]), ([50, -1, 0], 0, [1, 0, 0]), ([1, 1, 0], 0, [0, 0, 0])],
)
def test_a_cycle_is_shared_only_on_the_evidence_of_several_arms(evidence, shared, held):
    cycles = new_cycles(3, occam=1.0)
    cycles.add_shared(2 * math.pi * 6 / 128, SETTING)  # Its penalty is 1 + ln 7.
    cycles.table.evidence[:, 0] = evidence
    cycles.prune(128.0)
    assert (cycles.shared[0], cycles.held.tolist()) == (shared, held)


def test_a_shared_cycle_replaces_the_arms_own_and_leaves_their_others():
    cycles = new_cycles(2, occam=1.0)
    for arm, frequency, evidence in [(0, 0.1, 9), (0, 0.505, 30), (1, 0.49, 8)]:
        cycles.add_own(arm, frequency, SETTING)
        cycles.table[arm, cycles.held[arm] - 1].evidence = evidence
    cycles.add_shared(0.5, SETTING)
    cycles.table.sine[0, :2] = 0.1, 0.3
    assert cycles.held.tolist() == [2, 1]
    assert 2 * np.pi / strongest_periods(cycles, 3)[0] == approx([0.1, 0.505, np.nan], nan_ok=True)


def test_trust_needs_belief_and_a_few_bad_forecasts_overturn_it():
    trust = new_trust(2, scepticism=4.0)
    trust.believe(1.0)
    assert trust.of(0) == 0
    trust.believe(4.0)
    for _ in range(100):
        trust.compare(0, 0.0, 1.0, 1.0)
    assert trust.of(0) == approx(0.5 / (1 + math.exp(-5)))
    trust.compare(0, math.sqrt(15), 0.0, 1.0)
    assert trust.records.tolist() == approx([5 - 8 * math.log(2), 1.5])


def test_it_is_auto_until_it_believes_a_pattern():
    for env in ("static", {"switching": {"changes": 0, "horizon": 3000}}):
        assert np.array_equal(play(env, "foresight")["arm"], play(env, "auto")["arm"])
    sceptic = {"foresight": {"scepticism": 1e9}}
    assert np.array_equal(play("high_freq", sceptic)["arm"], play("high_freq", "auto")["arm"])


@pytest.mark.parametrize(
    "settings",
    [{"shared": 0}, {"shape": "sine", "sigma": 0}, {"shared": 1, "waves": 1, "reward": "bernoulli"}],
)
def test_it_beats_auto_on_cycles(settings):
    env = {"cycles": QUIET | settings}
    foresight, auto = (play(env, name, range(10))["totals"][:, 0].mean() for name in ("foresight", "auto"))
    assert foresight < 0.8 * auto


def test_the_trace_names_the_period_and_forecasts_the_mean():
    arrays = play({"seasonal": QUIET | {"period": 173, "amplitude": 0.4}}, "foresight", trace=True)
    arm = np.bincount(arrays["arm"][0]).argmax()
    assert np.isnan(arrays["trace_period_1"][0, 0]).all()
    assert arrays["trace_period_1"][0, -1, arm] == approx(173, abs=0.2)
    assert arrays["trace_forecast"][0, -100:, arm] == approx(arrays["trace_mean"][0, -100:, arm], abs=0.03)


def test_the_report_names_the_periods():
    env = "env=seasonal env.horizon=2000 env.period=173 env.amplitude=0.4 env.reward=gaussian env.sigma=0.02"
    assert main(f"run {env} policy=foresight trace=true runs=2 n_jobs=1 out=out".split()) == 0
    assert main(["report", "out"]) == 0
    assert re.search(r"strongest first: 17[23]\.\d", Path("out/report.html").read_text())


def test_it_forecasts_for_the_round_of_the_choice_and_among_the_live_arms():
    policy, means = make("foresight", 3, 1000), rotating(30)
    for t in range(300):
        arm = policy.select(t, None)
        policy.update(t, arm, means(t)[arm] + 0.02 * math.sin(t * t))
    for t in range(302, 362, 5):  # No reward arrives.
        best, second, _ = np.argsort(-means(t))
        assert policy.select(t, None) == best
        assert policy.select(t, None, np.arange(3) != best) == second


@pytest.mark.slow
def test_compiled_and_plain_agree_once_it_trusts_a_pattern():
    env = {"seasonal": QUIET | {"horizon": 300, "period": 30, "amplitude": 0.4}}
    compiled, plain = (play(env, "foresight", compiled=flag, trace=True) for flag in (True, False))
    assert compiled["trace_trust"].max() > 0.9
    assert np.array_equal(compiled["arm"], plain["arm"])


def test_it_keeps_a_fast_cycle_over_a_long_horizon():
    env = {"seasonal": QUIET | {"horizon": 60_000, "period": 24}}
    foresight, auto = (play(env, name)["totals"][0, 0] for name in ("foresight", "auto"))
    assert foresight < 0.3 * auto


def test_it_falls_back_on_tracking_when_the_pattern_stops():
    means = [rotating(50)(t).tolist() for t in range(1000)] + [[0.3, 0.7, 0.5]]
    env = {"means": means, "change_points": list(range(1, 1001)), "horizon": 2000, "reward": "gaussian"}
    foresight, auto = (
        play({"piecewise": env}, name, range(10), curve_points=2)["regret"].mean(axis=0)
        for name in ("foresight", "auto")
    )
    assert foresight[0] < 0.7 * auto[0]
    assert foresight[1] - foresight[0] < 1.3 * (auto[1] - auto[0])


def test_ueps_predictor_has_foresights_constants_and_forecasts_for_the_round_of_the_choice():
    policy, own = make("uep", 3, 1000, predictor="cycles"), make("foresight", 3, 1000).pattern
    pattern, means = policy.predictor.pattern, rotating(30)
    assert (pattern.cycles.occam, pattern.prior_size) == (own.cycles.occam, own.prior_size)
    assert np.array_equal(pattern.drifts.models, own.drifts.models)
    for t in range(200):
        policy.update(t, t % 3, means(t)[t % 3])
    policy.select(217, np.random.default_rng(0))
    assert policy.forecasts == approx(means(217), abs=0.03)
