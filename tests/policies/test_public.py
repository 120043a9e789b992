"""nsbench.policies as its users see it."""

import copy
import doctest
import importlib
import math
import pkgutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from support import cell, fed, play

import nsbench
from nsbench import UsageError, policies
from nsbench._common import source_digests
from nsbench._usercode.code import find_code
from nsbench.policies import (
    Composed,
    cusum,
    discounted,
    dual_view,
    exploring,
    kl_ucb,
    restarted,
    sliding_window,
    ucb,
)

SHORT = {"switching": {"horizon": 300}}


def test_the_examples_in_docstrings_hold():
    found = [module.name for module in pkgutil.walk_packages(policies.__path__, "nsbench.policies.")]
    names = ["nsbench.policies", "nsbench.envs", "nsbench._api.make_policy", "nsbench._api.bandit", *found]
    results = [
        doctest.testmod(importlib.import_module(name), optionflags=doctest.ELLIPSIS)
        for name in names
        if "torch" not in name
    ]
    assert sum(result.failed for result in results) == 0 and sum(result.attempted for result in results) > 50


def test_every_public_name_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "reference" / "api.md").read_text()
    names = [name for module in (nsbench, policies, nsbench.envs) for name in module.__all__]
    assert [name for name in names if f"`{name}`" not in page and f"`{name}(" not in page] == []


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("discounted_ucb", lambda n_arms, horizon: Composed(discounted(n_arms, horizon), ucb())),
        ("sw_klucb", lambda n_arms, horizon: Composed(sliding_window(n_arms, horizon), kl_ucb(n_arms))),
        (
            "glr_klucb",
            lambda n_arms, horizon: exploring(
                n_arms, horizon, restarted(n_arms, policies.glr(n_arms, horizon)), kl_ucb(n_arms)
            ),
        ),
    ],
)
def test_parts_at_their_defaults_are_the_textbook_policy(name, build):
    assert (play(SHORT, build, compiled=False)["arm"] == play(SHORT, name, compiled=False)["arm"]).all()


class Forgetful:
    def choose(self, tally, t):
        return 0


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: discounted(3, 100, gamma=1.5), r"discounted: gamma must be a number in \(0, 1\]"),
        (lambda: discounted(0, 100), "n_arms must be"),
        (lambda: sliding_window(3, -1), "horizon must be"),
        (lambda: ucb(clock="rounds"), "'round' or 'memory'"),
        (lambda: Composed(ucb(), discounted(3, 100)), "memory must be a Memory, and Ucb has no tally"),
        (lambda: Composed(discounted(3, 100), ucb), "rule is ucb itself"),
        (lambda: Composed(discounted(3, 100), Forgetful()), r"Forgetful has no choose\(tally, t, rng\)"),
        (lambda: restarted(3, cusum(2, 100)), r"different numbers of arms \(n_arms: 3, detector: 2\)"),
        (lambda: restarted(3, ucb()), r"has no observe\(arm, reward\)"),
        (lambda: exploring(3, 100, discounted(3, 100), policies.beta_sampler(4)), "rule: 4"),
        (lambda: dual_view(discounted(3, 100), sliding_window(2, 100), ucb()), "long: 3, recent: 2"),
        (lambda: dual_view(*[discounted(3, 100)] * 2, ucb()), "count each reward twice"),
    ],
)
def test_bad_arguments_and_parts_are_refused_in_python(build, message):
    with pytest.raises(UsageError, match=message):
        build()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"fdsw_ucb": {"rule._target_": "nsbench.policies.epsilon_greedy"}}, "EpsilonGreedy has no level"),
        ({"ads_ts": {"detector._target_": "nsbench.policies.cusum"}}, "needs adwin"),
        (
            {Composed: {"memory": discounted(4, 100), "rule": {"_target_": ucb}}},
            "memory is given as an object",
        ),
        ({Composed: {"memory": {"_target_": discounted}, "rule": Forgetful()}}, "rule is given as an object"),
    ],
)
def test_bad_parts_are_refused_in_a_config(policy, message):
    with pytest.raises(UsageError, match=message):
        cell("abrupt", policy)


def test_kl_ucb_scores_as_it_chooses_and_so_serves_two_views():
    one = fed(Composed(policies.all_history(2), kl_ucb(2)), [(0, 0.0)] * 4)
    level = one.rule.level(one.memory.tally, 4)
    assert one.rule.score(one.memory.tally, 0, level, None) == pytest.approx(
        1 - 4**-0.25
    )  # −4 ln(1 − q) = ln 4

    views = {view: {"_target_": sliding_window} for view in ("long", "recent")}
    both = play(SHORT, {dual_view: {**views, "rule": {"_target_": kl_ucb}}})
    assert (both["arm"] == play(SHORT, "sw_klucb", compiled=False)["arm"]).all()


class LeastPlayed(NamedTuple):
    def level(self, tally, t):
        return 0.0

    def score(self, tally, arm, level, rng):
        return -tally.pulls[arm]

    def choose(self, tally, t, rng):
        return nsbench.policies.highest(self, tally, t, rng)


def test_a_rule_with_no_fields_compiles():
    policy = {Composed: {"memory": {"_target_": policies.all_history}, "rule": {"_target_": LeastPlayed}}}
    env = {"abrupt": {"horizon": 12}}
    assert cell(env, policy).compiles
    assert list(play(env, policy)["arm"][0]) == [0, 1, 2, 3] * 3


class OnlyScores(NamedTuple):
    """UCB1."""

    def level(self, tally, t):
        return 2**0.5 * math.sqrt(math.log(max(tally.total[0], 1.0)))

    def score(self, tally, arm, level, rng):
        return tally.means[arm] + level * tally.widths[arm] if tally.pulls[arm] else math.inf


@pytest.mark.slow
@pytest.mark.parametrize("env", [SHORT, {"turnover": {"horizon": 200}}])
@pytest.mark.parametrize("whole", [Composed, policies.exploring])
def test_a_scoring_rule_serves_as_a_rule(env, whole):
    def policy(rule):
        return {whole: {"memory": {"_target_": policies.all_history}, "rule": {"_target_": rule}}}

    assert cell(env, policy(OnlyScores)).compiles
    assert (play(env, policy(OnlyScores))["arm"] == play(env, policy(ucb), compiled=False)["arm"]).all()


def test_a_scoring_rule_is_checked_and_can_be_copied():
    with pytest.raises(UsageError, match="must be a ScoringRule, and Half has no level"):
        Composed(policies.all_history(2), type("Half", (), {"score": OnlyScores.score})())
    twin = copy.deepcopy(fed(Composed(policies.all_history(2), OnlyScores()), [(0, 0.0), (1, 1.0)]))
    assert twin.select(2, None) == 1


def test_a_built_in_part_is_the_same_however_it_is_named():
    spellings = [
        discounted,
        "nsbench.policies.discounted",
        "nsbench.policies:discounted",
        ".memories:discounted",
    ]
    codes = [find_code(spelling, "nsbench.policies") for spelling in spellings]
    assert codes == codes[:1] * 4 and codes[0].built_in and not codes[0].pickled


@pytest.mark.parametrize(
    ("line", "follows"),
    [
        ("from nsbench.policies import ucb", True),
        ("from nsbench import (\n    run,\n    policies,\n)", True),
        ("import nsbench as nb\nnb.policies.ucb", True),
        ("import nsbench\nnsbench.make_policy", True),
        ("import nsbench  # for my policies\ndef make_policy(): pass", False),
    ],
)
def test_code_that_uses_the_parts_is_keyed_on_their_source(monkeypatch, line, follows):
    Path("mine.py").write_text(f"{line}\ndef build(): pass\n")

    def keys():
        with_part = {lambda n_arms, part: Composed(part(n_arms), ucb()): {"part": policies.all_history}}
        return [
            find_code("mine.py:build", "").digest,
            find_code(lambda: discounted(2, 10), "").digest,
            cell("abrupt", with_part).job.policy.settings["part"],
        ]

    before = keys()
    read = source_digests._as_imported
    monkeypatch.setattr(
        source_digests, "_as_imported", lambda path: read(path) + b"#" * (path.name == "bank.py")
    )
    monkeypatch.setattr(source_digests, "_whole_digest", source_digests._whole_digest.__wrapped__)
    assert list(np.not_equal(before, keys())) == [follows, True, True]
