"""The filters are checked against Gaussian-process regression, which is the same model with no recursion."""

import datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from support import make, play

import nsbench
from nsbench._common.clock import DAY, HOUR, seconds_of
from nsbench.policies.auto.rewards import RewardProfile
from nsbench.policies.auto_context import history as history_module
from nsbench.policies.auto_context.features import Term, set_calendar, terms
from nsbench.policies.auto_context.filters import OWN, SHARED
from nsbench.policies.auto_context.outliers import new_reward_range
from nsbench.policies.auto_context.regression import new_regression
from nsbench.policies.auto_context.variances import DRAWS, SQUARES

TERMS = [Term(1, 1e9, 0.5), Term(1, 3.0, 0.2), Term(2, 20.0, 0.3)]
TERM_OF, MEMORIES = np.array([0, 1, 2, 2]), np.array([1e9, 3.0, 20.0, 20.0])
VARIANCES, NOISE = np.array([0.5, 0.2, 0.3, 0.3]), 0.1
GAUSSIAN = RewardProfile(False, 1.0, 1.0, 1.0)
NAMES = list(terms(1, 1, 1))


def kernel(times, features, variances=VARIANCES):
    kept = np.exp(-np.abs(times[:, None] - times)[:, :, None] / MEMORIES)
    return (kept * variances * features[:, None] * features).sum(axis=2)


def series(seed, count=12):
    rng = np.random.default_rng(seed)
    return rng.exponential(4, count).cumsum(), rng.normal(size=(count, 4)), rng.normal(size=count)


def learnt(n_arms, shared, slots, own=1.0):
    """`slots` has a time, the features, and the arms' rewards. The noise is held at NOISE."""
    regression = new_regression(n_arms, TERMS, shared)
    regression.filters.variances[OWN] *= own
    regression.state[0].noise, regression.state[0].noise_draws = NOISE, 1e18
    for time, features, rewards in slots:
        first = regression.history.size[0]
        add_slot(regression.history, time, features, rewards)
        regression.history.close_slot()
        regression.learn_from(first, GAUSSIAN)
    return regression


def add_slot(history, time, features, rewards):
    for arm, own in rewards.items():
        history.add_entry(arm, time, features)
        for reward in own:
            history.add_reward(arm, reward)


def estimates(regression, time, features):
    means, variances = np.zeros((2, regression.filters.shared))
    regression.forecasts.workings.features[:] = features
    regression.forecast(time, GAUSSIAN)
    regression.estimate(means, variances)
    return means, variances


@given(st.integers(0, 1000))
def test_one_arms_forecast_is_the_gaussian_process_posterior_at_uneven_times(seed):
    times, features, rewards = series(seed)
    slots = [(times[i], features[i], {0: [rewards[i]]}) for i in range(11)]
    means, variances = estimates(learnt(2, 0.0, slots), times[11], features[11])
    k = kernel(times, features)
    weights = np.linalg.solve(k[:11, :11] + NOISE * np.eye(11), k[11, :11])
    assert means == pytest.approx([weights @ rewards[:11], 0])
    assert variances == pytest.approx([k[11, 11] - weights @ k[11, :11], k[11, 11]])


@given(st.integers(0, 1000), st.floats(0, 3))
def test_within_a_slot_the_arms_and_what_they_share_have_their_joint_posterior(seed, shared):
    _, features, rewards = series(seed, 4)
    pulls, arms = {0: rewards[:3], 2: rewards[3:]}, [0, 0, 0, 2]
    own = features[0] ** 2 @ VARIANCES
    prior = own * (np.eye(3) + shared)
    weights = np.linalg.solve(prior[np.ix_(arms, arms)] + NOISE * np.eye(4), prior[arms]).T

    still_open = learnt(3, shared, [])
    add_slot(still_open.history, 5.0, features[0], pulls)
    means, variances = estimates(still_open, 5.0, features[0])
    assert means == pytest.approx(weights @ rewards)
    assert variances == pytest.approx(np.diag(prior - weights @ prior[arms]))
    # Closing it drops only the covariances between filters.
    assert estimates(learnt(3, shared, [(5.0, features[0], pulls)]), 5.0, features[0])[0] == pytest.approx(
        means
    )


@given(st.integers(0, 1000), st.sampled_from([OWN, SHARED]))
def test_the_evidence_on_a_variance_is_the_slope_of_the_likelihood(seed, side):
    """With one side alone, no covariance is dropped."""
    times, features, rewards = series(seed)
    slots = [(times[i], features[i], {i % 2 * side: [rewards[i]]}) for i in range(12)]
    regression = learnt(2, float(side == SHARED), slots, own=side == OWN)
    regression.fit.refit(regression.filters, regression.history, 1.0)

    def likelihood(term, log_factor):
        k = kernel(times, features, VARIANCES * np.exp(log_factor * (term == TERM_OF)))
        return multivariate_normal.logpdf(rewards, cov=k + NOISE * np.eye(12))

    for term, evidence in enumerate(regression.fit.evidence[side]):
        slope = (likelihood(term, 1e-4) - likelihood(term, -1e-4)) / 2e-4
        assert (evidence[SQUARES] / TERMS[term].prior - evidence[DRAWS]) / 2 == pytest.approx(slope, abs=1e-5)


def test_the_calendar_by_hand():
    saturday, friday = np.ones((2, 24))
    set_calendar(saturday, seconds_of(datetime.datetime(2024, 1, 6, 6), ""))
    set_calendar(friday, seconds_of(datetime.datetime(2024, 1, 5, 23, 59), ""))
    assert saturday[5:13] == pytest.approx(np.array([0, 1, -1, 0, 0, -1, 1, 0]) / 2)
    assert saturday[13:18] == pytest.approx(np.array([1, 0, 1, -1, 0]) / 3**0.5)
    assert not friday[13:18].any()
    assert (saturday @ saturday, friday @ friday) == pytest.approx((8, 7))  # One for each term that applies.


def test_without_a_clock_it_plays_as_auto():
    env = {"switching": {"horizon": 400, "batch": 3}}
    ours, auto = (play(env, name, compiled=False)["arm"] for name in ("auto_context", "auto"))
    assert np.array_equal(ours, auto)


def driven(means, seconds_apart=200, wild=None):
    """Its regret on `means(times)`, with a little noise, and the policy."""
    policy, rng, regret = nsbench.make_policy("auto_context", 3, 4000), np.random.default_rng(0), 0
    times = 1.7e9 + seconds_apart * np.arange(4000)
    for t, (time, own) in enumerate(zip(times, means(times[:, None]), strict=True)):
        policy.observe(t, time)
        arm = policy.select(t, rng)
        policy.update(t, arm, (wild or {}).get(t, own[arm] + 0.1 * rng.normal()))
        regret += own.max() - own[arm]
    return regret, policy._state


def daily(times, phases=(0, 2, 4)):
    return 0.5 + 0.2 * np.sin(2 * np.pi * times / DAY + phases)


@pytest.mark.slow
def test_it_learns_which_terms_there_are():
    def daily_variances(means):
        regression = driven(means)[1].regression
        return regression.filters.variances[
            [OWN, SHARED], list(regression.fit.terms).index(NAMES.index("daily shape"))
        ]

    flat = daily_variances(lambda times: 0 * times + [0.5, 0.5, 0.5])
    own, shared = daily_variances(daily), daily_variances(lambda times: daily(times, (0, 0, 0)))
    assert own[0] > 100 * flat[0]
    assert shared[1] > 100 * flat[1] and shared[1] > 10 * shared[0]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:a reward of .* is far out of scale")
@pytest.mark.parametrize("wild", [{0: 1e6}, {1: -1e300}, {700: 1e6}, {0: 1e6, 700: 1e6}])
def test_one_wild_reward_costs_little(wild):
    """Even play pays 660."""
    assert driven(daily, wild=wild)[0] < 2 * driven(daily)[0] < 80


def test_a_lasting_change_of_scale_is_accepted():
    """The range grows from 1 to 4, 16 and 64."""
    seen = new_reward_range()
    assert [seen.accepts(reward) for reward in (0, 1, 50, 50, 50, 50, 1)] == [1, 1, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("rewards", "ignored"),
    [
        ([0, 0, 1, 0, 1], []),
        ([0, 0, 5000, 0, 4000, 9000], [2]),
        ([0, 1e-4, 2e-4, 1], [1, 3]),
        ([1e6, 0.5, 0.4, 0.6, 1e6], [0, 1, 4]),
        ([-3, -3, -3], [0]),
    ],
)
def test_the_first_rewards_vouch_for_each_other(rewards, ignored):
    seen = new_reward_range()
    assert [t for t, reward in enumerate(rewards) if not seen.accepts(reward)] == ignored


def test_a_gap_is_elapsed_time():
    regression = learnt(2, 0.0, [(0.0, np.array([0.0, 1, 0, 0]), {0: [0.3]})])
    means, variances = estimates(regression, 3.0, [0, 1, 0, 0])
    assert (means[0], variances[0]) == pytest.approx((0.2 / np.e, 0.2 - 0.2 * 2 / 3 / np.e**2))


@pytest.mark.slow
def test_it_halves_the_regret_where_there_is_a_daily_shape():
    ours, auto = (
        play("melbourne_hourly", name, [0, 1])["totals"][:, 0].mean() for name in ("auto_context", "auto")
    )
    assert ours < 0.5 * auto


def test_it_spreads_a_batch_over_arms_that_are_alike():
    Path("t.csv").write_text("time,a,b,c,d,e\n2024-01-01,.5,.5,.5,.5,.5")
    env = {"table": {"path": "t.csv", "horizon": 1000, "batch": 100}}
    batches = play(env, "auto_context", range(4), compiled=False)["arm"].reshape(4, 10, 100)
    assert {np.bincount(run[0]).max() for run in batches} == {20}
    assert np.mean([np.bincount(run[1]).max() for run in batches]) < 80


STEP = st.sampled_from([0, 1, 900, HOUR, -HOUR, 400 * DAY, -400 * DAY, np.nan])
REWARDS = st.lists(st.sampled_from([0, 1]) | st.floats(-1e4, 1e4), min_size=1, max_size=5)


@given(st.lists(STEP, min_size=1, max_size=6), REWARDS, st.integers(0, 9))
def test_any_clock_delay_and_masks_leave_it_sound_when_its_history_fills(steps, rewards, delay):
    """As plain Python, a step outside an array raises."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(history_module, "_ROOM", -36)  # Which leaves 12 entries.
        policy = make("auto_context", 3, 40)
    rng, time, arms = np.random.default_rng(0), 1.7e9, []
    for t, step in enumerate(np.resize(steps, 40)):
        time += np.nan_to_num(step)
        live = (rng.random(3) < 0.7) | (np.arange(3) == t % 3)
        policy.observe(t, time + 0 * step, np.zeros(0))
        arms.append(policy.select(t, rng, live))
        assert live[arms[-1]]
        if t >= delay:
            policy.update(t - delay, arms[t - delay], float(rewards[t % len(rewards)]))
        assert np.isfinite([policy.means, policy.variances]).all()
