"""Batches, delay and absent arms, for every policy. Plain Python saves compiling them all."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NEED_A_CLOCK, NEED_A_CONTEXT, cell, make, play, stored

import nsbench
from nsbench._config.build.compatibility import IgnoresAbsentArms
from nsbench._config.catalog import Catalog
from nsbench._engine.seeds import ENVIRONMENT, generator
from nsbench._engine.simulate import simulate
from nsbench.policies.pending import new_pending

POLICIES = [
    name for name in Catalog().files["policy"] if name not in ("custom", *NEED_A_CLOCK, *NEED_A_CONTEXT)
]
ORACLES = ("best_fixed_arm", "restart_oracle")
TURNOVER = {"n_arms": 7, "live": 2, "horizon": 160}
LATE = {"batch": 7, "delay": 5}


def masks_of(env, seed):
    blocks = cell(env).env.blocks(generator(seed, ENVIRONMENT))
    return np.concatenate([np.broadcast_to(b.available, (len(b.draws), b.means.shape[1])) for b in blocks])


def honours(name):
    try:
        return bool(cell("turnover", name))
    except IgnoresAbsentArms:
        return False


@pytest.mark.parametrize(("batch", "delay"), [(1, 0), (4, 0), (1, 3), (4, 3), (3, 8), (50, 0), (1, 50)])
def test_each_reward_arrives_when_the_contract_says(batch, delay):
    class Clerk:
        """Plays the number of rewards that it has had."""

        def __init__(self):
            self.had = []

        def select(self, t, rng):
            return len(self.had)

        def update(self, t, arm, reward):
            assert (t, reward) == (len(self.had), pytest.approx(arm / 40))
            self.had.append(t)

    means = {"means": [[arm / 40 for arm in range(31)]], "reward": "gaussian", "sigma": 0, "horizon": 30}
    played = play({"piecewise": {**means, "batch": batch, "delay": delay}}, Clerk, compiled=False)["arm"][0]
    arrivals = [next(t for t in range(0, 200, batch) if t > s + delay) for s in range(30)]
    assert played.tolist() == [sum(arrival <= t for arrival in arrivals) for t in range(30)]


@pytest.mark.parametrize("name", [name for name in POLICIES if name not in ORACLES])
def test_no_choice_depends_on_a_reward_that_has_not_arrived(name):
    """Two worlds part at round 40. With these batches and delay, that can first be known in round 49."""
    arms = []
    for later in ([0.9, 0.1, 0.5], [0.0, 1.0, 0.0]):
        env = {"means": [[0.3, 0.6, 0.4], later], "change_points": [40], "horizon": 70, **LATE}
        arms.append(play({"piecewise": env}, name, compiled=False)["arm"][0])
    assert np.array_equal(arms[0][:49], arms[1][:49])


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_never_plays_an_absent_arm_or_is_refused(name):
    if not honours(name):
        with pytest.raises(nsbench.UsageError, match=f"policy={name} cannot play env=turnover"):
            cell("turnover", name)
        return
    for seed, lateness in enumerate([{}, LATE]):
        env = {"turnover": TURNOVER | lateness}
        arms = play(env, name, [seed], compiled=False)["arm"][0]
        assert masks_of(env, seed)[np.arange(160), arms].all()

    all_live = {"turnover": TURNOVER | {"live": 7, "horizon": 60}}
    masked = cell(all_live, name, compiled=False)
    if name not in ORACLES:
        policy, rng = masked.job.policy.builder()(n_arms=7, horizon=60), generator(0, 1)
        block = next(masked.env.blocks(generator(0, ENVIRONMENT)))
        for t, arm in enumerate(simulate(masked.job, [0]).arrays["arm"][0]):
            assert policy.select(t, rng) == arm  # With no mask.
            policy.update(t, arm, block.reward(t, arm))


def test_the_policies_that_should_honour_absent_arms_do():
    wanted = [
        "auto",
        "uep",
        "uniform",
        "softmax",
        "fdsw_ucb",
        "fdsw_ts",
        "glr_klucb",
        "ads_ts",
        "explore_then_commit",
    ]
    assert all(map(honours, wanted))


@pytest.mark.parametrize("name", ["auto", "fdsw_ts"])
def test_compiled_and_plain_agree(name):
    env = {"turnover": TURNOVER | LATE | {"n_arms": 30, "live": 9, "horizon": 400}}
    assert np.array_equal(play(env, name)["arm"], play(env, name, compiled=False)["arm"])


def test_exp3_weighs_a_late_reward_by_the_chance_that_it_had():
    policy, rng = make("exp3", explore=0.2, rate=0.4), np.random.default_rng(0)
    first, second = policy.select(0, rng), policy.select(1, rng)
    policy.update(0, first, 1.0)
    policy.select(2, rng)  # The probabilities are no longer even.
    before = policy.weights.copy()
    policy.update(1, second, 1.0)
    assert policy.weights[second] / policy.weights[1 - second] == pytest.approx(
        before[second] / before[1 - second] * math.exp(0.4 / (0.5 * 2))
    )


def test_the_gradient_bandit_and_uep_score_a_late_reward_on_what_they_knew():
    policy, rng = make("gradient_bandit", step=1.0), np.random.default_rng(0)
    arms = [policy.select(t, rng) for t in range(3)]
    for t, reward in enumerate([0.0, 1.0, 1.0]):
        policy.update(t, arms[t], reward)
        policy.select(3 + t, rng)
    expected = sum(step * (np.eye(2)[arm] - 0.5) for step, arm in zip([0, 1 / 2, 1 / 3], arms, strict=True))
    assert policy.preferences == pytest.approx(expected)

    policy, only_first = make("uep_smoothing", error_rate=1.0), np.array([True, False])
    for t in range(10):
        policy.select(t, rng, only_first)
    for t in range(9):
        policy.update(t, 0, 0.9)
    policy.select(10, rng, only_first)
    policy.update(9, 0, 0.9)  # It was chosen on the fallback of 0.5.
    assert (policy.forecasts[0], policy.errors.predictor[0]) == pytest.approx((0.9, 0.4**2))


def test_ueps_window_survives_a_batch_longer_than_it():
    policy, rewards = make("uep_smoothing", window=3), np.linspace(0, 1, 40)
    for t, reward in enumerate(rewards):
        policy.update(t, 0, reward)
    policy.select(40, np.random.default_rng(0))
    assert policy.estimates[0] == pytest.approx(rewards[-3:].mean())


@given(st.lists(st.booleans(), max_size=60), st.integers(1, 6))
def test_pending_is_a_queue_that_loses_its_oldest(chooses, room):
    pending, model, t = new_pending(room, 1), [], 0
    for is_choice in chooses:
        if is_choice:
            pending.notes[pending.keep(t, t % 3), 0] = t / 2
            model, t = [*model, t][-room:], t + 1
        elif model:
            oldest = model.pop(0)
            assert pending.recall(oldest - 1, (oldest - 1) % 3) == -1
            assert pending.notes[pending.recall(oldest, oldest % 3), 0] == oldest / 2


def test_auto_spreads_a_batch_over_the_arms_worth_trying():
    policy, rng = make("auto", n_arms=4, horizon=50_000), np.random.default_rng(0)
    for t in range(160):  # Three arms have 20 clicks in 40, and the last has 1.
        policy.update(t, t % 4, float(t // 4 % 2 if t % 4 < 3 else t == 83))
    batch = np.bincount([policy.select(t, rng) for t in range(160, 460)], minlength=4)
    assert (batch[:3].min() > 50, batch[3]) == (True, 0)


def test_regret_is_against_the_best_live_arm_and_a_users_classes_get_the_mask(cli):
    Path("mine.py").write_text(
        "class Launch:\n"
        "    def means(self, t): return [0.2, 0.5, 0.9 if t >= 6 else None]\n"
        "    def available(self, t): return [True, t < 8, t >= 6]\n"
        "class Pick:\n"
        "    def __init__(self, arm=None): self.arm = arm\n"
        "    def select(self, t, rng, available): return self.arm or available.argmax()\n"
        "    def update(self, t, arm, reward): pass\n"
    )
    words = "run policy=custom policy.target=mine.py:Pick env.horizon=10 runs=1 compiled=false n_jobs=1"
    assert cli(f"{words} env=custom env.target=mine.py:Launch out=o")[0] == 0
    assert stored("o").regret[0] == pytest.approx(6 * 0.3 + 4 * 0.7)
    assert (
        "round 8: select returned arm 1"
        in cli(f"{words} env=custom env.target=mine.py:Launch policy.arm=1")[2]
    )
    assert cli(f"{words} env=static")[0] == 0


def test_a_rule_that_takes_no_mask_is_refused_and_a_glob_says_what_it_leaves_out(cli):
    Path("c/policy").mkdir(parents=True)
    Path("rule.py").write_text("class First:\n    def choose(self, tally, t, rng): return 0\n")
    Path("c/policy/first.yaml").write_text("defaults: [ucb1]\nrule: {_target_: rule.First}")
    assert "policy=first cannot play" in cli("run -cd c env=turnover policy=ucb1,first")[2]
    status, out, err = cli("run -cd c env=turnover 'policy=glob([ucb1,first,exp3])' --cfg")
    assert (status, "ucb1" in out, "exp3" in out) == (0, True, False)
    assert "left out on turnover" in err
    assert cli("run 'env=glob(*)' policy=exp3 --cfg")[0] == 0


def test_pools_keep_to_lifetimes_on_request_and_otherwise_warn(cli):
    rows = ["0,old,0,90", "0,old,1,10", "1,old,0,90", "1,old,1,10", "0,poor,0,100", "1,new,1,100"]
    Path("pools.csv").write_text("\n".join(["period,arm,reward,count", *rows]))
    words = "run env=pools env.path=pools.csv env.horizon=40 policy=uniform runs=1 compiled=false n_jobs=1"
    assert "2 of 3 arms are played before" in cli(f"{words} out=always")[2]
    assert "nsbench evaluate" in nsbench.load("always").manifest["envs"]["pools"]["warnings"][0]
    assert "warning" not in cli(f"{words} env.lifetimes=seen out=seen")[2]
    arms = nsbench.load("seen").curves.arm.to_numpy()  # In order: new, old, poor.
    assert (set(arms[:20]), set(arms[20:])) == ({1, 2}, {0, 1})
    assert stored("seen").regret[0] == pytest.approx(
        0.1 * (arms[:20] == 2).sum() + 0.9 * (arms[20:] == 1).sum()
    )

    Path("pools.csv").write_text("arm,reward,count\na,0,9\na,1,1\nb,0,8\nb,1,2\n")
    assert "too thin to tell the arms apart" in cli(words)[2]


def test_turnover_always_has_its_arms_and_they_wear_out():
    env = {"turnover": {"n_arms": 12, "live": 3, "horizon": 800, "wear": 0.75}}
    live = masks_of(env, 3)
    assert live.sum(axis=1).min() == 3
    assert (np.abs(np.diff(live.astype(int), axis=0)).sum(axis=0) <= 2).all()  # No arm comes back.
    means = next(cell(env).env.blocks(np.random.default_rng(0))).means
    assert means[200, 0] == pytest.approx(0.25 * means[0, 0])


def test_batches_sweep_and_a_class_keeps_a_delay_of_its_own(cli):
    assert "static[batch=5]" in cli("run env=static env.batch=1,5 policy=ucb1 --cfg")[1]
    assert "env.batch must be" in cli("run env=static env.batch=0 policy=ucb1")[2]

    class Own:
        def __init__(self, delay=0):
            self.means = lambda t: [delay / 10, 0]

    job = cell({Own: {"delay": 3, "batch": 2}}).job
    assert (job.delay, job.batch) == (0, 2)


@pytest.mark.parametrize("name", [name for name in POLICIES if name not in ORACLES])
def test_any_log_can_be_fed_and_played_on_past_the_horizon(name):
    """As plain Python, a step outside an array raises. Compiled, it would not."""
    policy, rng = nsbench.make_policy(name, 3, 30, compiled=False), np.random.default_rng(0)
    with pytest.warns(UserWarning, match="past its horizon") as caught:
        policy.feed(rng.integers(3, size=50), rng.random(50))
        for t in range(50, 130):
            policy.update(t, policy.select(t, rng), rng.random())
    assert len(caught) == 1


def test_feeding_its_own_log_rebuilds_a_policy():
    policy, rebuilt = (nsbench.make_policy("auto", 4, 5000) for _ in range(2))
    rng, masks = np.random.default_rng(0), np.ones((600, 4), bool)
    masks[:200, 3] = masks[300:, 0] = False
    log = []
    for t, mask in enumerate(masks):
        if t == 400:
            rebuilt.feed(*zip(*log, strict=True), available=masks[:400])
        arm = policy.select(t, rng, mask)
        log.append((arm, float(rng.random() < 0.2 + 0.1 * arm)))
        policy.update(t, *log[-1])
        if t >= 400:
            assert rebuilt.select(t, rng, mask) == arm
            rebuilt.update(t, *log[-1])
    assert masks[np.arange(600), [arm for arm, _ in log]].all()


@pytest.mark.parametrize(
    ("name", "call", "advice"),
    [
        ("ucb1", lambda policy, rng: policy.select(0, rng, [0, 1]), "Booleans of shape"),
        ("ucb1", lambda policy, rng: policy.select(0, rng, [False, False]), "no arm to play"),
        ("exp3", lambda policy, rng: policy.select(0, rng, [True, False]), "takes no mask"),
        ("ucb1", lambda policy, rng: policy.feed([0, 2], [1, 1]), "from 0 to 1"),
        ("ucb1", lambda policy, rng: policy.feed([0, 1], [1, np.nan]), "finite"),
        ("ucb1", lambda policy, rng: policy.feed([0, 1], [1]), "for each round"),
    ],
)
def test_a_bad_mask_or_log_is_refused(name, call, advice):
    with pytest.raises(nsbench.UsageError, match=advice):
        call(nsbench.make_policy(name, 2, 10, compiled=False), np.random.default_rng(0))
