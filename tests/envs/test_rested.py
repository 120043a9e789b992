"""Rested arms: the best allocation against brute force, the engine's accounts, and R-ed-UCB."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cell, fed, make, means_of, play

import nsbench
from nsbench.envs import allocations
from nsbench.envs.allocations import best_allocation
from nsbench.envs.custom import CustomRestless


def earned(means, pulls):
    return sum(means[:count, arm].sum() for arm, count in enumerate(pulls))


def brute_force(means, total):
    counts = itertools.product(range(total + 1), repeat=means.shape[1])
    return max(earned(means, pulls) for pulls in counts if sum(pulls) == total)


@st.composite
def tables(draw):
    rng, horizon = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 7))
    shapes = [np.sort, lambda x: np.sort(x)[::-1], np.copy, lambda x: np.full_like(x, x[0])]
    chosen = draw(st.lists(st.sampled_from(shapes), min_size=2, max_size=4))
    return np.column_stack([shape(rng.integers(-2, 6, horizon) / 5) for shape in chosen])


@given(tables())
def test_the_best_allocation_is_that_of_brute_force(means):
    optimum = best_allocation(means)
    assert optimum.totals == pytest.approx([brute_force(means, total) for total in range(len(means) + 1)])
    assert (optimum.pulls.sum(), earned(means, optimum.pulls)) == pytest.approx(
        (len(means), optimum.totals[-1])
    )


@given(tables(), st.integers(2, 3))
def test_an_allocation_in_lots_can_be_played(means, lot):
    optimum = best_allocation(means, lot)
    assert (optimum.pulls.sum(), earned(means, optimum.pulls)) == pytest.approx(
        (len(means), optimum.totals[-1])
    )
    assert optimum.totals[-1] <= brute_force(means, len(means)) + 1e-9


class Wearing:
    def rested_means(self, pulls):
        return [1.0 if pulls < 2 else 0.0, 0.25]


class ByArray:
    def rested_means(self, pulls):
        return [1.0 if pulls[0] < 2 else 0.0, 0.25]


class First:
    def select(self, t, rng, available):
        return int(np.argmax(available))

    def update(self, t, arm, reward):
        pass


@pytest.mark.parametrize("env", [Wearing, ByArray])
def test_regret_is_against_the_most_that_so_many_pulls_could_earn(env):
    arrays = play({env: {"horizon": 5}}, First)
    assert arrays["regret"][0].tolist() == [0, 0, 0.25, 0.5, 0.75]
    assert arrays["totals"][0].tolist() == [0.75, 0.75, 2, 2]  # The last two: reward, and optimal pulls.


@pytest.mark.parametrize("name", ["rested_rotting", "rested_rising"])
def test_a_runs_regret_follows_from_its_counts_of_pulls_across_blocks(name):
    env = {name: {"horizon": 1000, "n_arms": 40, "instance": 3, "batch": 4}}
    arrays, means = play(env, "thompson"), cell(env).env.curves(np.random.default_rng(3))
    best = np.sort(means, axis=None)[-1000:].sum() if "rotting" in name else means.sum(axis=0).max()
    assert arrays["totals"][0, 0] == pytest.approx(best - earned(means, np.bincount(arrays["arm"][0])))
    assert arrays["regret"].min() > -1e-3
    assert (np.sign(np.diff(means, axis=0)) != (1 if "rotting" in name else -1)).all()


def test_the_best_fixed_arm_is_optimal_where_all_rise():
    assert not play({"rested_rising": {"horizon": 800}}, "best_fixed_arm", range(6))["totals"][:, :2].any()


class Humped:
    def rested_means(self, pulls):
        return [0.5 + 0.4 * np.sin(pulls / 9), 0.5]

    def rested_rewards(self, pulls, rng):
        return [100 + pulls, 0]


class Pausing(Wearing):
    def available(self, t):
        return [t > 0, True]


def test_it_says_when_regret_is_against_something_else(monkeypatch):
    assert cell({Humped: {"horizon": 100}}).env.warnings() == []
    assert play({Humped: {"horizon": 3}}, First)["totals"][0, 2] == 100 + 101 + 102
    monkeypatch.setattr(allocations, "_MOST_SUMS", 200)
    assert "in lots of 5 pulls" in cell({Humped: {"horizon": 100}}).env.warnings()[0]
    assert "if no arm were ever absent" in cell({Pausing: {"horizon": 3}}).env.warnings()[0]
    assert play({Pausing: {"horizon": 3}}, First)["regret"][0].tolist() == [0.75, 0.75, 0]


def test_regret_against_lots_is_the_same_however_often_it_is_recorded(monkeypatch):
    """Arm 0 is best throughout. Within a lot it is ahead of the straight line that it is measured against."""

    class Saw:
        def rested_means(self, pulls):
            return [0.9 - 0.1 * (pulls % 5), 0.1 * (pulls % 2)]

    monkeypatch.setattr(allocations, "_MOST_SUMS", 200)
    for points in (1, 100):
        totals = play({Saw: {"horizon": 100}}, First, curve_points=points)["totals"]
        assert totals[0, 0] == pytest.approx(0, abs=1e-9)


def flat(self, t):
    return [0.5, 0.5]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"means": flat, "update": flat}, r"never calls Env.update.*rested_means\(pulls\)"),
        ({"means": flat, "update": lambda self: self.counts.update([0])}, "never calls Env.update"),
        ({"means": lambda self, t: {}.update() or [0, 1], "update": flat}, "never calls Env.update"),
        ({"means": lambda self, pulls: [0.5, 0.5]}, "is given the round, and not the pulls"),
        ({"means": flat, "context": lambda self, rng: [1]}, r"as context\(t, rng\)"),
        ({"rested_means": lambda self, pulls: [0.5, 1 / pulls]}, r"rested_means\(0\) failed with Zero"),
        (
            {"rested_means": lambda self, pulls: [[1, 0], [0, 1]][pulls]},
            r"rested_means\(2\) failed with Index",
        ),
        ({"rested_means": lambda self, pulls: np.ones(2) * 0.9 ** (np.sum(pulls) - pulls)}, "other arms"),
        ({"means": flat, "step": flat}, "never calls Env.step"),
        ({"means": flat, "reward": flat}, r"give rewards\(t, rng\)"),
        ({"means": flat, "get_context": flat}, "Did you mean context"),
        ({"means": flat, "availble": flat}, "Did you mean available"),
        ({"rested_means": flat, "update": flat}, "counts the pulls itself"),
        ({"rested_means": flat, "means": flat}, "keep one"),
        ({"rested_means": flat, "rewards": flat}, "rested_rewards"),
        ({"rested_means": lambda self, pulls: [0.5, 0.5 + pulls / 4]}, r"rested_means\(3\) gave 1.25"),
        ({"rested_means": lambda self, pulls: [1 / (1 + pulls[1]), 0.5]}, "arm 0 changed with other arms"),
        ({"rested_means": lambda self, pulls: [0.5 for _ in pulls]}, "give the class n_arms"),
    ],
)
def test_a_class_that_would_not_be_played_as_meant_is_refused(methods, message):
    with pytest.raises(nsbench.UsageError, match=message):
        cell({type("Env", (), methods): {"horizon": 50}})


def test_helpers_may_have_any_name():
    class Walking(dict):
        def update(self):
            self["level"] = 0.5

        def context(self, t):
            return "weekday"

        def describe(self):
            pass

        def means(self, t):
            self.update()
            return [self["level"], 0.2 * (self.context(t) == "weekday")]

    env = cell({Walking: {"horizon": 5}}).env
    assert env.context_shape == (0,) and "policies get no context" in env.warnings()[0]


def test_a_helper_may_be_called_from_a_property_a_cached_method_or_a_subclass():
    class Base:
        def step(self):
            return 0.25

        @staticmethod
        def draw():
            return 0.5

        def features(self):
            return [Base.draw() for _ in range(2)]

        @functools.cached_property
        def first(self):
            return self.features()[0]

        def sample(self):
            return 2

    class Derived(Base):
        @property
        def second(self):
            return super().step()

        @functools.cache  # noqa: B019
        def means(self, t):
            return [self.first, self.second * self.sample()]

    assert means_of(CustomRestless(Derived(), 1)).tolist() == [[0.5, 0.5]]


@given(st.lists(st.floats(0, 1), min_size=4, max_size=40), st.sampled_from([0.25, 0.5]))
def test_r_ed_ucbs_index_is_its_formula(rewards, share):
    policy = fed(make("r_ed_ucb", window_share=share), [(0, reward) for reward in rewards])
    n, t, reward = len(rewards), 60, dict(enumerate(rewards, 1))
    h = int(share * n)
    projected = [reward[i] + (t - i) * (reward[i] - reward[i - h]) / h for i in range(n - h + 1, n + 1)]
    assert policy.index_of(0, t, 0.3) == pytest.approx(
        np.mean(projected) + 0.3 * (t - n + h - 1) / h**1.5, abs=1e-9
    )


def test_r_ed_ucb_prefers_the_arm_that_will_overtake():
    history = [(arm, 0.6 if arm == 0 else 0.01 * pull) for pull in range(1, 9) for arm in (0, 1)]
    policy = fed(make("r_ed_ucb", sigma=0.0), history)
    assert [policy.select(t, None) for t in (58, 60)] == [0, 1]
    assert make("r_ed_ucb", sigma=2.0, alpha=2.5).scale == 10
