"""With many arms, compiled code takes other routes. They must lead to the same choices."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import play

from nsbench._compiler.argmax import MANY, first_highest
from nsbench._compiler.numba_compiler import compile_for

# Few distinct values, so that ties are the rule.
AWKWARD = st.sampled_from([-math.inf, -1.0, -0.0, 0.0, 0.5, math.nextafter(0.5, 1), math.inf, math.nan])


def compiled(scores):
    return compile_for(first_highest, (scores,))(scores)


@settings(deadline=None)
@given(st.integers(1, 3 * MANY).flatmap(lambda size: st.lists(AWKWARD, min_size=size, max_size=size)))
def test_the_first_highest_score_wins_and_nan_never_does(scores):
    scores = np.array(scores)
    assert compiled(scores) == first_highest(scores) == np.where(np.isnan(scores), -np.inf, scores).argmax()


@pytest.mark.parametrize("rest", [0.0, -math.inf, math.nan])
def test_every_place_can_win_and_none_beyond_the_end(rest):
    for size in range(MANY - 1, MANY + 10):
        scores = np.append(np.full(size, rest), [math.inf] * 8)[:size]
        assert compiled(scores) == 0
        for place in reversed(range(size)):
            scores[place] = 1.0
            assert compiled(scores) == place


@pytest.mark.parametrize("policy", ["fdsw_ucb", "fdsw_ts", "epsilon_greedy"])
def test_compiled_and_plain_runs_agree_on_many_arms(policy):
    env = {"obd_gradual": {"horizon": 400, "drift_length": 50}}
    fast, plain = play(env, policy), play(env, policy, compiled=False)
    assert all(np.array_equal(fast[key], plain[key]) for key in fast)
