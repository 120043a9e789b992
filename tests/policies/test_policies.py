"""Indices worked out by hand, reductions, and faults that other libraries have shipped."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from support import cell, fed, make, play

from nsbench._engine.oracle import Oracle
from nsbench.policies.memories import discounted, window_length
from nsbench.policies.rules import kl_ucb

RNG = np.random.default_rng(0)
HISTORY = [(0, 1.0), (1, 0.0), (0, 0.5), (0, 0.0), (1, 1.0)]
NOISY = {"switching": {"horizon": 600, "reward": "gaussian", "instance": 0}}
histories = st.lists(st.tuples(st.integers(0, 2), st.floats(0, 1)), min_size=1, max_size=40)


def scores(policy, t, memory="memory"):
    tally = getattr(policy, memory).tally
    return [
        policy.rule.score(tally, arm, policy.rule.level(tally, t), RNG) for arm in range(len(tally.pulls))
    ]


@pytest.mark.parametrize(
    ("name", "params", "expected"),
    [
        ("ucb1", {}, [0.5 + math.sqrt(2 * math.log(6) / 3), 0.5 + math.sqrt(math.log(6))]),
        ("ucb1", {"alpha": 1, "clock": "memory"}, [0.5 + math.sqrt(math.log(5) / n) for n in (3, 2)]),
        ("moss", {}, [0.5 + math.sqrt(math.log(50 / n) / n) for n in (3, 2)]),
        # Weights 1/16, 1/8, 1/4, 1/2, 1: every arm is discounted in every round.
        (
            "discounted_ucb",
            {"alpha": 1, "gamma": 0.5},
            [3 / 13 + math.sqrt(math.log(31 / 16) * 16 / 13), 8 / 9 + math.sqrt(math.log(31 / 16) * 8 / 9)],
        ),
        (
            "sw_ucb",
            {"alpha": 1, "window": 3},
            [0.25 + math.sqrt(math.log(3) / 2), 1 + math.sqrt(math.log(3))],
        ),
        (
            "sw_ucb",
            {"alpha": 1, "window": 2, "per_arm": True},
            [m + math.sqrt(math.log(4) / 2) for m in (0.25, 0.5)],
        ),
        (
            "variance_ucb",
            {"zeta": 1},
            [
                0.5 + math.sqrt(2 * v * math.log(6) / n) + 3 * math.log(6) / n
                for n, v in ((3, 1 / 6), (2, 1 / 4))
            ],
        ),
        ("ucb_tuned", {}, [0.5 + math.sqrt(math.log(6) / n / 4) for n in (3, 2)]),
    ],
)
def test_index_by_hand(name, params, expected):
    assert scores(fed(make(name, **params), HISTORY), 5) == pytest.approx(expected)


@pytest.mark.parametrize(("aggregate", "combine"), [("min", min), ("mean", np.mean), ("max", max)])
@given(history=histories)
def test_fdsw_plays_the_best_aggregate_of_its_two_views(aggregate, combine, history):
    policy = fed(make(f"fdsw_ucb_{aggregate}", 3, gamma=0.8, window=3), history)
    views = zip(scores(policy, len(history), "long"), scores(policy, len(history), "recent"), strict=True)
    combined = [combine(pair) for pair in views]
    assert combined[policy.select(len(history), RNG)] == pytest.approx(max(combined))


def test_adaptive_fdsw_trusts_the_view_that_predicts_better():
    after_a_jump = [(0, 0.2)] * 300 + [(0, 0.8)] * 50
    noise = [(0, reward) for reward in np.random.default_rng(0).random(600)]
    assert fed(make("fdsw_ucb_adaptive", window=3), after_a_jump).weight() > 0.99
    assert fed(make("fdsw_ucb_adaptive", window=3), noise).weight() < 0.01


def test_window_rules():
    assert window_length("sqrt", 100_000, 4, 1.0) == 1072
    assert window_length("sqrt", 100_000, 0, 1.0) == 2145
    assert window_length("linear", 100_000, 4, 0.1) == 2500


@pytest.mark.parametrize(
    ("policy", "same_as"),
    [
        ({"sw_ucb": {"window": 600, "clock": "round"}}, "ucb1"),
        ({"sw_ucb": {"window": 600, "clock": "round", "per_arm": True}}, "ucb1"),
        ({"discounted_ucb": {"gamma": 1, "clock": "round"}}, "ucb1"),
        ({"fdsw_ucb": {"gamma": 1, "window": 600}}, {"ucb1": {"alpha": 1, "clock": "memory"}}),
        ({"sw_klucb": {"window": 600, "clock": "round"}}, "kl_ucb"),
        ({"cusum_klucb": {"threshold": 1e9, "explore": 0, "clock": "round"}}, "kl_ucb"),
        ({"beta_swts": {"window": 600}}, "thompson"),
        ({"discounted_ts": {"gamma": 1}}, "thompson"),
        ({"exp3s": {"mixing": 0, "explore": 0.1}}, {"exp3": {"explore": 0.1}}),
        ({"rexp3": {"batch": 600}}, "exp3"),
    ],
)
def test_reduction(policy, same_as):
    first, second = (play(NOISY, which, compiled=False)["arm"] for which in (policy, same_as))
    assert np.array_equal(first, second)


@given(history=histories, window=st.integers(1, 8), per_arm=st.booleans())
def test_windows_hold_exactly_the_last_rewards(history, window, per_arm):
    tally = fed(make("sw_ucb", 3, window=window, per_arm=per_arm), history).memory.tally
    for arm in range(3):
        kept = [r for a, r in (history if per_arm else history[-window:]) if a == arm][-window:]
        assert tally.pulls[arm] == len(kept)
        assert tally.means[arm] == pytest.approx(np.mean(kept) if kept else 0, abs=1e-12)


def exact_bound(mean, budget):
    def excess(q):
        return special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q) - budget

    top = 1 - 1e-15
    return 1.0 if mean >= top or excess(top) <= 0 else optimize.brentq(excess, mean, top, xtol=1e-14)


@given(mean=st.floats(0, 1), budget=st.floats(1e-7, 30))
def test_kl_bound_agrees_with_a_root_finder(mean, budget):
    assert kl_ucb.upper_bound(mean, kl_ucb.entropy(mean), budget) == pytest.approx(
        exact_bound(mean, budget), abs=1e-8
    )


def test_kl_ucb_always_plays_the_highest_fresh_index():
    policy, rng = make("kl_ucb", 4, c=3), np.random.default_rng(1)
    for t in range(400):
        arm, tally = policy.select(t, rng), policy.memory.tally
        if t >= 4:
            level = math.log(t + 1) + 3 * math.log(math.log(t + 1))
            bounds = [exact_bound(m, level / n) for m, n in zip(tally.means, tally.pulls, strict=True)]
            assert bounds[arm] == pytest.approx(max(bounds), abs=1e-8)
        policy.update(t, arm, float(rng.random() < (0.05, 0.4, 0.5, 0.55)[arm]))


def test_an_unpulled_arms_index_keeps_rising():
    early, late = (scores(fed(make("ucb1"), [(1, 0.0)] + [(0, 1.0)] * n), n + 1)[1] for n in (5, 50))
    assert (early, late) == pytest.approx((math.sqrt(2 * math.log(7)), math.sqrt(2 * math.log(52))))


@pytest.mark.parametrize("name", ["variance_ucb", "ucb_tuned"])
@pytest.mark.parametrize("reward", [0.1, 0.3, 0.7])
def test_constant_rewards_give_no_nan(name, reward):
    assert np.isfinite(scores(fed(make(name), [(t % 2, reward) for t in range(999)]), 999)).all()


@pytest.mark.parametrize(("pulls", "successes"), [(0, 0), (3, 0), (10, 2.5), (400, 399)])
def test_thompson_draws_from_the_beta_posterior(pulls, successes):
    policy = fed(make("thompson"), [(0, successes / max(pulls, 1))] * pulls)
    draws = [scores(policy, pulls)[0] for _ in range(3000)]
    assert stats.kstest(draws, stats.beta(1 + successes, 1 + pulls - successes).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    "records",
    [[(30, 20), (4, 1), (12, 4.5), (0, 0)], [(200, 6), (60, 0), (90, 1), (40, 0)], [(9, 9), (3, 3), (9, 6)]],
)
def test_thompson_plays_each_arm_as_often_as_it_is_the_best(records):
    history = [
        (arm, successes / pulls) for arm, (pulls, successes) in enumerate(records) for _ in range(pulls)
    ]
    policy, rng = fed(make("thompson", len(records)), history), np.random.default_rng(0)
    played = np.bincount([policy.select(0, rng) for _ in range(20_000)]) / 20_000
    full_draws = [rng.beta(1 + successes, 1 + pulls - successes, 400_000) for pulls, successes in records]
    expected = np.bincount(np.argmax(full_draws, axis=0)) / 400_000
    assert (np.abs(played - expected) < 4 * np.sqrt(expected * (1 - expected) / 20_000)).all()


def test_exp3_update_by_hand():
    policy = make("exp3", explore=0.2)
    policy.select(0, RNG)
    policy.update(0, 1, 1.0)
    policy.select(1, RNG)
    assert policy.probabilities[1] == pytest.approx(0.8 * math.exp(0.2) / (1 + math.exp(0.2)) + 0.1)


@pytest.mark.parametrize("name", ["exp3", "exp3s"])
def test_exp3_does_not_overflow_on_a_long_horizon(name):
    env = {"piecewise": {"means": [[0.0, 1.0, 0.0]], "horizon": 1_000_000}}
    assert play(env, {name: {"explore": 0.3}})["totals"][0, 0] == pytest.approx(200_000, rel=0.02)


def test_gradient_bandit_update_by_hand():
    policy = make("gradient_bandit")
    for t, (arm, reward) in enumerate([(0, 0.0), (1, 1.0)]):
        policy.select(t, RNG)
        policy.update(t, arm, reward)
    assert policy.preferences == pytest.approx([-0.025, 0.025])


def test_explore_then_commit_never_changes_its_mind():
    env = {"piecewise": {"means": [[0, 1, 0], [1, 0, 1]], "change_points": [6], "horizon": 50}}
    arms = play(env, {"explore_then_commit": {"rounds": 6}}, compiled=False)["arm"][0]
    assert arms.tolist() == [0, 1, 2] * 2 + [1] * 44


def test_forced_exploration_reaches_every_arm():
    env = {"piecewise": {"means": [[1, 0, 0, 0]], "horizon": 1000}}
    arms = play(env, {"glr_klucb": {"explore": 0.1}}, compiled=False)["arm"][0]
    assert arms.reshape(-1, 40)[:, :4].tolist() == [[0, 1, 2, 3]] * 25


def test_best_fixed_arm_pays_what_the_table_says():
    # Arm 0 sums to 2300 and the best arms to 3500.
    assert play("piecewise_1", "best_fixed_arm", compiled=False)["totals"][0, 0] == pytest.approx(1200)


def test_restart_oracle_forgets_only_the_arm_that_changed():
    env = {"piecewise": {"means": [[0, 1, 0], [0, 1, 0.001]], "horizon": 100}}
    arms = play(env, "restart_oracle", compiled=False)["arm"][0]
    assert arms[49:52].tolist() == [1, 2, 1]


@given(history=histories, gamma=st.sampled_from([1e-7, 3e-13, 1e-60, 1e-150]))
def test_a_count_is_forgotten_in_the_very_round_that_it_fades(history, gamma):
    memory, pulls = discounted(3, 100, gamma, 0), np.zeros(3)
    for t, (arm, reward) in enumerate(history):
        memory.update(t, arm, reward)
        pulls = np.where(pulls * gamma > 1e-100, pulls * gamma, 0) + (np.arange(3) == arm)
        assert memory.tally.pulls.tolist() == pulls.tolist()
        assert not memory.tally.means[pulls == 0].any()


def test_kl_ucb_can_count_each_arms_level_from_its_own_restart():
    policy, rng = make("glr_klucb", clock="restart", level_scale=3.0, explore=0.0), np.random.default_rng(0)
    tally, rule = policy.memory.tally, policy.rule
    fed(policy, [(0, 0.0), (1, 0.0)] * 5).select(10, rng)
    tally.forget(0)
    assert policy.select(20, rng) == 0
    fed(policy, [(0, 0.0)] * 5)
    scores = [rule.score(tally, arm, rule.level(tally, 29), rng) for arm in (0, 1)]
    assert scores == pytest.approx([1 - 10 ** (-3 / 5), 1 - 30 ** (-3 / 5)])
    assert policy.select(29, rng) == 1


def test_the_variance_floor_holds_the_bonus_up_on_constant_rewards():
    policy = fed(make("variance_ucb", zeta=1.0, c=0.0, variance_floor=0.1), [(0, 0.5)] * 5)
    assert policy.rule.score(policy.memory.tally, 0, 4.0, None) == pytest.approx(0.5 + 0.4)


@pytest.mark.parametrize(("forgets", "pulls"), [("changed", [1, 0]), ("played", [0, 1])])
def test_the_oracle_forgets_the_arm_that_changed_or_the_one_that_it_played(forgets, pulls):
    found = cell(
        {"piecewise": {"means": [[0, 0], [0, 1]], "horizon": 4}}, {"restart_oracle": {"forgets": forgets}}
    )
    policy = found.job.policy.builder()(n_arms=2, horizon=4, oracle=Oracle(found.env, 0))
    assert fed(policy, [(1, 0.0), (0, 0.0)]).memory.tally.pulls.tolist() == pulls
