"""The grid that an evaluation plays: which policies, on how many rounds, in how many worlds."""

import dataclasses
from typing import Any, NamedTuple

from nsbench._common.errors import UsageError
from nsbench._common.params import checked
from nsbench._common.types import NO_CONTEXT, Count, Length
from nsbench._config.build.compatibility import IgnoresAbsentArms, NeedsClock, NeedsContext
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.compose.entries import Entry, entries
from nsbench._config.compose.experiment_file import read_experiment
from nsbench._config.grid import Cell, Grid
from nsbench._config.parse.overrides import Sweep
from nsbench._evaluate.log.from_journal import Served
from nsbench._evaluate.model.rates import RateModel
from nsbench._evaluate.simulation.ab_test import ab_test
from nsbench._evaluate.simulation.worlds import Worlds

# Each honours absent arms, and costs little more with many arms than with few.
DEFAULT_POLICIES = ("auto", "thompson", "epsilon_greedy")
FOR_CYCLES, FOR_A_CLOCK = "foresight", "auto_context"
_MOST_ARMS_FOR_A_CLOCK = 200  # auto_context scores every arm in every round.
AB_TEST, SHIP, SHIP_BY_SEGMENT, RAN = "ab_test", "ship_best_arm", "ship_by_segment", "bandit_that_ran"

MOST_ROUNDS, _COST_OF_A_CONTEXT = 3_000_000, 10
FEWEST_RUNS, MOST_RUNS = 16, 200
_ROUNDS_IN_ALL, _ARMS_THAT_DOUBLE_THE_COST = 12_000_000, 30


class Plan(NamedTuple):
    grid: Grid
    trials_per_round: float  # Above 1 if the log is too long to play whole.


def check_keys(overrides: dict[str, Any]) -> None:
    for key in ("env", "~env", "env.target", "env.path", "env.log"):
        if key in overrides:
            raise UsageError(f"evaluate takes no {key}=, as the log is the environment. Leave it out.")


def plan(
    model: RateModel, identity: str, overrides: dict[str, Any], catalog: Catalog, served: Served | None = None
) -> Plan:
    """`identity` tells this log, read in this way, from others."""
    saved, _ = read_experiment(overrides, catalog)
    overrides = _as_served(served, saved.keys | overrides) | overrides if served else overrides
    keys = saved.keys | overrides
    defaults = [*DEFAULT_POLICIES]
    is_chosen = "policy" in overrides or "policy" in saved.entries
    shows_segments = model.has_crossover or bool(model.segments and is_chosen)
    if (model.timeline.has_clock or shows_segments) and len(model.arms) <= _MOST_ARMS_FOR_A_CLOCK:
        defaults.append(FOR_A_CLOCK)
    if model.timeline.hour is not None:
        defaults.append(FOR_CYCLES)
    horizon = min(model.volume, MOST_ROUNDS // (_COST_OF_A_CONTEXT if shows_segments else 1))
    runs = int(_ROUNDS_IN_ALL / horizon / (1 + len(model.arms) / _ARMS_THAT_DOUBLE_THE_COST))
    if shows_segments:
        runs //= _COST_OF_A_CONTEXT
    elif FOR_CYCLES in defaults:  # It costs more than the others together, and more again with a cycle.
        runs //= 4 if model.has_cycles else 3
    elif FOR_A_CLOCK in defaults:
        runs //= 2
    settings = {"target": _target(Worlds), "horizon": horizon, "log": identity}
    settings |= {"show_segments": True} if shows_segments else {}
    env = Entry("custom", settings, "log", about={"runs": min(max(runs, FEWEST_RUNS), MOST_RUNS)}, data=model)
    trials_per_round = 1.0 if "env.horizon" in keys else model.volume / horizon
    waits = _in_rounds(keys, trials_per_round) if trials_per_round > 1 else {}

    chosen = {key: value for key, value in overrides.items() if key != "~policy"}
    chosen |= {f"env.{key}": Sweep(list(trials)) for key, trials in waits.items()}
    chosen |= {"env": env, "policy": _policies(overrides, saved.entries.get("policy") or defaults, catalog)}
    try:
        grid = build_grid(chosen, catalog)
    except IgnoresAbsentArms as error:
        raise UsageError(f"{error} If every arm was always there, add env.lifetimes=always.") from None
    except NeedsClock as error:
        raise UsageError(
            f"policy={error.policy} needs the time of day, and the log has no dates. "
            "Give --time with a column of dates, or leave the policy out."
        ) from None
    except NeedsContext as error:
        raise UsageError(
            f"policy={error.policy} needs a context that the log does not give. For features of the visitor, "
            "name their columns in --context."
        ) from None
    if len(grid.cells[0].seeds) < 2:
        raise UsageError("an interval needs many worlds, and each seed is one. Leave runs= and seed= out.")
    for variant in {id(cell.env_variant): cell.env_variant for cell in grid.cells}.values():
        variant.swept |= {key: waits[key][value] for key, value in variant.swept.items() if key in waits}
    for name in {SHIP, SHIP_BY_SEGMENT, *[RAN] * bool(served)} & {cell.policy_label for cell in grid.cells}:
        raise UsageError(f"{name} is the name of a row that evaluate adds. Give your policy another label.")
    # As with a built-in experiment, an upgrade may change what the same command plays.
    return Plan(dataclasses.replace(grid, is_built_in=True), trials_per_round)


def _as_served(served: Served, keys: dict[str, Any]) -> dict[str, Any]:
    """Policies get rewards as late, and on the same scale, as the journal's did, unless `keys` differ."""
    own: dict[str, Any] = {"env.reward_range": list(served.counted_range)}
    own |= {"env.delay": served.delay} if served.delay and "env.batch" not in keys else {}
    return {key: value for key, value in own.items() if key not in keys}


def _policies(overrides: dict[str, Any], defaults: Any, catalog: Catalog) -> Sweep:
    chosen = entries("policy", overrides, defaults, catalog)
    found = [entry for entry in chosen if entry.name not in (AB_TEST, SHIP, SHIP_BY_SEGMENT)]
    if "policy.target" in overrides and not any(entry.name == "custom" for entry in found):
        raise UsageError("policy.target is for policy=custom. Add that, as in policy=custom,auto.")
    found.append(Entry("custom", {"target": _target(ab_test)}, AB_TEST))
    return Sweep(found, getattr(overrides.get("policy"), "is_glob", False))


def _in_rounds(keys: dict[str, Any], trials_per_round: float) -> dict[str, dict[int, int]]:
    """The batches and delays that span the same share of a shortened run, each with the one asked for."""
    waits = {}
    for key, kind, least in (("batch", Length, 1), ("delay", Count, 0)):
        if (given := keys.get(f"env.{key}")) is not None:
            asked = (checked(f"env.{key}", value, kind) for value in getattr(given, "values", [given]))
            waits[key] = {max(least, round(trials / trials_per_round)): trials for trials in asked}
    return waits


def is_ab_test(cell: Cell) -> bool:
    return cell.job.policy.parts["target"].module == ab_test.__module__


def is_oracle(cell: Cell) -> bool:
    return cell.job.policy.asks_for("oracle")


def can_replay(cell: Cell) -> bool:
    """Replay waits for a row with the chosen arm, which would be that of another visitor."""
    return not is_oracle(cell) and not (cell.observes and cell.env.context_shape != NO_CONTEXT)


def _target(code: Any) -> str:
    return f"{code.__module__}:{code.__name__}"
