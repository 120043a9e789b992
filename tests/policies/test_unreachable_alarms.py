"""A detector says that it can never raise an alarm just when the clearest change raises none."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nsbench
from nsbench.policies import adwin, cusum, glr
from nsbench.policies.detectors import mean_shift


def fires(build, horizon):
    """On any step from 0 to 1."""
    detectors = ((build(), step) for step in range(horizon))
    return any(detector.observe(0, float(t >= step)) for detector, step in detectors for t in range(horizon))


DETECTORS = st.one_of(
    st.builds(
        lambda *args: lambda: cusum(1, 9, *args),
        st.integers(1, 30),
        st.sampled_from([0, 0.5, 1]),
        st.integers(1, 30),
    ),
    st.builds(lambda *args: lambda: mean_shift(1, 9, *args), st.integers(2, 40), st.floats(0.1, 2)),
    st.builds(lambda power: lambda: glr(1, 9, 10.0**-power, 1), st.integers(1, 6)),
    st.builds(lambda power: lambda: adwin(1, 10.0**-power), st.integers(1, 6)),
)


@given(DETECTORS, st.integers(1, 15))
def test_it_says_so_if_and_only_if_no_step_raises_one(build, half):
    assert bool(build().why_no_alarm(2 * half)) != fires(build, 2 * half)


def test_the_threshold_of_m_ucbs_paper_draws_a_warning_with_its_conversion(cli, caplog, blank_figures):
    run = "run env=static env.horizon=900 policy=m_ucb policy.window=800 runs=1 compiled=false n_jobs=1"
    status, _, err = cli(f"{run} policy.threshold=92.56 out=r")
    assert (status, "m_ucb on static: its detector can never raise an alarm" in err) == (0, True)
    assert "which is 0.2314" in err
    assert "which is 0.2314" in nsbench.report("r").read_text("utf-8")
    assert "warning" not in cli(f"{run} policy.threshold=0.2314")[2]
    caplog.clear()
    nsbench.make_policy("m_ucb", 2, 1000, compiled=False, threshold=92.56)
    assert "can never raise an alarm" in caplog.text


@pytest.mark.slow
def test_the_settings_that_a_search_only_tries_draw_none(cli, blank_figures):
    tune = "tune env=static env.horizon=30 policy=cusum_ucb policy.warm_up=2 runs=2 compiled=false n_jobs=1"
    status, _, err = cli(f"{tune} policy.threshold=interval(1,100) trials=4")
    assert (status, "cusum_ucb[" in err) == (0, False)
