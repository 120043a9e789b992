"""A policy by name, to drive from one's own loop."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._api.live_policy import LivePolicy
from nsbench._common.contexts import checked_shape
from nsbench._common.errors import UsageError
from nsbench._common.labels import is_tuned
from nsbench._common.params import checked
from nsbench._common.types import NO_CONTEXT, Arms, Length, Shape
from nsbench._config.build.cells import DEFAULT_RUNS
from nsbench._config.build.trial import again_if_code_grows, trial_of_policy
from nsbench._config.catalog import Catalog
from nsbench._config.compose.config_files import compose_options
from nsbench._config.compose.entries import entries
from nsbench._config.compose.prior_knowledge import changes_from_env, env_keys_read, prior_knowledge
from nsbench._config.compose.variants import variants, without_ranges
from nsbench._config.dotted_keys import Tree
from nsbench._config.parse.interpolation import resolved
from nsbench._config.parse.options import DEFAULTS
from nsbench._usercode.importer import withdraw
from nsbench._usercode.recipe import Recipe

log = logging.getLogger("nsbench")


def make_policy(
    name: Any,
    n_arms: int,
    horizon: int,
    *,
    config_dir: str | Path | Sequence[str | Path] = (),
    compiled: bool = True,
    context_shape: int | Sequence[int] | None = None,
    **params: Any,
) -> LivePolicy:
    """The policy that a run would build, with `select(t, rng)` and `update(t, arm, reward)`.

    `name` is a name from `nsbench list` or `config_dir`, "my_policy.py:MyPolicy", or a class. `params` are
    its parameters. Rewards should be on a scale of 0 to 1. Raises UsageError for bad input.
    `context_shape` is d or (n_arms, d). Without it, a policy is sized and compiled for its first context.

    >>> import nsbench
    >>> import numpy as np
    >>> policy = nsbench.make_policy("sw_ucb", n_arms=3, horizon=1000, window=200)
    >>> rng = np.random.default_rng(0)
    >>> for t in range(100):
    ...     arm = policy.select(t, rng)
    ...     policy.update(t, arm, float(arm == 2))
    >>> policy.select(100, rng)
    2
    """
    n_arms, horizon = checked("n_arms", n_arms, Arms), checked("horizon", horizon, Length)
    if isinstance(name, str) and ":" in name:
        name, params = "custom", {"target": name, **params}
    elif not (isinstance(name, str) or callable(name)):
        raise UsageError(
            f"make_policy takes one name, class or function, not a {type(name).__name__} object."
        )
    shape = None
    if context_shape is not None:
        sizes = checked("context_shape", np.ravel(context_shape).tolist(), list[int])
        shape = checked_shape(tuple(sizes), "context_shape", n_arms)
    catalog = Catalog(config_dir)
    compiled, built_in = checked("compiled", compiled, bool), False
    try:
        recipe = _checked_recipe({name: params}, {"n_arms": n_arms, "horizon": horizon}, shape, catalog)
        built_in = recipe.built_in
        return LivePolicy(recipe, n_arms, horizon, compiled, shape)
    finally:
        if not built_in:  # A user's policy that is being run may make a built-in one, and needs its modules.
            withdraw()


@again_if_code_grows
def _checked_recipe(policy: Tree, size: Tree, shape: Shape | None, catalog: Catalog) -> Recipe:
    """Of the environment, a policy may know only the `size`."""
    chosen = entries("policy", {"policy": policy}, None, catalog)
    configs = compose_options(catalog, [("policy", entry.name) for entry in chosen])
    variant, *others = map(without_ranges, variants("policy", chosen, {}, configs, catalog, {}))
    if variant.only and is_tuned(variant.label):
        raise UsageError(
            f"{variant.label} has a setting for each environment. Give one's parameters instead."
        )
    if others:
        raise UsageError("make_policy builds one policy. To sweep, use nsbench.run.")
    name, written = variant.template.name, variant.template.values(variant.settings)
    for key in env_keys_read(variant):
        raise UsageError(f"{name} reads env.{key}, and there is no environment. Give the value itself.")
    values = resolved("policy", written, DEFAULTS | {"runs": DEFAULT_RUNS}, {"env": size})
    for key in changes_from_env(values):
        raise UsageError(f"{key}=env needs an environment, and there is none. Give the number of changes.")
    recipe = variant.template.recipe(values)
    if recipe.asks_for("oracle"):
        told = prior_knowledge(variant, values, is_oracle=True).in_words
        raise UsageError(f"{name} is told {told}, which only a run knows. Use nsbench.run.")
    can = trial_of_policy(variant.label, recipe, **size, context_shape=shape or NO_CONTEXT)
    if shape and not can.accepts(shape):
        raise UsageError(f"{name} needs {can.needed_context}, which context_shape={shape} is not.")
    for warning in can.warnings(size["horizon"]):
        log.warning("%s: %s", variant.label, warning)
    return recipe
