import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr
from support import fed, make

from nsbench.policies import detectors, split_tests

DETECTORS = {
    "cusum": lambda: detectors.cusum(1, 1000, 50, 0.1, 5.0, 4),
    "page_hinkley": lambda: detectors.page_hinkley(1, 1000, 0.1, 5.0, 4),
    "mean_shift": lambda: detectors.mean_shift(1, 1000, 20, 0.3),
    "glr": lambda: split_tests.glr(1, 1000, 0.01, 1, 4),
    "adwin": lambda: split_tests.adwin(1, 0.001),
}


def first_alarm(detector, rewards):
    return next((n for n, reward in enumerate(rewards, 1) if detector.observe(0, reward)), None)


def stream(seed, after):
    rng = np.random.default_rng(seed)
    return 1.0 * (rng.random(160) < np.repeat([0.3, after], 80))


def splits(rewards):
    s, n = np.arange(1, len(rewards)), len(rewards)
    head = np.cumsum(rewards)[:-1]
    return s, n - s, head / s, (rewards.sum() - head) / (n - s)


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize(("before", "after"), [(0.9, 0.1), (0.1, 0.9)])
def test_silent_while_nothing_changes_and_quick_when_it_does(name, before, after):
    noise = np.random.default_rng(0).normal(0, 0.03, 600)
    detector = DETECTORS[name]()
    assert 500 < first_alarm(detector, np.repeat([before, after], [500, 100]) + noise) <= 520
    detector.reset(0)
    assert first_alarm(detector, after + noise) is None


def test_alarm_times_by_hand():
    jump = [0.0] * 60 + [1.0] * 60
    assert first_alarm(DETECTORS["cusum"](), jump) == 66  # Six steps of 0.9 pass 5.
    assert first_alarm(DETECTORS["mean_shift"](), jump) == 64  # Four tenths pass 0.3.


@given(seed=st.integers(0, 1000), after=st.floats(0, 1))
def test_glr_on_the_hull_equals_glr_on_every_split(seed, after):
    def kl(p, q):
        return rel_entr(p, q) + rel_entr(1 - p, 1 - q)

    def fires(rewards):
        older, newer, first, second = splits(rewards)
        statistic = older * kl(first, rewards.mean()) + newer * kl(second, rewards.mean())
        return (statistic >= math.log(3 * len(rewards) ** 1.5 / 0.01)).any()

    rewards = stream(seed, after)
    expected = next((n for n in range(2, 161) if fires(rewards[:n])), None)
    assert first_alarm(DETECTORS["glr"](), rewards) == expected


@given(seed=st.integers(0, 1000), after=st.floats(0, 1))
def test_adwin_on_the_hull_equals_adwin_on_every_split(seed, after):
    def fires(rewards):
        older, newer, first, second = splits(rewards)
        return (abs(first - second) > np.sqrt(math.log(1000) / 2) * (older**-0.5 + newer**-0.5)).any()

    rewards = stream(seed, after)
    expected = next((n for n in range(2, 161) if fires(rewards[:n])), None)
    assert first_alarm(DETECTORS["adwin"](), rewards) == expected


def test_a_smooth_trend_that_fills_the_hull_is_still_detected():
    detector = DETECTORS["glr"]()
    assert 200 < first_alarm(detector, np.linspace(0, 1, 2000)) < 1000
    assert detector.hulls.sizes.max() == split_tests.MAX_CORNERS


@pytest.mark.parametrize(
    ("name", "params", "kept"),
    [
        ("ads_ts", {}, [0, 6]),  # The rounds since the jump, in which only arm 1 was played.
        ("adr_ts", {}, [0, 0]),
        ("ads_ts", {"restart": "per_arm"}, [10, 6]),
        ("adr_ts", {"restart": "per_arm"}, [10, 0]),
    ],
)
def test_what_an_alarm_forgets(name, params, kept):
    # sqrt(ln 1000 / 2)·(1 / sqrt(100) + 1 / sqrt(n)) first falls below 1 at n = 6.
    history = [(0, 0.5)] * 10 + [(1, 0.0)] * 100 + [(1, 1.0)] * 6
    assert fed(make(name, horizon=200, **params), history).memory.tally.pulls.tolist() == kept
