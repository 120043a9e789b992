"""What a Bandit is set up with: checked, filled in from its journal, and compared with it."""

import datetime
import difflib
from pathlib import Path
from typing import Annotated, Any

from nsbench._common.errors import UsageError, unknown
from nsbench._common.params import checked, show
from nsbench._common.types import Finite, Length, Range, Share
from nsbench._common.wording import quoted_list
from nsbench._config.build.lone_policy import lone_policy
from nsbench._config.catalog import Catalog
from nsbench._service.inputs import checked_arms
from nsbench._service.plans import FEWEST_ARMS, horizon_for
from nsbench._service.served_policy import ServedPolicy
from nsbench._store.journal import DEFAULT_WAIT
from nsbench._usercode.importer import withdraw
from nsbench._usercode.recipe import jsonable

Settings = dict[str, Any]
_DEFAULTS: Settings = {
    "policy": "auto",
    "params": {},
    "arms": [],
    "wait": DEFAULT_WAIT,
    "explore": 0.05,
    "seed": 0,
    "reward_range": [0.0, 1.0],
    "horizon": None,
}
_KINDS = {
    "wait": Annotated[float, Range(0, 10**9, above_low=True)],
    "explore": Share,
    "seed": Annotated[int, Range(0, 2**64 - 1)],
    "reward_range": list[Finite],
    "horizon": Length,
}
_WIDEST_RANGE = 1e100  # Sums of squares must stay finite.


def checked_settings(given: Settings, params: dict[str, Any]) -> Settings:
    """Only those that were given."""
    given = {name: value for name, value in given.items() if value is not None}
    if isinstance(given.get("wait"), datetime.timedelta):
        given["wait"] = given["wait"].total_seconds()
    given |= {name: checked(name, given[name], kind) for name, kind in _KINDS.items() if name in given}
    ends = given.get("reward_range", [0, 1])
    if len(ends) != 2 or not -_WIDEST_RANGE <= ends[0] < ends[1] <= _WIDEST_RANGE:
        raise UsageError(f"reward_range must be the lowest reward and then the highest, not {show(ends)}.")
    for name in params:
        if difflib.get_close_matches(name, [*_KINDS, "arms"], cutoff=0.85):
            raise unknown("setting", name, [*_KINDS, "arms"])
    if "arms" in given:
        given["arms"] = list(checked_arms(given["arms"]))
    if isinstance(policy := given.get("policy"), dict) and len(policy) == 1:
        [(name, own)] = policy.items()
        if isinstance(own, dict):
            given["policy"], params = name, own | params
    return given | ({"params": params} if params or "policy" in given else {})


def with_policy(
    given: Settings, stored: Settings, catalog: Catalog, path: Path | None
) -> tuple[Settings, ServedPolicy]:
    """All the settings, as a journal stores them, and the policy that they name."""
    if stored.get("is_own_code") and "policy" not in given:
        raise UsageError(f"{path} was started with your own {stored['policy']}. Give it again as policy=.")
    settings = _DEFAULTS | stored | given
    if stored and not stored["is_own_code"] and settings["policy"] == stored["policy"]:
        settings["params"] = stored["params"] | settings["params"]
    n_arms, horizon = max(len(settings["arms"]), FEWEST_ARMS), horizon_for(1, settings["horizon"])
    is_own_code = True
    try:
        recipe = lone_policy(settings["policy"], settings["params"], n_arms, horizon, None, catalog)
        is_own_code = not recipe.built_in
        settings |= {
            "policy": recipe.parts["target"].name if recipe.name == "custom" else settings["policy"],
            "params": jsonable(settings["params"], show),
            "all_params": jsonable(recipe.params, lambda value: type(value).__name__),
            "is_own_code": is_own_code,
        }
        require_same(settings, stored, path)  # Before the wait for the compiler.
        policy = ServedPolicy(recipe, n_arms, horizon)
    finally:
        if is_own_code:
            withdraw()
    arms = settings["arms"]
    if not policy.can.takes_mask and (len(arms) < FEWEST_ARMS or arms != stored.get("arms", arms)):
        raise UsageError(f"{policy.name} cannot play arms that come and go. Give two or more, and keep them.")
    return settings, policy


def require_same(settings: Settings, stored: Settings, path: Path | None) -> None:
    """The arms may change, but wholly new ones are more likely those of another Bandit."""
    if not stored:
        return
    # A setting or a parameter that is newer than the journal had its default then.
    new, old = _fixed(settings), _fixed(_DEFAULTS | stored)
    for name in [*old, *(f"policy.{name}" for name in settings["params"])]:
        if new.get(name) != old.get(name):
            raise UsageError(
                f"{path} was started with {name}={show(old.get(name))}, not {show(new.get(name))}. "
                "Give the same settings or none, or name a new file."
            )
    if stored["arms"] and {*stored["arms"]}.isdisjoint(settings["arms"]):
        raise UsageError(
            f"{path} has the arms {quoted_list(map(str, stored['arms']))}, and none of these. "
            "If it is the right file, leave arms= out here, and give the new ones to choose."
        )


def _fixed(settings: Settings) -> Settings:
    params = {f"policy.{name}": value for name, value in settings["all_params"].items()}
    return {name: settings[name] for name in ("policy", *_KINDS)} | params
