"""The policy at one size. It takes a new choice and the journal's old ones by the same steps."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from nsbench._common.errors import RunError
from nsbench._engine.seeds import EXPLORATION, POLICY, generator
from nsbench._engine.wrappers import InvalidArm
from nsbench._service.features import Features
from nsbench._service.places import Places
from nsbench._service.served_policy import Rounds, ServedPolicy
from nsbench._store.journal import BATCH, SECOND, Arm, Journal, Occasion, Plan, spans

_CELLS_IN_A_BATCH = 1_000_000
_REMEMBERED = 256  # Lists of live arms, and contexts.


class Player:
    """The policy's round 0 is the first choice not forgotten."""

    def __init__(self, policy: ServedPolicy, plan: Plan, journal: Journal) -> None:
        self.plan, self._journal, self._name = plan, journal, policy.name
        self._policy = policy.built(plan.n_arms, plan.n_features, plan.horizon)
        self.last_id = self._learnt = plan.forgotten
        self.longest_wait = self._policy.can.longest_wait
        self.places, self.features = Places(plan.n_arms, journal), Features(plan.n_features)
        seed, fresh = journal.settings["seed"], [plan.forgotten] * bool(plan.forgotten)
        self._rng, self._explorer = generator(seed, POLICY, *fresh), generator(seed, EXPLORATION, *fresh)
        self._low, high = journal.counted_range
        self._scale = 1 / (high - self._low)
        self.id_of_live_arms = functools.lru_cache(_REMEMBERED)(journal.id_of_live_arms)
        self._mask = functools.lru_cache(_REMEMBERED)(self.places.mask)
        self._row = functools.lru_cache(_REMEMBERED)(self.features.encoded)

    def catch_up(self, last_id: int) -> None:
        size = min(BATCH, _CELLS_IN_A_BATCH // (self.plan.n_arms + 8 * self.plan.n_features) + 1)
        for after, last in spans(self.last_id, last_id, size):
            self._play(self._journal.occasions(after, last))
            self._explorer.random(last - after)

    def choose(self, occasion: Occasion, live: Sequence[Arm]) -> tuple[Arm, float]:
        """The arm, and its chance given the policy's own pick."""
        arms, explore = self.places.arms, self._journal.settings["explore"]
        try:
            place = self._play([occasion])
        except InvalidArm:
            place = -1
        if not 0 <= place < len(arms) or arms[place] not in live:
            raise RunError(f"{self._name}'s select returned an arm that is invalid or absent.")
        arm = pick = arms[place]
        if (draw := self._explorer.random()) < explore:
            arm = live[int(draw / explore * len(live))]
        others = len(live) - 1
        return arm, 1 - explore * others / len(live) if arm == pick else explore / len(live)

    def _play(self, occasions: Sequence[Any]) -> int:
        times, live, contexts, learnt = ([row[place] for row in occasions] for place in range(4))
        forgotten, masks = self.plan.forgotten, np.array([*map(self._mask, live)])
        rows = np.array([*map(self._row, contexts)]) if self.plan.n_features else np.zeros((1, 0))
        outcomes = self._journal.outcomes(self._learnt, learnt[-1]) if learnt[-1] > self._learnt else []
        arms = np.array([self.places.of_arm[arm] for arm, _ in outcomes], np.int64)
        rewards = np.array([(reward - self._low) * self._scale for _, reward in outcomes], float)
        rounds = Rounds(
            self.last_id - forgotten,
            masks,
            np.array(times) / SECOND,
            rows,
            np.array(learnt) - forgotten,
            self._learnt - forgotten,
            arms,
            rewards,
        )
        self.last_id, self._learnt = self.last_id + len(times), self._learnt + len(outcomes)
        return self._policy.play(rounds, self._rng)
