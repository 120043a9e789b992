"""What a policy can do, found in one walk of its parts."""

import inspect
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.contexts import CONTEXT_WORDS, kind_of_context
from nsbench._common.types import NO_CONTEXT, Shape
from nsbench._compiler.state import can_compile

_DATA = (np.ndarray, float, int, str)
# A plain class may keep its parts in attributes. Beyond this many steps lie the innards of other libraries.
_ATTRIBUTE_DEPTH = 2
OTHER_OBSERVE = "nsbench does not call its method observe. For that, name the arguments (t, time, context)."


class Capabilities(NamedTuple):
    """All that nsbench asks about a policy before it plays. A new optional method gets a field here."""

    is_policy: bool  # It has `select` and `update`.
    can_compile: bool
    takes_mask: bool  # Its `select` names `available`, and no part says `honours_absent_arms = False`.
    observes: bool  # It has `observe(t, time, context)`.
    has_other_observe: bool  # It has one that may be meant as that, but is never called.
    needs_clock: bool  # A part says `needs_clock = True`.
    needs_context: bool | str  # What a part says: True for either shape, or else "visitor" or "arms".
    learns_scale: bool  # A built-in part does, so its rewards need not be from 0 to 1.
    has_trace: bool
    longest_wait: float  # The most rounds for which every part can wait for a reward.
    extra_cost: float  # Rough nanoseconds a round that built-in parts take, beyond scoring the arms.
    raises_alarms: bool
    detectors: tuple[Any, ...]  # The built-in ones, which can say whether their settings allow an alarm.

    def accepts(self, context_shape: Shape) -> bool:
        if self.needs_context in ("visitor", "arms") and self.needs_context != kind_of_context(context_shape):
            return False
        return context_shape != NO_CONTEXT or not self.needs_context

    @property
    def needed_context(self) -> str:
        return CONTEXT_WORDS.get(str(self.needs_context), "a context")

    def warnings(self, horizon: int) -> tuple[str, ...]:
        reasons = filter(None, (detector.why_no_alarm(horizon) for detector in self.detectors))
        found = [f"its detector can never raise an alarm on rewards from 0 to 1: {why}." for why in reasons]
        return (*found, *[OTHER_OBSERVE] * self.has_other_observe)


def capabilities(policy: Any) -> Capabilities:
    parts = list(_parts(policy))
    fields = [part.value for part in parts if part.depth == 0]  # Only these can declare anything.
    observes, has_other_observe = _kind_of_observe(policy)
    return Capabilities(
        is_policy=hasattr(policy, "select") and hasattr(policy, "update"),
        can_compile=can_compile(policy),
        takes_mask="available" in _arguments(policy, "select")
        and all(getattr(part, "honours_absent_arms", True) for part in fields),
        observes=observes,
        has_other_observe=has_other_observe,
        needs_clock=observes and any(getattr(part, "needs_clock", False) for part in fields),
        needs_context=(observes or has_other_observe)
        and next(filter(None, (getattr(part, "needs_context", False) for part in fields)), False),
        learns_scale=any(_is_built_in(part) and hasattr(part, "learns_scale") for part in fields),
        has_trace=hasattr(policy, "trace"),
        longest_wait=min((getattr(part, "longest_wait", math.inf) for part in fields), default=math.inf),
        extra_cost=sum(
            part.extra_cost for part in fields if _is_built_in(part) and hasattr(part, "extra_cost")
        ),
        raises_alarms=bool(_alarm_sources(parts)),
        detectors=tuple(part for part in fields if _is_built_in(part) and hasattr(part, "why_no_alarm")),
    )


def alarm_sources(policy: Any) -> list[Any]:
    """The outermost parts that have `alarms_raised`."""
    return _alarm_sources(_parts(policy))


class _Part(NamedTuple):
    value: Any
    depth: int  # The attributes that lead to it. The fields of a tuple are not counted.
    is_spoken_for: bool  # A part around it has `alarms_raised`.


def _parts(value: Any, depth: int = 0, is_spoken_for: bool = False) -> Iterator[_Part]:
    yield _Part(value, depth, is_spoken_for)
    if isinstance(value, tuple):
        inner: Any = value
    else:
        inner, depth = getattr(value, "__dict__", {}).values() if depth < _ATTRIBUTE_DEPTH else (), depth + 1
    is_spoken_for = is_spoken_for or _raises_alarms(value)
    for one in inner:
        if not isinstance(one, _DATA):
            yield from _parts(one, depth, is_spoken_for)


def _alarm_sources(parts: Iterable[_Part]) -> list[Any]:
    return [part.value for part in parts if _raises_alarms(part.value) and not part.is_spoken_for]


def _kind_of_observe(policy: Any) -> tuple[bool, bool]:
    """Whether it is the hook, and if not, whether it may be meant as that.

    Its name is not enough: detectors, predictors and older policies have an `observe` that takes a reward.
    """
    arguments = _arguments(policy, "observe")
    names = [name.strip("_") for name in arguments]
    if "arm" in names or "reward" in names:
        return False, False
    further = [one for one in list(arguments.values())[3:] if one.kind != one.VAR_KEYWORD]
    takes_three = len(names) >= 3 and all(one.default is not one.empty for one in further)
    is_hook = takes_three and (names[:2] == ["t", "time"] or names[2] == "context")
    return is_hook, not is_hook and (takes_three or "time" in names or "context" in names)


def _is_built_in(part: Any) -> bool:
    return type(part).__module__.startswith("nsbench.")


def _raises_alarms(part: Any) -> bool:
    return callable(getattr(type(part), "alarms_raised", None))


def _arguments(policy: Any, method: str) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(getattr(policy, method)).parameters
    except (AttributeError, TypeError, ValueError):
        return {}
