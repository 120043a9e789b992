"""A policy has a fixed size. When the next choice would outgrow it, a larger one is fed the journal."""

import bisect
from collections.abc import Sequence

from nsbench._service.features import MOST_FEATURES, Features
from nsbench._service.inputs import Context
from nsbench._service.player import Player
from nsbench._store.journal import Arm, Journal, Plan, Progress

# A policy explores too much for a far horizon, and too little just before it. Policies need no more room
# beyond the last, which comes early, while all the rewards can still be fed.
_HORIZONS, _SHARE_USED = (*(round(1000 * 2 ** (step / 2)) for step in range(16)), 1_024_000), 0.9
FED_REWARDS = 200_000  # A caller waits while a new policy learns them.
FEWEST_ARMS = 2


def horizon_for(id: int, expected: int | None) -> int:
    if expected and (id <= expected or expected >= _HORIZONS[-1]):
        return expected
    return _HORIZONS[min(bisect.bisect_left(_HORIZONS, id / _SHARE_USED), len(_HORIZONS) - 1)]


def new_plan(
    player: Player | None, journal: Journal, now: Progress, live: Sequence[Arm], context: Context
) -> Plan | None:
    """None while `player` will do."""
    horizon = horizon_for(now.id, journal.settings["horizon"])
    if player is None:
        return Plan(now.id, 0, horizon, max(len(live), FEWEST_ARMS), Features(0).needed_with(context))
    plan, features = player.plan, player.features.needed_with(context)
    lacks_arms = player.places.needed_with(live) > plan.n_arms
    lacks_features = features > plan.n_features
    if not (lacks_arms or lacks_features or horizon != plan.horizon):
        return None
    forgotten = max(now.learnt - FED_REWARDS, 0)
    arms = _with_room(len({*journal.arms_live_after(forgotten), *live}))
    features = min(_with_room(features), MOST_FEATURES) if lacks_features else plan.n_features
    return Plan(now.id, forgotten, horizon, arms if lacks_arms else min(arms, plan.n_arms), features)


def _with_room(needed: int) -> int:
    return needed + max(2, needed // 2)
