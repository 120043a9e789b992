"""One policy with no environment, for a caller that has its own loop."""

import logging
from typing import Any

from nsbench._common.errors import UsageError
from nsbench._common.labels import is_tuned
from nsbench._common.types import NO_CONTEXT, Shape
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
from nsbench._usercode.recipe import Recipe

log = logging.getLogger("nsbench")


def lone_policy(
    name: Any, params: Tree, n_arms: int, horizon: int, shape: Shape | None, catalog: Catalog
) -> Recipe:
    """`name` is a config's, "my_policy.py:MyPolicy", or a class."""
    if isinstance(name, str) and ":" in name:
        name, params = "custom", {"target": name, **params}
    elif not (isinstance(name, str) or callable(name)):
        raise UsageError(f"a policy is one name, class or function, not a {type(name).__name__} object.")
    return _checked_recipe({name: params}, {"n_arms": n_arms, "horizon": horizon}, shape, catalog)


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
        raise UsageError("only one policy can be built here. To sweep, use nsbench.run.")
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
