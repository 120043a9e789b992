"""auto's parts against hand calculations, and the filters that it reduces to. All run as plain Python."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import fed, make

from nsbench.policies.auto.arm_status import new_arm_status
from nsbench.policies.auto.bank import PRIOR, WEIGHT, Forecast, Hazard, Situation, jump_odds, jump_rate
from nsbench.policies.auto.hypotheses import Hypothesis, aged, informed, likelihood, merged
from nsbench.policies.auto.index import OptimisticIndex, Recheck
from nsbench.policies.auto.rewards import RewardProfile, click_variance, new_population, new_rewards

CLICKS, REALS = RewardProfile(True, 0.25, 1.0, 1.0), RewardProfile(False, 0.25, 1.0, 1.0)
STILL = {"drift_odds": 0, "prior_jumps": 0, "contagion": 0}
NOW = Situation(arm=0, gap=10, pulls=5, anchor=0.2, all_pulls=50, centre=0.45, spread=0.04, lead=0.6)


def shape_of(values):
    rewards = new_rewards()
    return [rewards.take_in(value) for value in values][-1]


def played(policy, reward_of, rounds):
    arms = []
    with np.errstate(divide="raise", over="raise", invalid="raise"):
        for t in range(rounds):
            arms.append(policy.select(t, None))
            policy.update(t, arms[-1], float(reward_of(t, arms[-1])))
    assert np.isfinite(policy.scores).all()
    return np.array(arms)


@pytest.mark.parametrize(
    ("values", "clicks"),
    [([1, 0, 1], True), ([0, 0, 0.3], True), ([0, 0.3, 0.6], False), ([0, 0, 0, -1, 2], False)],
)
def test_rewards_are_clicks_when_binary_or_mostly_zero(values, clicks):
    assert shape_of(values).clicks == clicks


def test_click_variance_is_that_of_zero_inflated_rewards():
    values = [0, 0, 0, 0.2, 0, 0.7, 0]
    shape = shape_of(values)
    assert shape.size == approx(0.45)
    assert click_variance(np.mean(values), shape) == approx(np.var(values))


def test_ageing_moves_toward_the_anchor_and_the_swing():
    after = aged(Hypothesis(1, 0.8, 0.1, 0), 0.5, 0.4, 2.0, 0.2)
    assert (after.centre, after.variance_ratio) == approx((0.6, 0.025 + 1.5 + 0.05))


def test_a_click_updates_a_beta_posterior():
    after, _ = informed(Hypothesis(0.5, 2 / 5, 1 / 5, 0), 0.9, 1.0, 1.0, CLICKS)  # Beta(2, 3) to Beta(3, 3).
    assert after[:3] == approx((0.5 * 0.9 * 2 / 5, 3 / 6, 1 / 6))


def test_other_rewards_have_a_student_likelihood():
    ours = likelihood(0.3, 1 / 0.1**2, 0.7, REALS) / likelihood(0.6, 1 / 0.2**2, 0.7, REALS)
    assert ours == approx(stats.t.pdf(0.7, 15, 0.3, 0.1) / stats.t.pdf(0.7, 15, 0.6, 0.2))


def test_merging_keeps_the_mean_and_variance():
    both = merged(Hypothesis(0.3, 0.0, 1.0, 0), Hypothesis(0.1, 4.0, 2.0, 1), 2.0, REALS)
    assert both == approx((0.4, 1.0, (0.75 * (2 + 1) + 0.25 * (4 + 9)) / 2, 0.25))


def test_the_jump_rate_is_the_mean_of_its_posterior():
    """A gamma prior of 0.5 jumps in 200 rounds, and 2 jumps seen in 800 more, integrated numerically."""
    rates = np.linspace(1e-9, 0.03, 30_001)
    posterior = stats.gamma.pdf(rates, 0.5, scale=1 / 200) * stats.poisson.pmf(2, 800 * rates)
    hazard = Hazard(prior_jumps=0.5, arm_rounds=1000, gap=20, warning=0.0)
    assert jump_rate(hazard, 2.0) == approx(np.average(rates, weights=posterior), rel=1e-4)
    # Over a short gap, the odds are those of a Poisson process having had an event.
    none = stats.poisson.pmf(0, 20 * jump_rate(hazard, 2.0))
    assert jump_odds(hazard, 2.0) == approx((1 - none) / none, rel=0.03)


def test_population_adds_two_imagined_arms():
    population, arm_status = new_population(0.1), new_arm_status(4, 100)
    for arm in range(3):  # The fourth has no reward yet, and so no say.
        arm_status.start(arm)
    population.follow(np.array([0.2, 0.5, 0.8, 9.0]), arm_status, REALS)
    assert [*population.centre, *population.spread] == approx([0.5, (0.18 + 2 * 0.1 * 0.25) / 4])


def test_the_index_is_the_mean_when_nothing_is_left_to_learn_or_to_gain():
    index = OptimisticIndex(optimism=2.0, patience=0.1, skew=0.5)
    for profile in (REALS, CLICKS):
        assert index.optimistic_mean(Forecast(0.2, 0.0, 0.09, 100), profile) == 0.2
        assert index.optimistic_mean(Forecast(0.2, 0.01, 0.09, 0), profile) == 0.2
    by_rounds = [index.optimistic_mean(Forecast(0.2, 0.01, 0.09, rounds), REALS) for rounds in (1, 10, 1000)]
    assert 0.2 < by_rounds[0] < by_rounds[1] < by_rounds[2]


def test_the_index_follows_a_change_of_units():
    index = OptimisticIndex(optimism=2.0, patience=0.1, skew=0.5)
    in_celsius = index.optimistic_mean(Forecast(20.0, 4.0, 9.0, 100), REALS)
    in_fahrenheit = index.optimistic_mean(Forecast(68.0, 4.0 * 1.8**2, 9.0 * 1.8**2, 100), REALS)
    assert in_fahrenheit == approx(32 + 1.8 * in_celsius)


def test_the_skew_brings_the_index_of_rare_clicks_to_the_beta_quantile():
    """With 3 clicks in 100, a normal bound falls short of the posterior's quantile at the same level."""
    posterior = stats.beta(3, 97)
    forecast = Forecast(posterior.mean(), posterior.var(), 0.03 * 0.97, 100_000)
    normal = OptimisticIndex(1.0, 0.1, 0.0).optimistic_mean(forecast, CLICKS)
    quantile = posterior.ppf(stats.norm.cdf((normal - posterior.mean()) / posterior.std()))
    skewed = OptimisticIndex(1.0, 0.1, 1 / 3).optimistic_mean(forecast, CLICKS)
    assert normal < 0.9 * quantile and skewed == approx(quantile, rel=0.07)


def test_recheck_multiplies_its_odds_by_the_likelihood_ratio():
    recheck = Recheck(np.zeros(1), 0.5, 2.25)
    recheck.weigh_reward(NOW, 0.01, 0.2, 0.16, 1.0, CLICKS)
    assert recheck.odds[0] == approx(0.01 * 0.8 / 0.2)
    recheck.weigh_reward(NOW, 0.02, 0.2, 0.16, 0.0, CLICKS)
    assert recheck.odds[0] == approx(0.06 * 0.2 / 0.8)
    bonus, per_pull = recheck.look_bonus(NOW, 0.005, 1e-4, 0.2, 0.16, 1000)
    assert [bonus, per_pull] == approx([0.5 * 0.02 * 0.05 * 200 / 2, 1 / 2])


def test_without_drift_or_jumps_it_keeps_sample_means():
    history = [(t % 2, reward) for t, reward in enumerate([0.3, 0.9, 0.5, 0.6, 0.1, 0.3])]
    assert fed(make("auto", **STILL), history).score_inputs.means == approx([0.3, 0.6])


def test_without_drift_or_jumps_clicks_give_beta_posteriors():
    history = [(0, 1.0), (1, 0.0), (0, 1.0), (1, 1.0), (0, 0.0), (1, 0.0), (0, 1.0)]
    assert fed(make("auto", **STILL), history).score_inputs.means == approx(
        [4 / 6, 2 / 5]
    )  # From Beta(1, 1).


def test_warm_up_lasts_until_two_rewards_differ():
    arms = played(make("auto", 3), lambda t, arm: arm == 1 and t > 5, 9)
    assert arms.tolist() == [0, 1, 2, 0, 1, 2, 0, 1, 1]


def test_it_counts_a_jump_and_warns_the_other_arms():
    noise = np.random.default_rng(0).normal(0, 0.02, 200)
    history = [(t % 2, (0.2, 0.8)[t % 2] + noise[t]) for t in range(200)]
    policy = fed(make("auto", 2, 1000), history)
    assert policy.bank.counted_jumps() < 0.1 and policy.bank.models[WEIGHT, 0] > policy.bank.models[PRIOR, 0]
    policy.update(200, 1, 0.4)
    assert policy.bank.counted_jumps() == approx(1, abs=0.1)
    assert policy.score_inputs.means[1] == approx(0.4, abs=0.01)
    assert policy.warnings[0] == approx(policy.contagion, rel=0.1)


def test_a_wave_moves_the_weight_off_the_still_model():
    history = [(t % 2, 0.5 + 0.3 * math.sin(t / 15 + t % 2)) for t in range(150)]
    assert fed(make("auto", 2, 1000), history).bank.models[WEIGHT, 0] < 1e-6


def test_only_the_recheck_finds_an_arm_that_overtakes_unseen():
    noise = np.random.default_rng(0).normal(0, 0.02, 700)

    def reward(t, arm):
        return (0.5, 0.2 if t < 150 else 0.8)[arm] + noise[t]

    assert played(make("auto", 2, 1000, drift_odds=0), reward, 700)[-50:].mean() > 0.9
    assert played(make("auto", 2, 1000, drift_odds=0, recheck=0), reward, 700)[-50:].mean() == 0


@pytest.mark.parametrize(("scale", "shift"), [(1024, -5000), (2**-30, 0)])
def test_choices_do_not_depend_on_the_units_of_reward(scale, shift):
    table = np.random.default_rng(0).normal([0.4, 0.5, 0.55], 0.2, (120, 3))
    plain = played(make("auto", 3, 120), lambda t, arm: table[t, arm], 120)
    assert (played(make("auto", 3, 120), lambda t, arm: table[t, arm] * scale + shift, 120) == plain).all()


@pytest.mark.parametrize(
    "reward",
    [
        lambda t, arm: 0.7,
        lambda t, arm: arm == 2,
        lambda t, arm: arm / 3,
        lambda t, arm: 1e9 if t == 20 else 0,
        lambda t, arm: t % 2 if t < 20 else -40.0 * arm,
    ],
)
def test_awkward_rewards_leave_it_finite(reward):
    played(make("auto", 3, 60), reward, 60)
