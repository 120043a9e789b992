"""Rejection replay (Li et al. 2011): a policy plays the log's own rows, with no model.

A row on which the policy agrees is kept with probability c/p, where p is its propensity and c the least
one. Whichever arm is chosen, a row then has the same chance c of being kept. So the policy can choose once
and wait for a row with that arm, and need not be asked again at every row.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.errors import RunError
from nsbench._common.student import t_quantile
from nsbench._common.types import Floats, Ints, Mask, Rng
from nsbench._compiler.numba_compiler import compile_for
from nsbench._config.grid import Cell
from nsbench._engine import wrappers
from nsbench._engine.capabilities import capabilities
from nsbench._engine.run import explain
from nsbench._engine.seeds import ENVIRONMENT, POLICY, generator
from nsbench._engine.simulate import seeded_globals
from nsbench._engine.wrappers import Checked, InvalidArm
from nsbench._evaluate.earnings import even_split_shares
from nsbench._evaluate.intervals import MedianInterval
from nsbench._evaluate.log.history import LogHistory

FEWEST_KEPT, FEWEST_REWARDS = 200, 20
_PASSES = 5
_NONE = -1


class ReplayResult(NamedTuple):
    uplift: MedianInterval | None  # None if too few rows were kept.
    kept: int  # In an average pass.
    passes: int


class CandidateRows(NamedTuple):
    """The rows that passed the test of c/p, in order."""

    place: Ints  # In the whole log.
    arm: Ints
    seen_reward: Floats  # In the units that policies see.
    time: Floats  # On the local clock, or NaN.
    step: Ints
    live: Mask  # [step, arm]


def replay(
    player: Any, rows: CandidateRows, live: Mask, times: Floats, batch: int, delay: int, kept: Ints, rng: Rng
) -> bool:
    """Notes the row kept for each round, if its arm did not retire first. Returns False at an invalid arm.

    `live` and `times` are what the player is shown. A reward arrives as in a run, but with time counted in
    the log's rows.
    """
    row = delivered = 0
    for t in range(len(kept)):
        if row == len(rows.arm):
            break
        delivered = _deliver(player, rows, kept, delivered, t, rows.place[row] // batch * batch - delay)
        for other in range(len(live)):
            live[other] = rows.live[rows.step[row], other]
        times[t] = rows.time[row]
        arm = player.select(t, rng)
        if not 0 <= arm < len(live):
            return False
        while row < len(rows.arm) and rows.live[rows.step[row], arm] and kept[t] == _NONE:
            if rows.arm[row] == arm:
                kept[t] = row
            row += 1
    return True


def _deliver(player: Any, rows: CandidateRows, kept: Ints, first: int, now: int, before_place: int) -> int:
    """Gives the rewards of rounds from `first` whose rows are early enough. Returns the next to give."""
    for t in range(first, now):
        row = kept[t]
        if row != _NONE:
            if rows.place[row] >= before_place:
                return t
            player.update(t, int(rows.arm[row]), rows.seen_reward[row])
    return now


def replay_all(
    history: LogHistory, cells: list[Cell], rows_per_round: float = 1.0
) -> dict[str, ReplayResult]:
    """`cells` share an environment. Their batch and delay are in rounds."""
    rows, env = history.rows, cells[0].env
    assert rows.propensity is not None
    least, (low, high) = rows.propensity.min(), env.reward_range
    expected = least * len(rows.arm)
    live = history.timeline.live | (not env.has_absent_arms)
    clock = rows.time if history.dated and rows.time is not None else np.full(len(rows.arm), np.nan)
    passes: dict[str, list[Floats]] = {cell.policy_label: [] for cell in cells}
    for seed in cells[0].seeds[:_PASSES]:
        rng = generator(seed, ENVIRONMENT)
        order = _shuffled_in_ties(history, rng)
        place = np.flatnonzero(rng.random(len(order)) * rows.propensity[order] < least)
        passed = order[place]
        seen = (rows.reward[passed] - low) / (high - low)
        candidates = CandidateRows(place, rows.arm[passed], seen, clock[passed], history.step[passed], live)
        for cell in cells:
            kept = _play(cell, candidates, math.ceil(expected + 3 * expected**0.5), rows_per_round, seed)
            passes[cell.policy_label].append(rows.reward[passed[kept]])
    even_split = _even_split(history)
    return {label: _summarise(rewards, history, *even_split) for label, rewards in passes.items()}


def _shuffled_in_ties(history: LogHistory, rng: Rng) -> Ints:
    """An export may list a day's rows, or all of them, arm by arm."""
    order, time = rng.permutation(len(history.step)), history.rows.time
    return order if time is None else order[np.argsort(time[order], kind="stable")]


def _play(cell: Cell, rows: CandidateRows, horizon: int, rows_per_round: float, seed: int) -> Ints:
    job, n_arms = cell.job, cell.env.n_arms
    batch, delay = max(1, round(job.batch * rows_per_round)), round(job.delay * rows_per_round)
    if (order := cell.env.arm_order(seed, job.policy.built_in)) is not None:
        rows = rows._replace(arm=np.argsort(order)[rows.arm], live=rows.live.take(order, axis=1))
    kept, live, times = np.full(horizon, _NONE), np.ones((1, n_arms), bool), np.zeros(horizon)
    try:
        with seeded_globals(job, seed):
            player = policy = job.policy.builder()(**cell.env.common_knowledge | {"horizon": horizon})
            if not cell.compiles:
                player = Checked(policy, n_arms)
            if (can := capabilities(policy)).takes_mask:
                player = wrappers.AmongLiveArms(player, live, 0, live[0].copy(), np.full(1, _NONE))
            if can.observes:
                player = wrappers.Observing(player, times, 0)
            args = (player, rows, live[0], times, batch, delay, kept, generator(seed, POLICY))
            loop = compile_for(replay, args, job.policy.users_digest) if cell.compiles else replay
            if not loop(*args):
                raise InvalidArm("select returned an arm that is invalid or absent")
    except (Exception, SystemExit) as error:
        raise RunError(f"{cell.policy_label} failed in replay, seed {seed}: {explain(error)}") from None
    return kept[kept != _NONE]


def _even_split(history: LogHistory) -> tuple[float, float]:
    """Its mean reward by self-normalised importance weighting, and the variance of that."""
    assert history.rows.propensity is not None
    shares = even_split_shares(history.rows.propensity, history.timeline.live.sum(axis=1)[history.step])
    reward = history.rows.reward
    mean = float(shares @ reward)
    return mean, (shares**2 * (reward - mean) ** 2).sum()


def _summarise(passes: list[Floats], history: LogHistory, even: float, even_variance: float) -> ReplayResult:
    """Passes share rows, so averaging them evens out the policy's luck but not the log's."""
    kept = round(np.mean([len(rewards) for rewards in passes]))
    # Judged by the log's rate and not by the policy's, or only its lucky results would be shown.
    if kept < FEWEST_KEPT or kept * np.mean(history.rows.reward != 0) < FEWEST_REWARDS or even <= 0:
        return ReplayResult(None, kept, len(passes))
    means = np.array([rewards.mean() for rewards in passes])
    spread = max(np.concatenate(passes).var(), history.rows.reward.var())
    ratio, variance = means.mean() / even, spread / kept + means.var(ddof=1) / len(means)
    margin = t_quantile(kept - 1) * math.sqrt(variance + ratio**2 * even_variance) / even
    return ReplayResult(MedianInterval(ratio - 1, ratio - 1 - margin, ratio - 1 + margin), kept, len(passes))
