"""Generic checks on everything in conf/policy, so that a new file is tested with no more work."""

import pytest
from support import NEED_A_CONTEXT, cell

import nsbench
from nsbench._compiler.state import can_compile
from nsbench._config.catalog import Catalog
from nsbench._engine.oracle import Oracle

POLICIES = [name for name in Catalog().files["policy"] if name != "custom"]


@pytest.mark.parametrize("name", POLICIES)
def test_policy_passes_the_generic_checks(name):
    # At its own rate, AdSwitch spends so short a run checking the arms that it has dropped.
    # R-ed-UCB's own bonus keeps it close to uniform play for far longer than that.
    params = {"adswitch": {"explore_scale": 0.2}, "r_ed_ucb": {"sigma": 0.01}}.get(name, {})
    nsbench.check_policy(name, learns=name != "uniform", **params)


def test_every_policy_is_compiled_and_described_and_only_oracles_are_told_anything():
    told = set()
    for name in POLICIES:
        found = cell("linear_drift" if name in NEED_A_CONTEXT else {"cycles": {"days": 3}}, name)
        assert can_compile(
            found.job.policy.builder()(**found.env.common_knowledge, oracle=Oracle(found.env, 0))
        )
        assert Catalog().description("policy", name)
        assert found.job.policy.asks_for("oracle") == bool(found.told)
        told |= {name} if found.told else set()
    assert told == {"best_fixed_arm", "restart_oracle"}


class Stubborn:
    def __init__(self, n_arms, horizon):
        pass

    def select(self, t, rng):
        return 0

    def update(self, t, arm, reward):
        pass


class OwnRandomness(Stubborn):
    def select(self, t, rng):
        import numpy as np

        return np.random.default_rng().integers(2)


class AssumesFourArms(Stubborn):
    def select(self, t, rng):
        return 2


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [(Stubborn, "does not learn"), (OwnRandomness, "same seed"), (AssumesFourArms, "invalid arm 2")],
)
def test_the_checks_can_fail(policy, complaint):
    with pytest.raises(AssertionError, match=complaint):
        nsbench.check_policy(policy)
