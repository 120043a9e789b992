"""A bandit for a service: named arms, rewards in any order, and a journal that survives a restart."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from nsbench._common.errors import UsageError
from nsbench._common.params import checked
from nsbench._common.paths import user_path
from nsbench._config.catalog import Catalog
from nsbench._service import inputs
from nsbench._service.plans import new_plan
from nsbench._service.player import Player
from nsbench._service.settings import checked_settings, require_same, with_policy
from nsbench._service.tables import estimates_table, log_table
from nsbench._store.journal import SECOND, Arm, Journal, Occasion


class Choice(NamedTuple):
    id: int
    arm: Arm
    propensity: float


class Bandit:
    """Chooses among named arms with a policy of `nsbench run`, and stores each choice and reward in `path`.

    `wait` is the seconds after which a choice with no reward counts as 0, and `explore` the share of choices
    that are made evenly at random. `params` are the policy's. A setting that is left out is the journal's,
    or else policy="auto", wait=1800, explore=0.05, seed=0 and reward_range=(0, 1). Threads and processes may
    share a journal. Bad input raises UsageError, and changes nothing. See docs/reference/bandit.md.

    >>> import nsbench
    >>> with nsbench.Bandit(policy="thompson", arms=["red", "green"]) as bandit:
    ...     for _ in range(200):
    ...         choice = bandit.choose()
    ...         counted = bandit.reward(choice.id, choice.arm == "green")
    ...     bandit.estimates()["rate"].tolist()
    [0.0, 1.0]
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        policy: Any = None,
        arms: Iterable[Arm] | None = None,
        *,
        wait: float | timedelta | None = None,
        explore: float | None = None,
        seed: int | None = None,
        reward_range: Sequence[float] | None = None,
        horizon: int | None = None,
        fsync: bool = False,
        config_dir: str | Path | Sequence[str | Path] = (),
        **params: Any,
    ) -> None:
        named = {"policy": policy, "arms": arms, "wait": wait, "explore": explore, "seed": seed}
        given = checked_settings(named | {"reward_range": reward_range, "horizon": horizon}, params)
        file = _checked_path(path, is_set_up=bool(given))
        journal = self._journal = Journal(file, checked("fsync", fsync, bool))
        self._player: Player | None = None
        try:
            settings, self._policy = with_policy(given, journal.settings, Catalog(config_dir), file)
            journal.start(settings)
            require_same(settings, journal.settings, file)  # Another process may have been first.
            if settings["arms"] != journal.settings["arms"]:
                journal.store_settings({"arms": settings["arms"]})
            journal.settings = settings
            self._arms: tuple[Arm, ...] = tuple(settings["arms"])
            self._catch_up(journal.last_choice().id)
        except BaseException:
            journal.close()
            raise

    def choose(
        self,
        arms: Iterable[Arm] | None = None,
        time: datetime | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Choice:
        """Picks one of the live `arms`, which are those of the constructor unless they are given.

        `context` has what is known of the visitor: texts and numbers, by name.
        """
        live = self._arms if arms is None else inputs.checked_arms(arms)
        features = inputs.checked_context(context)
        self._require_playable(live, features)
        moment, utc_offset = inputs.checked_time(time)
        with self._journal.lock:
            if self._player is None:  # Rebuilding it is slow, and useless while the disk is full.
                self._journal.require_room()
            self._catch_up(self._journal.last_choice().id)  # Most of it, while others can still write.
            with self._journal.writing():
                choice, player = self._choose(live, moment, utc_offset, features)
            self._player = player
        return choice

    def reward(self, id: int | str, reward: float, time: datetime | None = None) -> bool:
        """Stores what a choice earned. Returns whether it counted, which a repeated or late one does not."""
        number = inputs.checked_id(id)
        value = inputs.checked_reward(reward, *self._journal.settings["reward_range"])
        moment, _ = inputs.checked_time(time)
        counted = self._journal.add_reward(number, value, moment)
        if counted is None:
            raise inputs.unknown_id(id)
        return counted

    def estimates(self, since: datetime | None = None) -> pd.DataFrame:
        """Each arm's choices, those that are waiting, and the others' mean reward with its 95% interval."""
        start = None if since is None else inputs.checked_time(since, "since")[0]
        return estimates_table(self._journal, self._arms, start)

    def log(self) -> pd.DataFrame:
        """A row for each choice: id, time, arm, propensity, reward, late, and then its context."""
        return log_table(self._journal)

    def close(self) -> None:
        self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Bandit {self._journal.settings['policy']} in {self._journal.path or 'memory'}>"

    def __reduce__(self) -> Any:
        raise UsageError("a Bandit cannot be pickled or copied. Give it a path, and open that again.")

    def _require_playable(self, live: Sequence[Arm], context: inputs.Context) -> None:
        name, can = self._policy.name, self._policy.can
        if not live:
            raise UsageError("there is no live arm to choose. Give arms= to choose, or to the Bandit.")
        if not can.takes_mask and {*live} != {*self._arms}:
            raise UsageError(f"{name} cannot play arms that come and go. Leave arms= out of choose.")
        if can.needs_context and all(value is None for value in context.values()):
            raise UsageError(f'{name} needs a context, as in choose(context={{"device": "phone"}}).')

    def _choose(
        self, live: tuple[Arm, ...], time: int, utc_offset: int, context: inputs.Context
    ) -> tuple[Choice, Player]:
        journal = self._journal
        last = journal.last_choice()
        self._catch_up(last.id)
        now, player = journal.progress_at(time, last), self._player
        if plan := new_plan(player, journal, now, live, context if self._policy.can.observes else {}):
            journal.add_plan(plan)
            player = Player(self._policy, plan, journal)
            player.catch_up(last.id)
        assert player
        if now.id - now.learnt > player.longest_wait:
            now = now._replace(learnt=now.id - int(player.longest_wait))
        self._player = None  # Unless the choice is stored, it will be ahead of the journal.
        local_time, live_id = time + utc_offset * SECOND, player.id_of_live_arms(live)
        occasion = Occasion(local_time, live_id, inputs.as_json(context), now.learnt)
        arm, propensity = player.choose(occasion, live)
        journal.add_choice(now, utc_offset, occasion, arm, propensity)
        return Choice(now.id, arm, propensity), player

    def _catch_up(self, last_id: int) -> None:
        """With the choices that were made before a restart, or by other processes."""
        if last_id == (self._player.last_id if self._player else 0):
            return
        plan, player, self._player = self._journal.plan_at(last_id), self._player, None
        if not player or player.plan != plan:
            player = Player(self._policy, plan, self._journal)
        player.catch_up(last_id)
        self._player = player


def _checked_path(path: Any, is_set_up: bool) -> Path | None:
    if path in (None, ":memory:"):
        return None
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise UsageError(f'path must name a file, such as "banners.db", or be None, not {path!r:.60}.')
    file = user_path(os.fspath(path))
    if not file.exists() and not is_set_up:
        raise UsageError(f"{file}: no such file. To start a journal, give the arms or another setting.")
    if not file.parent.is_dir():
        raise UsageError(f"cannot make {file}, as there is no folder {file.parent}. Make that first.")
    return file
