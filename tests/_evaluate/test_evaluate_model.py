"""The statistics of `evaluate`, against cases worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from nsbench._common.clock import DAY, HOUR, MONDAY
from nsbench._engine.wrappers import AmongLiveArms
from nsbench._evaluate.intervals import median_interval
from nsbench._evaluate.log.history import history_of
from nsbench._evaluate.log.outliers import clip_outliers, outlier_days, stray_times
from nsbench._evaluate.log.rows import LogRows
from nsbench._evaluate.log.strata import strata_of
from nsbench._evaluate.log.weighting import correlation_within, sample_of
from nsbench._evaluate.model.likelihoods import Binomial
from nsbench._evaluate.model.pooling import pooled
from nsbench._evaluate.model.posterior import Posterior
from nsbench._evaluate.model.priors import Prior
from nsbench._evaluate.model.rates import RateModel
from nsbench._evaluate.ranking import Ranking
from nsbench._evaluate.significance.difference_test import difference_of
from nsbench._evaluate.significance.excesses import excesses_of
from nsbench._evaluate.simulation.ab_test import ab_test
from nsbench._evaluate.simulation.recommendation import choose, is_sure
from nsbench._evaluate.simulation.replay import CandidateRows, replay
from nsbench._evaluate.simulation.worlds import Worlds


def totals(clicks, trials, step=DAY, **options):
    """From [time, arm] tables. A cell with no trials has no row."""
    clicks, trials = np.broadcast_arrays(np.array(clicks, float), trials)
    time, arm = np.nonzero(trials)
    rows = LogRows(arm, clicks[time, arm], trials[time, arm], MONDAY + 1.0 * step * time)
    return history_of([str(arm) for arm in range(clicks.shape[1])], rows, **options)


def rows(arm, reward, **columns):
    rows = LogRows(np.array(arm), np.array(reward, float), np.ones(len(arm), int), **columns)
    return history_of([str(name) for name in range(max(arm) + 1)], rows)


def drawn(history, worlds=100):
    model = RateModel(history)
    return np.array([model.world(number).means for number in range(worlds)])


def as_if_even(history):
    """Each arm's rate and its number of plain trials."""
    sample = sample_of(history, history.rows.reward)
    total, trials = pooled(sample, np.zeros_like(history.timeline.period), len(history.arms))
    return (total / trials).ravel(), trials.ravel()


def test_ample_totals_give_the_binomial_standard_error():
    means = drawn(totals([[20_000_000, 30_000_000, 900_000_000]], 1_000_000_000), 400)[:, 0]
    rates = np.array([0.02, 0.03, 0.9])
    assert means.mean(axis=0) == pytest.approx(rates, rel=1e-4)
    assert means.std(axis=0) == pytest.approx(np.sqrt(rates * (1 - rates) / 1e9), rel=0.25)


def test_a_shared_trend_and_turnover_are_no_difference():
    rates, trials = np.linspace(0.01, 0.04, 6)[:, None], np.full((6, 4), 1_000_000)
    trials[:3, 0] = trials[3:, 1] = 0  # Over their lives, a has twice the rate of b.
    means = drawn(totals(np.random.default_rng(1).binomial(trials, rates), trials))
    assert np.mean(np.ptp(means, axis=2).max(axis=1) < 1e-8) > 0.5
    assert means.mean(axis=(0, 2)) == pytest.approx(rates[:, 0], rel=0.02)


def test_noise_among_many_thin_arms_is_shrunk_and_a_lone_winner_is_not():
    clicks = np.random.default_rng(2).binomial(1000, 0.02, (1, 25))
    assert clicks.max() > 1.3 * clicks.mean()
    assert drawn(totals(clicks, 1000)).mean(axis=0).max() < 1.1 * clicks.mean() / 1000
    clicks[0, 0], error = 60, np.sqrt(0.06 * 0.94 / 1000)
    assert drawn(totals(clicks, 1000)).mean(axis=0)[0, 0] == pytest.approx(0.06, abs=error)


def test_a_swap_is_found():
    rates = np.repeat([[0.06, 0.03], [0.03, 0.06]], 4, axis=0)
    means = drawn(totals(np.random.default_rng(3).binomial(3000, rates), 3000), 40)
    assert means.mean(axis=0) == pytest.approx(rates, rel=0.2)


def test_one_huge_order_makes_no_winner():
    rng = np.random.default_rng(4)
    arm, revenue = np.arange(8000) % 2, rng.lognormal(3, 1, 8000) * (rng.random(8000) < 0.03)
    revenue[0] = 20_000
    assert revenue[arm == 0].mean() > 4 * revenue[arm == 1].mean()
    means = drawn(rows(arm, revenue))[:, 0]
    assert np.mean(means[:, 0] > means[:, 1]) < 0.9


@pytest.mark.parametrize(
    "values", [[[0, 0, 10], [0, 0, 30]], [[1, 2, 3], [1, 5, 5]], [[-5, 0, 20], [0, 8, 1]]]
)
def test_rewards_are_drawn_around_the_arms_means(values):
    env = Worlds(RateModel(rows(np.repeat([0, 1], 6000), np.repeat(values, 2000))), 16_000)
    (block,) = env.blocks(np.random.default_rng(0))
    assert block.means[0] == pytest.approx(np.mean(values, axis=1), rel=0.1)
    assert block.draws.mean(axis=0) == pytest.approx(block.means[0], rel=0.03)


@pytest.mark.slow
@given(st.lists(st.tuples(st.integers(0, 9), st.floats(0, 1)), min_size=4, max_size=4), st.booleans())
def test_any_totals_give_valid_rates(cells, split):
    trials = np.array([10**power for power, _ in cells] + [10, 0])
    clicks = np.rint(trials * [*(rate for _, rate in cells), 0.5, 0])
    shape = (2, 3) if split else (3, 2)
    with np.errstate(divide="raise", invalid="raise"):
        means = drawn(totals(clicks.reshape(shape), trials.reshape(shape), periods=1), 3)
    assert ((means >= 0) & (means <= 1)).all()


def test_propensities_undo_a_biased_split():
    """Keen visitors click half the time and the others never. Nine in ten of the keen saw arm 0."""
    arm = np.repeat([0, 0, 0, 1, 1, 1], [450, 450, 100, 50, 50, 900])
    click = np.repeat([1, 0, 0, 1, 0, 0], [450, 450, 100, 50, 50, 900])
    chance = np.repeat([0.9, 0.1, 0.1, 0.9], [900, 100, 100, 900])
    plain, weighted = (as_if_even(rows(arm, click, propensity=p)) for p in (None, chance))
    assert plain[0] == pytest.approx([0.45, 0.05])
    assert weighted[0] == pytest.approx([0.25, 0.25])
    # Kish's size is 2000² / (900/0.81 + 100/0.01). Arm 1's clicks are all on heavy rows, so it gets less.
    variance = (50 * 100 * 0.75**2 + 50 * 100 * 0.25**2 + 900 / 0.81 * 0.25**2) / 2000**2
    assert weighted[1] == pytest.approx([360, 0.25 * 0.75 / variance])


def test_arms_are_pooled_as_if_they_had_met_the_same_visitors():
    """Arm 1 has twice the rate of arm 0 on both days, but most of its trials on the bad one."""
    rates, trials = as_if_even(totals([[900, 200], [10, 180]], np.array([[9000, 1000], [1000, 9000]])))
    assert rates[1] / rates[0] == pytest.approx(2, rel=0.005)
    # A split of 9 to 1 has 0.09 / 0.25 of an even split's information.
    assert trials.sum() == pytest.approx(20_000 * 0.36)


def test_with_two_arms_it_is_the_mantel_haenszel_test():
    """Agresti's eight clinics (Categorical Data Analysis, table 6.9), whose statistic is 6.38."""
    cured = [[11, 10], [16, 22], [14, 7], [2, 1], [6, 0], [1, 0], [1, 1], [4, 6]]
    patients = np.array([[36, 37], [20, 32], [19, 19], [16, 17], [17, 12], [11, 10], [5, 9], [6, 7]])
    history = totals(cured, patients, dated=True)
    excess, variance, *_ = excesses_of(history, sample_of(history, history.rows.reward)).whole()
    assert excess**2 / variance == pytest.approx([6.38, 6.38], abs=0.005)


def test_a_difference_that_reverses_over_the_day_is_shown():
    swing = 0.2 * np.sin(np.arange(14 * 24) * 2 * np.pi / 24)[:, None] * [1, -1]
    clicks = np.random.default_rng(0).binomial(100, 0.05 * (1 + swing))
    assert stats.binomtest(clicks[:, 0].sum(), clicks.sum()).pvalue > 0.05
    assert difference_of(totals(clicks, 100, HOUR, dated=True)).p_value < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize(("n_arms", "trials", "shock"), [(2, 500, 0), (300, 10, 0), (3, 5000, 0.2)])
def test_equal_arms_are_seldom_shown_to_differ(n_arms, trials, shock):
    rng = np.random.default_rng(0)
    logs = rng.binomial(trials, 0.02 * rng.lognormal(0, shock, (100, 14, n_arms)))
    assert sum(difference_of(totals(clicks, trials, dated=True)).is_shown for clicks in logs) <= 6


def test_totals_that_scatter_count_for_less():
    rows = LogRows(np.repeat([0, 1], 10), np.tile([400.0, 600.0], 10), np.full(20, 1000))
    assert difference_of(history_of(["a", "b"], rows)).scatter == pytest.approx(20 * 100**2 / 250 / 18)


def test_a_visitor_whose_rows_are_all_alike_counts_once():
    """Each arm has 200, and its mean uses up one."""
    user = np.repeat(np.arange(400), np.tile([1, 1, 9, 9], 100))
    history = rows(user // 200, user % 2, unit=user)
    assert as_if_even(history) == (
        pytest.approx([0.5, 0.5]),
        pytest.approx([199, 199]),
    )


def test_the_correlation_within_visitors_is_that_of_their_beta_distribution():
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(4000), rng.geometric(0.15, 4000))
    history = rows(user % 2, rng.random(len(user)) < rng.beta(1, 4, 4000)[user])
    found = correlation_within(sample_of(history, history.rows.reward), user)
    assert found.estimate == pytest.approx(1 / (1 + 4 + 1), abs=0.015)


@pytest.mark.parametrize("clicks", [0, 1, 4])
def test_a_thin_arms_evidence_is_its_integral(clicks):
    """Laplace's method alone is out by about 0.01, which 300 such arms would make 3."""
    likelihood = Binomial(np.array([[1e7], [clicks]], float), np.array([[1e9], [140]]))
    posterior = Posterior(likelihood, [Prior(spread * np.ones((1, 1)), spread, 1) for spread in (0, 0.8)])
    trend = posterior._trend[0]

    def chance(level):
        return stats.binom.pmf(clicks, 140, special.expit(level))

    prior = stats.norm(trend - (1 - 2 * special.expit(trend)) * 0.8**2 / 2, 0.8)
    exact = integrate.quad(lambda level: chance(level) * prior.pdf(level), -12, 2)[0] / chance(trend)
    assert np.diff(posterior._ordinary[:, 1]) == pytest.approx(np.log(exact), abs=0.004)


def test_strata_follow_the_clock_as_finely_as_the_traffic_allows():
    """A quiet hour stands whole, and a busy one is cut into quarters."""
    time = np.append(np.linspace(0, HOUR, 10, False), HOUR + np.linspace(0, HOUR, 100, False))
    stratum = strata_of(MONDAY + time, np.ones(110, int), dated=True)
    assert np.bincount(stratum).tolist() == [10, 25, 25, 25, 25]


def test_worlds_have_each_arms_pattern_by_hour_and_weekday():
    hour = np.arange(28 * 24)
    rates = np.column_stack([0.05 + 0.1 * (hour % 24 >= 18), 0.05 + 0.1 * (hour // 24 % 7 >= 5)])
    means = drawn(totals(np.random.default_rng(0).binomial(200, rates), 200, HOUR, dated=True), 20)
    assert np.abs(means.mean(axis=0) - rates).mean() < 0.006


def test_arms_that_never_met_are_ranked_with_that_doubt():
    """Arms 0 and 1 give way to 2 and 3, just as the rates double."""
    trials = np.repeat([[5000, 5000, 0, 0], [0, 0, 5000, 5000]], 7, axis=0)
    clicks = np.random.default_rng(0).binomial(trials, [0.02, 0.03, 0.04, 0.06])
    chances = Ranking(RateModel(totals(clicks, trials))).chance_best
    assert chances[[0, 2]].sum() < 0.01
    assert 0.1 < chances[1] < 0.9


def test_an_arm_that_has_lost_its_lead_is_not_the_best_at_the_end():
    rates = np.repeat([[0.06, 0.03], [0.03, 0.06]], [17, 3], axis=0)
    ranking = Ranking(RateModel(totals(np.random.default_rng(0).binomial(5000, rates), 5000)))
    assert (ranking.best, ranking.best_keeps_its_lead) == (0, False)
    assert ranking.table()["rate"].tolist() == pytest.approx(rates.mean(axis=0), rel=0.05)


def test_a_best_arm_that_was_switched_off_has_not_lost_its_lead():
    trials = np.repeat([[2000, 2000], [4000, 0]], [11, 3], axis=0)
    ranking = Ranking(RateModel(totals(np.random.default_rng(0).binomial(trials, [0.04, 0.06]), trials)))
    assert (ranking.shipped, ranking.best_keeps_its_lead, ranking.best_was_withdrawn) == ([1, 0], True, True)


def test_steady_arms_that_differ_have_no_cycle():
    clicks = np.random.default_rng(0).binomial(2000, [0.03, 0.05, 0.09], (28, 3))
    assert not RateModel(totals(clicks, 2000, dated=True)).has_cycles


def test_an_arm_whose_every_reward_is_the_lowest_has_that_mean():
    """Each view costs 0.1, and arm 0 never sells."""
    arm, sold = np.arange(4000) % 2, np.arange(4000) % 20 == 1
    means = drawn(rows(arm, 20 * sold - 0.1))[:, 0]
    assert means.mean(axis=0) == pytest.approx([-0.1, 1.9], abs=0.1)


def test_a_few_days_that_scatter_make_no_winner():
    logs = (rng := np.random.default_rng(0)).binomial(20_000, 0.05 * rng.lognormal(0, 0.1, (60, 5, 3)))
    assert sum(difference_of(totals(clicks, 20_000, dated=True)).is_shown for clicks in logs) <= 6


def test_a_paused_arm_is_absent_and_a_starved_one_is_live():
    paused = np.array([[300, 300]] * 3 + [[300, 0]] * 3 + [[300, 300]] * 3)
    assert (totals(paused // 10, paused).timeline.live == (paused > 0)).all()
    starved = np.array([[300, 300], [450, 150], [570, 30], [590, 10]] + [[600, 0]] * 5)
    timeline = totals(starved * [0.1, 0.0], starved).timeline
    assert timeline.live.all()
    assert (timeline.starved == (starved == 0)).all()
    retired_at_noon = np.array([[300, 300]] * 3 + [[570, 30]] + [[600, 0]] * 5)
    assert (
        totals(retired_at_noon * [0.1, 0.0], retired_at_noon).timeline.live == (retired_at_noon > 0)
    ).all()


def test_only_rows_far_beyond_the_rest_are_wild():
    orders = np.arange(1.0, 101)
    assert clip_outliers(np.append(orders, [150, 0])).max() == 150
    assert clip_outliers(np.append(orders, [-500, 5000, 6000])).tolist() == [*orders, 0, 100, 100]
    assert clip_outliers(np.append(orders, -orders[:30])).min() == -30
    days = np.arange(100.0)
    assert not stray_times(np.append(days, 250)).any()
    assert stray_times(np.append(days, [-20_000, 9000])).tolist() == [False] * 100 + [True] * 2
    clicks = np.random.default_rng(0).binomial(2000, 0.04, (14, 2))
    clicks[3] *= 4  # A sale, which lifts both arms.
    clicks[9, 0] *= 4
    assert np.flatnonzero(outlier_days(totals(clicks, 2000).rows)).tolist() == [18, 19]
    assert not outlier_days(totals(clicks, 2000, 7 * DAY).rows).any()
    assert not outlier_days(totals(clicks[:10], 2000).rows).any()  # It may not have passed.
    clicks[2, 0] *= 4  # It comes back a week later.
    assert not outlier_days(totals(clicks, 2000).rows).any()


def test_a_rare_arm_is_not_taken_for_a_late_one():
    arm = np.random.default_rng(5).choice(3, 6000, p=[0.6, 0.39, 0.01])
    arm[3000::2] = 3
    history = rows(arm, arm == 0, time=np.arange(6000.0))
    assert history.timeline.live[:, :3].all()
    assert history.timeline.traffic @ history.timeline.live[:, 3] == pytest.approx(3000, abs=24)


def test_worlds_play_the_logs_traffic_and_lifetimes():
    model = RateModel(totals([[9, 30, 0], [0, 90, 40]], np.array([[100, 100, 0], [0, 300, 300]])))
    env = Worlds(model, 80)
    (block,) = env.blocks(np.random.default_rng(0))
    assert block.available.tolist() == [[True, True, False]] * 20 + [[False, True, True]] * 60
    (a, b, _), (_, c, d) = model.world(0).means
    even, best = 10 * (a + b) + 30 * (c + d), 20 * max(a, b) + 60 * max(c, d)
    assert env.baselines(0, [[0]]) == pytest.approx((even, best - even, best - 20 * a - 30 * (c + d)))
    assert env.baselines(0, [[0, 1]])[2] == pytest.approx(best - 20 * a - 60 * c)
    assert not Worlds(model, 80, "always").has_absent_arms


def test_the_interval():
    assert median_interval(np.arange(1.0, 200)) == pytest.approx((100, 5, 195))
    # Among three, the logarithms reach t·s·√(4/3) either way.
    assert np.log1p(median_interval(np.expm1([0.1, 0.2, 0.3]))) == pytest.approx(
        [0.2, -0.2968, 0.6968], abs=1e-4
    )


def test_the_choice_is_the_first_option_that_is_about_as_good_as_the_best():
    gain, luck = pd.Series(np.linspace(0.2, 0.4, 100)), np.tile([0.1, -0.1], 50)
    assert choose({"ship": gain, "auto": gain * 1.1}, "ship") == "ship"
    assert choose({"ship": gain, "auto": gain * 1.2}, "ship") == "auto"
    assert choose({"auto": gain, "foresight": gain + 0.02}) == "foresight"
    assert choose({"auto": gain, "foresight": gain + 0.02 + luck}) == "auto"
    assert choose({}) is None
    assert (is_sure(gain - 0.21), is_sure(gain - 0.23)) == (True, False)


def test_ab_test_tries_a_later_arm_against_its_winner():
    policy, rng, arms = ab_test(3, 1000, 0.1), np.random.default_rng(0), []
    for t in range(1000):
        arms.append(policy.select(t, rng, np.array([True, True, t >= 400])))
        policy.update(t, arms[-1], arms[-1] / 2)
    # Two of three arms take 2/3 of a tenth of the 600 rounds that are left.
    assert [set(part) for part in np.split(arms, [100, 400, 440])] == [{0, 1}, {1}, {1, 2}, {2}]


def test_ab_test_starts_afresh_if_its_winner_retires_while_a_newcomer_is_tested():
    policy, rng, arms = ab_test(3, 1000, 0.1), np.random.default_rng(0), []
    for t in range(1000):
        arms.append(policy.select(t, rng, np.array([True, t < 402, t >= 400])))
        policy.update(t, arms[-1], [0.8, 0.9, 0.0][arms[-1]])
    assert (set(arms[402:460]), set(arms[470:])) == ({0, 2}, {0})


def test_ab_test_waits_for_its_rewards_commits_and_starts_again():
    policy, rng, live = ab_test(3, 100, 0.3), np.random.default_rng(0), np.ones(3, bool)
    arms = [policy.select(t, rng, live) for t in range(50)]
    assert set(arms[30:]) == {0, 1, 2}
    for t, arm in enumerate(arms):
        policy.update(t, arm, float(arm == 1))
    assert {policy.select(t, rng, live) for t in range(50, 60)} == {1}
    live[1], arms = False, []
    for t in range(60, 100):
        arms.append(policy.select(t, rng, live))
        policy.update(t, arms[-1], float(arms[-1] == 2))
    assert (set(arms[:12]), set(arms[12:])) == ({0, 2}, {2})


class FirstLive:
    def __init__(self):
        self.calls = []

    def select(self, t, rng, available):
        self.calls.append(t)
        return int(available.argmax())

    def update(self, t, arm, reward):
        self.calls.append((t, arm, reward))


@pytest.mark.parametrize(
    ("batch", "delay", "calls"),
    [
        (1, 0, [0, (0, 0, 0.1), 1, (1, 0, 0.2), 2, 3, (3, 1, 0.5), 4]),
        (40, 0, [0, 1, 2, (0, 0, 0.1), (1, 0, 0.2), 3, 4]),
        (1, 25, [0, 1, 2, (0, 0, 0.1), 3, (1, 0, 0.2), 4]),
    ],
)
def test_replay_keeps_the_rows_that_agree(batch, delay, calls):
    """Arm 0 retires at the fifth row, while round 2 waits for it."""
    arms, steps, live = (
        np.array([1, 0, 0, 1, 2, 1, 1]),
        np.repeat([0, 1], [4, 3]),
        np.array([[1, 1, 1], [0, 1, 1]]),
    )
    candidates = CandidateRows(
        np.arange(7) * 10, arms, np.arange(7) / 10, np.arange(7) + 100.0, steps, live > 0
    )
    times = np.zeros(7)
    policy, mask, kept = FirstLive(), np.ones((1, 3), bool), np.full(7, -1)
    player = AmongLiveArms(policy, mask, 0, mask[0].copy(), np.full(1, -1))
    assert replay(player, candidates, mask[0], times, batch, delay, kept, None)
    assert times[:5].tolist() == [100, 102, 103, 104, 106]  # Of the first row that each round could keep.
    assert kept.tolist() == [1, 2, -1, 5, 6, -1, -1]
    assert policy.calls == calls


@pytest.mark.parametrize("spread", [0, 0.3])
def test_differences_that_last_a_day_are_in_most_worlds_if_the_log_has_them(spread):
    rng = np.random.default_rng(0)
    rates = [0.04, 0.05, 0.06, 0.07] * rng.lognormal(0, spread, (200, 4))
    means = drawn(totals(rng.binomial(2000, rates), 2000))
    true, found = (each.max(axis=-1).mean(axis=-1) / each.mean(axis=(-2, -1)) for each in (rates, means))
    assert np.median(found) == pytest.approx(true, abs=0.04)
    assert found.min() == pytest.approx(0.07 / 0.055, abs=0.07)
