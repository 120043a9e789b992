"""Finds a method of a user's environment that is meant to shape the problem, and that nothing would call."""

import difflib
import dis
import inspect
from collections.abc import Collection, Iterator
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from nsbench._common.errors import UsageError
from nsbench._usercode.sources import is_library

_REACTS = "If an arm changes as it is pulled, give rested_means(pulls) in place of means(t)."
_ADVICE = {
    **dict.fromkeys(["update", "step", "pull", "play", "act", "observe", "feedback", "on_pull"], _REACTS),
    **dict.fromkeys(["reward", "sample", "draw"], "For rewards of your own, give rewards(t, rng)."),
    **dict.fromkeys(["features", "observation"], "For a context, give context(t)."),
    **dict.fromkeys(["time", "clock"], "For a clock, give local_time(t)."),
}
_IF_RESTED = {
    "means": "Arms change either by the round or by the pull, so keep one of it and rested_means.",
    "rewards": "Rested arms take rested_rewards(pulls, rng).",
    "reward": "Rested arms take rested_rewards(pulls, rng).",
    "context": "Rested arms have no context.",
}
_ALIKE = 0.85


def refuse_uncalled(source: Any, called: Collection[str]) -> None:
    """nsbench calls the methods in `called`. Those that the class itself names are its helpers."""
    is_rested, helpers = "rested_means" in called, names_used_by(source)
    advice = _ADVICE | (
        _IF_RESTED if is_rested else dict.fromkeys(["rested_mean", "rested_rewards"], _REACTS)
    )
    methods = _methods(source)
    if not is_rested and "means" in methods and methods["means"].__code__.co_varnames[1:2] == ("pulls",):
        raise UsageError(f"{type(source).__name__}.means is given the round, and not the pulls. {_REACTS}")
    for name in methods:
        if name in called or name in helpers or name.startswith("_"):
            continue
        stem = name.removeprefix("get_")
        meant = difflib.get_close_matches(
            stem, [one for one in called if not hasattr(source, one)], 1, _ALIKE
        )
        fix = f"Did you mean {meant[0]}?" if meant and name not in advice else advice.get(stem)
        if fix:
            fix = (
                "nsbench counts the pulls itself, for rested_means." if is_rested and fix == _REACTS else fix
            )
            raise UsageError(
                f"nsbench never calls {type(source).__name__}.{name}, so the results would be those of "
                f"another problem. {fix} If it is meant for something else, rename it _{name}."
            )


def names_used_by(source: Any) -> set[str]:
    """The attributes that its methods and properties take from it, less each one's own name."""
    classes, found = type(source).__mro__, set[str]()
    for name, member in (item for one in classes for item in vars(one).items()):
        for holder in ("fget", "func", "__func__"):
            member = getattr(member, holder, member)
        if code := getattr(inspect.unwrap(member), "__code__", None):
            owners = {*code.co_varnames[: min(code.co_argcount, 1)], *(one.__name__ for one in classes)}
            found |= set(_attributes_in(code, owners)) - {name}
    return found


def _methods(source: Any) -> dict[str, FunctionType]:
    """Less those that it has from a library's class."""
    members = inspect.getmembers(type(source), inspect.isfunction)
    is_installed = any(
        is_library(one.__code__.co_filename) for name, one in members if name.endswith("means")
    )
    return {name: one for name, one in members if is_installed or not is_library(one.__code__.co_filename)}


def _attributes_in(code: CodeType, owners: set[str]) -> Iterator[str]:
    """Of the `owners`, or of what a call such as super() gives. So `counts.update` is not among them."""
    for before, step in pairwise(one for one in dis.get_instructions(code) if one.opname != "EXTENDED_ARG"):
        # One instruction may load two things, and the attribute is then the last one's.
        is_own = before.opname == "CALL" or before.argrepr.rpartition(" ")[2] in owners
        if step.opname == "LOAD_SUPER_ATTR" or (is_own and step.opname in ("LOAD_ATTR", "LOAD_METHOD")):
            yield step.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _attributes_in(inner, owners)
