"""Builds a policy or an environment once before any work, so that what is wrong with it is bad input."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from nsbench._common.errors import UsageError, describe
from nsbench._engine.capabilities import OTHER_OBSERVE, Capabilities, capabilities
from nsbench._usercode.code import adopt_imports
from nsbench._usercode.exits import try_in_worker
from nsbench._usercode.global_generators import GlobalGenerators
from nsbench._usercode.recipe import Recipe

P = ParamSpec("P")
T = TypeVar("T")


class _CodeGrew(Exception):
    """A trial of the user's class imported a module that its digest lacked, and now has."""


def again_if_code_grows(function: Callable[P, T]) -> Callable[P, T]:
    """For a function that finds code and then makes trials of it."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        while True:
            with contextlib.suppress(_CodeGrew):
                return function(*args, **kwargs)

    return call


def trial(what: str, recipe: Recipe, build: Callable[[], T]) -> T:
    if recipe.may_exit:
        try_in_worker(f"cannot set up {what}", build)
    loaded = set() if recipe.built_in else set(sys.modules)
    try:
        with contextlib.nullcontext() if recipe.built_in else GlobalGenerators():
            built = build()
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot set up {what}: {describe(error)}") from None
    if adopt_imports(recipe.parts.values(), loaded):
        raise _CodeGrew
    return built


def trial_of_policy(label: str, recipe: Recipe, **context: Any) -> Capabilities:
    can = capabilities(trial(f"policy={label}", recipe, lambda: recipe.builder()(**context)))
    if not can.is_policy:
        raise UsageError(f"policy={label} needs the methods select(t, rng) and update(t, arm, reward).")
    if can.needs_context and not can.observes:
        raise UsageError(f"policy={label} needs a context, but {OTHER_OBSERVE}")
    return can
