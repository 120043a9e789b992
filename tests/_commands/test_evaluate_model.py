"""The statistics of `evaluate`, against cases worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nsbench._commands.evaluate.ab_test import ab_test
from nsbench._commands.evaluate.evidence import evidence_of
from nsbench._commands.evaluate.history import Events, history_of
from nsbench._commands.evaluate.replay import Candidates, replay
from nsbench._commands.evaluate.uplift import Uplifts, estimate, uplifts_of
from nsbench._commands.evaluate.worlds import Model, World, Worlds
from nsbench._engine.players import AmongLiveArms


def totals(clicks, trials, **options):
    """From [day, arm] tables. A cell with no trials has no row."""
    clicks, trials = np.broadcast_arrays(np.array(clicks, float), trials)
    day, arm = np.nonzero(trials)
    events = Events(arm, clicks[day, arm], trials[day, arm], 1.0 * day)
    return history_of(list("abcdefghijklmnopqrstuvwxyz"[: clicks.shape[1]]), events, **options)


def rows(arm, reward, **columns):
    events = Events(np.array(arm), np.array(reward, float), np.ones(len(arm), int), **columns)
    return history_of([str(name) for name in range(max(arm) + 1)], events)


def drawn(history, worlds=100):
    model, rng = Model(history), np.random.default_rng(0)
    return np.array([model.draw(rng).means for _ in range(worlds)])


def test_ample_totals_give_the_binomial_standard_error():
    means = drawn(totals([[20_000_000, 30_000_000, 900_000_000]], 1_000_000_000), 400)[:, 0]
    rates = np.array([0.02, 0.03, 0.9])
    assert means.mean(axis=0) == pytest.approx(rates, rel=1e-4)
    assert means.std(axis=0) == pytest.approx(np.sqrt(rates * (1 - rates) / 1e9), rel=0.25)


def test_a_shared_trend_and_turnover_are_no_difference():
    rates, trials = np.linspace(0.01, 0.04, 6)[:, None], np.full((6, 4), 1_000_000)
    trials[:3, 0] = trials[3:, 1] = 0  # Over their lives, a has twice the rate of b.
    means = drawn(totals(np.random.default_rng(1).binomial(trials, rates), trials))
    assert np.mean(np.ptp(means, axis=2).max(axis=1) == 0) > 0.5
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
    env = Worlds(Model(rows(np.repeat([0, 1], 6000), np.repeat(values, 2000))), 4000)
    (block,) = env.blocks(np.random.default_rng(0))
    assert block.means[0] == pytest.approx(np.mean(values, axis=1), rel=0.1)
    for arm in range(2):
        rewards = [block.urns.draw(block.urn_of[0, arm], uniform) for uniform in np.arange(0.5, 4000) / 4000]
        assert np.mean(rewards) == pytest.approx(block.means[0, arm], rel=0.01)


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
    plain, weighted = (evidence_of(rows(arm, click, propensity=p)).chances for p in (None, chance))
    assert (plain.total / plain.trials).ravel() == pytest.approx([0.45, 0.05])
    assert (weighted.total / weighted.trials).ravel() == pytest.approx([0.25, 0.25])
    # Kish's size is 2000² / (900/0.81 + 100/0.01). Arm 1's clicks are all on heavy rows, so it gets less.
    variance = (50 * 100 * 0.75**2 + 50 * 100 * 0.25**2 + 900 / 0.81 * 0.25**2) / 2000**2
    assert weighted.trials.ravel() == pytest.approx([360, 0.25 * 0.75 / variance])


def test_totals_that_scatter_count_for_less():
    events = Events(np.repeat([0, 1], 10), np.tile([400.0, 600.0], 10), np.full(20, 1000))
    dispersion = 20 * 100**2 / 250 / 18
    assert evidence_of(history_of(["a", "b"], events)).chances.trials == pytest.approx(10_000 / dispersion)


def test_a_rare_arm_is_not_taken_for_a_late_one():
    arm = np.random.default_rng(5).choice(3, 6000, p=[0.6, 0.39, 0.01])
    arm[3000::2] = 3
    history = rows(arm, arm == 0, time=np.arange(6000.0))
    assert history.timeline.live[:, :3].all()
    assert history.timeline.traffic @ history.timeline.live[:, 3] == pytest.approx(3000, abs=24)


def test_worlds_play_the_logs_traffic_and_lifetimes():
    model = Model(totals([[9, 30, 0], [0, 90, 40]], np.array([[100, 100, 0], [0, 300, 300]])))
    env = Worlds(model, 80)
    played = [(b.start, len(b.draws), b.available.tolist()) for b in env.blocks(np.random.default_rng(0))]
    assert played == [(0, 20, [[True, True, False]]), (20, 60, [[False, True, True]])]
    means = np.array([[0.1, 0.3, 0.9], [0.9, 0.2, 0.4]])
    assert env.yardsticks(World(means, means, means)) == pytest.approx((20 * 0.2 + 60 * 0.3, 80 * 0.1))
    assert not Worlds(model, 80, "always").has_absent_arms


def test_uplift_and_its_interval():
    uplifts = uplifts_of(pd.DataFrame({"a": [10.0, 0.0]}), np.array([100.0, 50.0]), np.array([40.0, 0.0]))
    assert uplifts.of["a"].tolist() == [0.3, 0.0]
    assert estimate(np.arange(1.0, 200)) == pytest.approx((100, 5, 195))
    assert estimate(np.array([1.0, 2, 3])) == pytest.approx((2, 2 - 4.968, 2 + 4.968), abs=1e-3)  # t·s·√(4/3)


def test_the_choice_allows_for_the_number_of_policies():
    lucky = np.append(np.full(3, -0.01), np.linspace(0.1, 0.3, 196))
    others = {f"other{n}": np.full(199, -0.1) for n in range(5)}
    uplifts = Uplifts(pd.DataFrame({"lucky": lucky, "close": lucky[::-1] - 0.01, **others}), lucky)
    assert uplifts.choose(["lucky", "other0"]) == ("lucky", [])
    assert uplifts.choose(["close", "lucky"]) == ("lucky", ["close"])
    assert uplifts.choose(["lucky", *others]) is None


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
    candidates = Candidates(np.arange(7) * 10, arms, np.arange(7) / 10, steps, live > 0)
    policy, mask, kept = FirstLive(), np.ones((1, 3), bool), np.full(7, -1)
    player = AmongLiveArms(policy, mask, 0, mask[0].copy(), np.full(1, -1))
    assert replay(player, candidates, mask[0], batch, delay, kept, None)
    assert kept.tolist() == [1, 2, -1, 5, 6, -1, -1]
    assert policy.calls == calls
