"""When each arm could be shown, judged by when it was. Arrays are [step, arm]."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Mask
from nsbench._evaluate.grouping import ratio

# Chance explains a gap in which an arm missed fewer trials. A log has many more inner gaps than ends.
_MISSED_AT_AN_END, _MISSED_BETWEEN = 15, 25
_TRIALS_FOR_A_SHARE = 15
_FADED = 1 / 3  # Of an arm's highest share.
_ADAPTIVE_SCATTER = 3  # Times the variance that a fixed split would have.


class Lifetimes(NamedTuple):
    live: Mask
    starved: Mask  # Live, as far as the log shows, but never shown again.


def lifetimes_of(trials: Floats, rewards: Floats) -> Lifetimes:
    """A gap is an absence if the arm would have had many trials in it, unless a bandit starved the arm."""
    share_after, traffic_to_next, gain_to_next = _looking_ahead(trials, rewards)
    share_before, traffic_since, gain_since = (
        part[::-1] for part in _looking_ahead(trials[::-1], rewards[::-1])
    )
    is_gap = trials == 0
    gap_traffic = traffic_to_next + traffic_since - trials.sum(axis=1, keepdims=True)
    is_at_an_end = np.isnan(share_before + share_after)
    missed = np.fmin(share_before, share_after) * gap_traffic
    absent = is_gap & (missed >= np.where(is_at_an_end, _MISSED_AT_AN_END, _MISSED_BETWEEN))
    if not _split_moves(trials, ~absent):
        return Lifetimes(~absent, np.zeros_like(absent))

    others = ratio(gain_to_next + gain_since - rewards.sum(axis=1, keepdims=True), gap_traffic)
    was_behind = rewards.sum(axis=0) / trials.sum(axis=0) < others
    starved = is_gap & was_behind & (share_before < _FADED * np.nanmax(share_after, axis=0))
    return Lifetimes(~absent | starved, starved & np.isnan(share_after))


def _looking_ahead(trials: Floats, rewards: Floats) -> tuple[Floats, Floats, Floats]:
    """The arm's share over its next few trials, or NaN; and all arms' trials and rewards until the first."""
    n_steps = len(trials)
    traffic, gain = (np.append(0, values.sum(axis=1).cumsum()) for values in (trials, rewards))
    arm, step = np.nonzero(trials.T)
    seen = np.append(0, trials[step, arm].cumsum())
    enough = np.searchsorted(seen, seen[:-1] + _TRIALS_FOR_A_SHARE) - 1
    last = np.minimum(enough, np.searchsorted(arm, arm, side="right") - 1)
    shares = np.full((n_steps + 1, trials.shape[1]), np.nan)
    # The first trial is what started the count, and so says nothing of the share.
    shares[step, arm] = (seen[last + 1] - seen[:-1] - 1) / (traffic[step[last] + 1] - traffic[step])
    shown_at = np.where(trials > 0, np.arange(n_steps)[:, None], n_steps)
    following = np.minimum.accumulate(shown_at[::-1])[::-1]
    return (
        np.take_along_axis(shares, following, axis=0),
        traffic[following] - traffic[:-1, None],
        gain[following] - gain[:-1, None],
    )


def inner_steps(live: Mask) -> Mask:
    """Those that an arm lived through whole, as it neither came nor went in them."""
    padded = np.pad(live, ((1, 1), (0, 0)), "edge")
    return padded[:-2] & live & padded[2:]


def _split_moves(trials: Floats, live: Mask) -> bool:
    """Whether the live arms' shares change far more than they would if each had a fixed weight."""
    inner = inner_steps(live)
    counts, expected = trials * inner, 1.0 * inner
    for axis in (0, 1) * 20:
        expected *= ratio(counts.sum(axis=axis, keepdims=True), expected.sum(axis=axis, keepdims=True))
    freedom = inner.sum() - inner.any(axis=0).sum() - inner.any(axis=1).sum() + 1
    return bool(
        freedom > 0 and ratio((counts - expected) ** 2, expected).sum() > _ADAPTIVE_SCATTER * freedom + 10
    )
