"""The policies of nsbench/policies/literature, as plain Python, against cases worked out by other means."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cell, fed, make

from nsbench.policies.literature.coin import new_coin

P1 = np.array([[0.3, 0.5, 0.9], [0.3, 0.2, 0.9], [0.3, 0.2, 0.1], [0.7, 0.2, 0.1], [0.7, 0.5, 0.1]])
HISTORIES = st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0.0, 1.0])), min_size=1, max_size=60)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def driven(policy, reward_of, rounds, delay=0):
    """The arms that it plays, when round t's reward is `reward_of(t, arm)`."""
    rng, arms = np.random.default_rng(0), []
    for t in range(rounds):
        arms.append(int(policy.select(t, rng)))
        if t >= delay:
            policy.update(t - delay, arms[t - delay], float(reward_of(t - delay, arms[t - delay])))
    return arms


def alarm_rounds(policy):
    return policy.alarms.alarms_raised()[:, 0].tolist()


def test_a_coin_lands_on_the_reward_on_average(rng):
    coin = new_coin()
    coin.seed(rng)
    assert np.mean([coin.toss(0.3) for _ in range(5000)]) == pytest.approx(0.3, abs=0.02)
    assert [coin.toss(reward) for reward in (-2.0, 0.0, 1.0, 7.0)] == [False, False, True, True]


def test_active_ptw_gives_its_authors_figures(rng):
    policy = make("active_ptw", n_arms=3, depth=4)
    chances = map(policy.learn, [0, 1, 0, 0, 2, 0, 0, 1], [1, 0, 1, 1, 0, 0, 0, 1])
    assert sum(map(math.log, chances)) == pytest.approx(-6.280348, abs=1e-6)
    stops = np.array([policy.uncut(level) for level in range(5)])
    shares = stops * np.cumprod([1, *(1 - stops[:-1])])
    assert shares == pytest.approx([0.260730, 0.086910, 0.489270, 0.108727, 0.036242], abs=1e-6)
    drawn = np.bincount([policy.draw_level(rng) for _ in range(4000)]) / 4000
    assert drawn == pytest.approx(shares / shares.sum(), abs=0.02)


def test_active_ptw_keeps_odds_beyond_the_range_of_a_float():
    def mixture(rewards):
        """ln of the probability of a block, from its definition."""
        ones, n = sum(rewards), len(rewards)
        whole = math.lgamma(ones + 0.5) + math.lgamma(n - ones + 0.5) - math.lgamma(n + 1) - math.log(math.pi)
        if n == 1:
            return whole
        return np.logaddexp(whole, mixture(rewards[: n // 2]) + mixture(rewards[n // 2 :])) - math.log(2)

    rewards, policy = [1] * 900 + [0] * 1148, make("active_ptw", depth=11)
    assert sum(math.log(policy.learn(0, reward)) for reward in rewards) == pytest.approx(mixture(rewards))
    assert policy.exponents[0] > 1


@pytest.mark.parametrize(("name", "factor"), [("dab_klucb", 1), ("qcd_plus", 4)])
def test_dab_and_qcd_restart_at_their_thresholds(name, factor):
    def entropy(p):
        return -p * math.log(p) - (1 - p) * math.log(1 - p)

    n = next(n for n in range(21, 40) if n * entropy(20 / n) >= math.log(factor * n**1.5 * 100))
    policy = fed(make(name, horizon=10_000), [(1, 0.5)] + [(0, 0.0)] * 20 + [(0, 1.0)] * (n - 20))
    memory = getattr(policy, "memory", policy)
    assert (alarm_rounds(memory), memory.tally.pulls.tolist()) == ([n], [0, 0])


@pytest.mark.parametrize("delay", [0, 4])
def test_dab_hides_forced_pulls_from_its_rule_and_forces_more_in_each_episode(delay):
    share = 100 * math.sqrt(3) / (2 * math.sqrt(500) * math.log(500) ** 2)
    policy = make("dab_klucb", n_arms=3, horizon=500, explore_scale=100)
    arms = driven(policy, lambda t, arm: arm == 2, 80, delay)
    assert math.ceil(3 / share) == 30
    assert arms[:3] == arms[30:33] == arms[60:63] == [0, 1, 2]
    assert policy.tally.total[0] == 80 - delay - 9

    policy = make("dab_klucb", n_arms=3, horizon=500, explore_scale=100)
    arms = driven(policy, lambda t, arm: arm == 2 and t < 70, 130, delay)
    (alarm,), period = alarm_rounds(policy), math.ceil(3 / share / math.sqrt(2))
    start = alarm + delay + 1
    assert arms[start : start + 3] == arms[start + period : start + period + 3] == [0, 1, 2]
    assert policy.period[0] == period


@given(HISTORIES, st.integers(2, 20))
def test_a_duel_is_against_the_leaders_latest_rewards(history, window):
    policy = fed(make("sw_lb_sda", n_arms=3, window=window), history)
    own, leaders = ([reward for arm, reward in history[-window:] if arm == side] for side in (0, 1))
    if own and leaders:
        assert policy.beats(0, 1) == (np.mean(own) >= np.mean(leaders[-len(own) :]))


def test_lb_sda_keeps_a_hopeless_arm_at_its_floor_and_follows_a_change():
    arms = driven(make("sw_lb_sda", horizon=400, window=50), lambda t, arm: arm == (t >= 200), 400)
    assert arms[100:200].count(1) == 4  # (ln 50)^(1/3) is 1.6, so two in each window.
    assert arms[300:].count(0) == 4


def test_lb_sda_tries_a_neglected_arm_when_the_leader_is_stalled(rng):
    policy = fed(make("sw_lb_sda", n_arms=3, window=20), [(0, 0.5)] * 10 + [(1, 0.9)] * 3 + [(2, 0.1)] * 3)
    arms = [policy.select(t, rng) for t in range(30)][3:]
    wait = int(2 * math.log(20) ** 2)
    assert arms[:wait] == [1] * wait
    assert sorted(arms[wait : wait + 2]) == [1, 2]


@pytest.mark.parametrize(("growth", "pulls"), [(2, [2728, 256, 2016]), (1.1, [2768, 202, 2030])])
def test_raw_ucb_gives_its_authors_pulls(growth, pulls):
    policy = make("eff_raw_ucb", n_arms=3, horizon=5000, growth=growth)
    assert np.bincount(driven(policy, lambda t, arm: P1[t // 1000, arm], 5000)).tolist() == pulls


@given(HISTORIES.map(lambda history: history[:9]), st.booleans())
def test_changepoint_ts_has_the_posterior_of_all_segmentations(history, per_arm):
    hazard, policy = 0.2, fed(make("changepoint_ts", n_arms=3, hazard=0.2, per_arm=per_arm), history)

    def likelihood(segment):
        counts, product = Counter(segment), 1.0
        for arm in [0] if per_arm else range(3):
            ones, zeros = counts[arm, 1.0], counts[arm, 0.0]
            product *= math.factorial(ones) * math.factorial(zeros) / math.factorial(ones + zeros + 1)
        return product

    def last_segments(stop):
        """For each start of the segment that ends at `stop`, the probability of the rewards so far."""
        before = [1.0, *(hazard * sum(last_segments(start)) for start in range(1, stop))]
        return [
            p * (1 - hazard) ** (stop - s - 1) * likelihood(history[s:stop]) for s, p in enumerate(before)
        ]

    joint = np.array(last_segments(len(history)))
    expected = [*((1 - hazard) * joint / joint.sum()), hazard]
    assert policy.weights[0, : len(expected)] == pytest.approx(expected)


def test_changepoint_ts_drops_the_lightest_old_hypothesis():
    policy = fed(make("changepoint_ts", hazard=0.1, hypotheses=2), [(0, 1.0), (0, 1.0)])
    assert (policy.weights[0].tolist(), policy.pulls[0].tolist()) == (pytest.approx([0.9, 0.1]), [2, 0])


def test_master_with_one_learner_is_ucb(monkeypatch):
    policy, means = make("master", n_arms=3, horizon=300), [0.1, 0.9, 0.4]
    monkeypatch.setattr(type(policy), "rho", lambda self, rounds: 1.0 if rounds >= 256 else 1e30)
    pulls, expected = np.zeros(3), []
    for t in range(300):
        pulls *= t != 256  # The second block keeps nothing.
        index = means * (pulls > 0) + 2 * np.sqrt(math.log(300**2) / np.maximum(1, pulls))
        expected.append(index.argmax())
        pulls[expected[-1]] += 1
    assert driven(policy, lambda t, arm: means[arm], 300) == expected


def test_master_starts_learners_at_their_rates_and_gives_each_its_own_late_rewards(rng):
    policy, shortest = make("master", horizon=4096, first_order=10), 0
    for t in range(1024):
        policy.select(t, rng)
        shortest += policy.born[0] == t
    rho = [math.sqrt(size) + size for size in 2 * math.log(4096**2) / np.array([1024, 1])]
    assert shortest == pytest.approx(1024 * rho[0] / rho[1], abs=5)
    chosen = [
        (arm, notes[0]) for arm, notes in zip(policy.pending.arms[:1024], policy.pending.notes, strict=False)
    ]
    fed(policy, [(arm, 1.0) for arm, _ in chosen])
    assert policy.pulls[10].sum() == sum(order == 10 for _, order in chosen) < 1024


@pytest.mark.parametrize("later", [-300.0, 300.0])
def test_each_of_masters_tests_can_fire_but_not_at_their_own_scale(later):
    for scale, fires in ((1.0, False), (0.01, True)):
        policy = make("master", horizon=256, test_scale=scale)
        driven(policy, lambda t, arm: 0.5 if t < 100 else later, 256)
        assert [t >= 100 for t in alarm_rounds(policy)[:1]] == [True] * fires


def test_adswitch_drops_an_arm_when_the_gap_shows_and_restarts_when_a_mean_moves():
    policy = make("adswitch", horizon=1000)
    arms = driven(policy, lambda t, arm: (0.5, 1.0)[arm] * (t < 300 or arm == 0), 600)
    pulls = next(n for n in range(2, 99) if math.sqrt(math.log(1000) / (n - 1)) < 0.5)
    assert arms[: 2 * pulls + 4] == [0, 1] * pulls + [1] * 4
    (alarm,) = alarm_rounds(policy)
    assert 300 < alarm < 400
    assert policy.gaps.tolist() == [0, 0.5]


def test_adswitch_checks_a_dropped_arm_and_sees_it_rise():
    policy = make("adswitch", horizon=1000, explore_scale=2.35)
    arms = driven(policy, lambda t, arm: 0.5 if arm else t >= 200, 1000)
    assert 200 < alarm_rounds(policy)[0] < 600
    assert policy.gaps.tolist() == [0, 0.5]
    assert 0 in arms[100:600]


@pytest.mark.parametrize("delay", [0, 25])
def test_bob_pays_exp3_for_each_block(delay):
    policy = make("bob", horizon=100)
    assert (policy.length, policy.windows.tolist()) == (20, [1, 2, 7, 20])
    driven(policy, lambda t, arm: 1.0, 20 + delay, delay)
    gamma = math.sqrt(4 * math.log(4) / ((math.e - 1) * 5))
    pay = 0.5 + 20 / (40 + 2 * math.sqrt(20 * math.log(100 / math.sqrt(20))))
    weights = policy.chooser.weights
    assert weights.max() / weights.min() == pytest.approx(math.exp(gamma * pay))


def test_each_block_of_bob_is_a_fresh_sw_ucb():
    policy, rng, windows = make("bob", n_arms=3, horizon=400), np.random.default_rng(0), set()
    for t in range(400):
        arm = policy.select(t, rng)
        if t % 60 == 0:
            windows.add(window := int(policy.window[0]))
            plain = make("sw_ucb", n_arms=3, horizon=400, window=window)
        assert arm == plain.select(t, rng)
        for learner in (policy, plain):
            learner.update(t, arm, P1[t // 80, arm])
    assert len(windows) > 2


def test_the_kalman_filter_by_hand_and_a_late_choice():
    policy = make("kalman_ts", level=0.5, persistence=0.6, step=0.8, sigma=1.0)
    policy.update(0, 0, 2.5)  # The first variance is 1, so the gain is ½.
    assert policy.beliefs.of(0, *policy.beliefs.ahead(1)) == pytest.approx((1.1, 0.36 * 0.5 + 0.64))
    assert policy.beliefs.of(0, *policy.beliefs.ahead(2)) == pytest.approx((0.86, 0.36 * 0.82 + 0.64))
    assert policy.beliefs.of(1, *policy.beliefs.ahead(2)) == pytest.approx((0.5, 1.0))
    assert policy.spread(0.25) == 0.5


def test_predictive_sampling_lies_between_thompson_sampling_and_greed():
    assert make("predictive_sampling", persistence=1.0, step=0.0).spread(0.25) == 0.5
    assert make("predictive_sampling", persistence=0.0).spread(0.25) == 0.0
    # b = 1.28, and x = (1.28 + 1.6) / 2.
    policy = make("predictive_sampling", persistence=0.6, step=0.8, sigma=1.0)
    assert policy.spread(1.0) ** 2 == pytest.approx(0.36 / (0.36 + 1.44))


def test_ar2_by_hand():
    policy = make("ar2", persistence=0.9, sigma=0.25)
    arms = driven(policy, lambda t, arm: (0.9, 0.6)[arm], 20)  # On its scale, 0.8 and 0.2.
    widths = {u: 0.25 * math.sqrt((0.81 - 0.81**u) / 0.19) for u in range(1, 20)}
    assert all(0.72 - 0.2 * 0.9**u > width for u, width in widths.items())
    assert arms == [0, 0, 1] + [0] * 17
    assert policy.beliefs.variances == pytest.approx([0, widths[18] ** 2])
    assert policy.beliefs.means == pytest.approx([0.72, 0.2 * 0.9**18])

    arms = driven(make("ar2", persistence=0.9, sigma=0.25, c1=1.6), lambda t, arm: (0.9, 0.6)[arm], 20)
    wait = next(u for u, width in widths.items() if 0.72 - 0.2 * 0.9**u <= 1.6 * width)
    assert wait == 5  # Marked in an even round, it waits for the next odd one.
    assert np.flatnonzero(arms).tolist() == [2, 8, 14]


@pytest.mark.parametrize("name", ["kalman_ts", "predictive_sampling", "ar2"])
def test_a_policy_that_is_given_a_model_is_marked(name):
    assert cell("autoregressive", name).told == ""
    assert cell("autoregressive", {name: {"persistence": 0.9}}).told == "a model of the drift"
