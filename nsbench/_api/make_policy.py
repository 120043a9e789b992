"""A policy by name, to drive from one's own loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._api.live_policy import LivePolicy
from nsbench._common.contexts import checked_shape
from nsbench._common.params import checked
from nsbench._common.types import Arms, Length
from nsbench._config.build.lone_policy import lone_policy
from nsbench._config.catalog import Catalog
from nsbench._usercode.importer import withdraw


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
    shape = None
    if context_shape is not None:
        sizes = checked("context_shape", np.ravel(context_shape).tolist(), list[int])
        shape = checked_shape(tuple(sizes), "context_shape", n_arms)
    catalog = Catalog(config_dir)
    compiled, built_in = checked("compiled", compiled, bool), False
    try:
        recipe = lone_policy(name, params, n_arms, horizon, shape, catalog)
        built_in = recipe.built_in
        return LivePolicy(recipe, n_arms, horizon, compiled, shape)
    finally:
        if not built_in:  # A user's policy that is being run may make a built-in one, and needs its modules.
            withdraw()
