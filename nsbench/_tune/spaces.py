"""What is searched for a policy: the ranges on the command line, or else those in its file."""

import contextlib
import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from nsbench._common.errors import UsageError, unknown
from nsbench._common.params import checked, number_kinds, show
from nsbench._config.catalog import Catalog
from nsbench._config.compose.template import SEARCH
from nsbench._config.compose.variants import Variant
from nsbench._config.dotted_keys import leaves
from nsbench._config.grid import Cell
from nsbench._config.parse.interpolation import partly_resolved
from nsbench._config.parse.intervals import Interval
from nsbench._config.parse.overrides import Sweep, parse_overrides
from nsbench._tune.choices import has_default
from nsbench._tune.scales import Categorical, NumericRange, Scale

_EXAMPLE = "tag(log,interval(0.01,10))"
_NEAR_THE_END = 1e-6
_ANY_PROBLEM = {"horizon": 1000, "n_arms": 10}


def with_space(policy: Variant) -> Variant:
    """Also stands a value in for each parameter that has no default, so that the policy can be built."""
    space = policy.space if policy.space or policy.swept else _declared(policy)
    lacking = (key for key in space if not has_default(policy, key))
    stand_ins = {key: _scale(policy, key, space[key], [_ANY_PROBLEM]).value(0.5) for key in lacking}
    return dataclasses.replace(policy, space=space, settings=policy.settings | stand_ins)


def no_space(policy: Variant) -> str:
    if policy.template.config.get(SEARCH):
        return f"{policy.stem} has nothing left to tune, as you have set all that it searches."
    names = [key for key in policy.template.parameters if "." not in key and key not in policy.settings]
    if not names:
        return f"{policy.stem} has no parameter to tune."
    return (
        f"{policy.stem} has no search space. Give a range, as in 'policy.{names[0]}={_EXAMPLE}', "
        f"or list its ranges under {SEARCH} in a config file (see docs/how-to/tuning.md)."
    )


def scales_of(cells: Sequence[Cell]) -> dict[str, Scale]:
    """For one policy's cells. A range that depends on the environment covers all of theirs."""
    problems = [{"horizon": cell.env.horizon, "n_arms": cell.env.n_arms} for cell in cells]
    scales: dict[str, Scale] = {}
    for policy in (cell.policy_variant for cell in cells):
        for key in [key for key in policy.swept if key not in scales]:
            values = (cell.policy_variant.swept.get(key, policy.swept[key]) for cell in cells)
            scales[key] = Categorical(list({show(value): value for value in values}.values()))
        for key in [key for key in policy.space if key not in scales]:
            scales[key] = _scale(policy, key, policy.space[key], problems)
    return scales


def allows(policy: Variant, key: str, value: Any) -> bool:
    with contextlib.suppress(UsageError):
        checked(key, value, policy.template.annotation(key))
        return True
    return False


def _declared(policy: Variant) -> dict[str, Interval | Sweep]:
    """Less the parameters that the user has set."""
    template = policy.template
    written = template.config.get(SEARCH) or {}
    if not isinstance(written, dict):
        raise UsageError(f"{policy.stem}: {SEARCH} maps parameters to ranges, such as 'rate: {_EXAMPLE}'.")
    space: dict[str, Interval | Sweep] = {}
    for key, value in leaves(written):
        if value is None or key in dict(leaves(policy.settings)):
            continue
        if not template.has(key):
            known = (name for name in template.parameters if ("." in name) == ("." in key))
            raise unknown(f"parameter in {policy.stem}'s {SEARCH},", key, known)
        if not isinstance(value, list):
            (sweep,) = parse_overrides([f"policy.{key}={show(value)}"], Catalog()).values()
            value = sweep.values
        if len(value) < 2 and not (value and isinstance(value[0], Interval)):
            raise UsageError(
                f"{policy.stem}: {key} in {SEARCH} must be a range, such as {_EXAMPLE}, or several values."
            )
        space[key] = value[0] if isinstance(value[0], Interval) else Sweep(value)
    return space


def _scale(policy: Variant, key: str, given: Interval | Sweep, problems: list[dict[str, int]]) -> Scale:
    scale: Scale
    if isinstance(given, Sweep):
        scale, extremes = Categorical(given.values), given.values
    else:
        scale = _numeric_range(policy, key, given, problems)
        extremes = [scale.value(_NEAR_THE_END), scale.value(1 - _NEAR_THE_END)]
    for value in extremes:
        try:
            checked(f"policy.{key}", value, policy.template.annotation(key))
        except UsageError as error:
            raise UsageError(f"{policy.stem} cannot search {key} in {scale}: {error}") from None
    return scale


def _numeric_range(
    policy: Variant, key: str, interval: Interval, problems: list[dict[str, int]]
) -> NumericRange:
    where = f"policy.{key}={interval}"
    ends = [partly_resolved([interval.low, interval.high], {"env": env}) for env in problems]
    lows, highs = zip(*ends, strict=True)
    if any(isinstance(end, str) or not math.isfinite(end) for end in (*lows, *highs)):
        raise UsageError(f"{where}: an end is a finite number, ${{env.horizon}} or ${{env.n_arms}}.")
    low, high = min(lows), max(highs)
    whole = _is_whole(policy, key, low, high)
    if low >= high or (whole and math.ceil(low) > math.floor(high)):
        raise UsageError(f"{where} holds no {'whole ' * whole}number. Put the lower end first.")
    if interval.scale == "log" and low <= 0:
        raise UsageError(f"{where}: a log scale must start above 0.")
    if interval.scale == "logit" and (whole or low <= 0 or high >= 1):
        raise UsageError(f"{where}: a logit scale must lie between 0 and 1, and touch neither.")
    if whole:
        low, high = math.ceil(low), math.floor(high)
    return NumericRange(low, high, interval.scale, whole)


def _is_whole(policy: Variant, key: str, low: float, high: float) -> bool:
    """By its annotation. Without one, by how its default and the ends are written."""
    template = policy.template
    if kinds := number_kinds(template.annotation(key)):
        return float not in kinds
    default = template.defaults.get(key, getattr(template.parameters.get(key), "default", None))
    ends_are_whole = isinstance(low, int) and isinstance(high, int)
    return ends_are_whole and high - low > 1 and not isinstance(default, float)
