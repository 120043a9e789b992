"""A policy by name, to drive from one's own loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nsbench._api.live_policy import LivePolicy
from nsbench._common.errors import UsageError
from nsbench._common.params import checked
from nsbench._common.types import Arms, Length
from nsbench._config.catalog import Catalog
from nsbench._config.dotted_keys import leaves
from nsbench._config.grid import Cell, build_grid
from nsbench._usercode.importer import withdraw


def make_policy(
    name: Any,
    n_arms: int,
    horizon: int,
    *,
    config_dir: str | Path | Sequence[str | Path] = (),
    compiled: bool = True,
    **params: Any,
) -> LivePolicy:
    """The policy that a run would build, with `select(t, rng)` and `update(t, arm, reward)`.

    `name` is a name from `nsbench list` or `config_dir`, "my_policy.py:MyPolicy", or a class. `params` are
    its parameters. Rewards should be on a scale of 0 to 1. Raises UsageError for bad input.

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
    # A grid needs an environment, of which a policy may know only the size.
    blank = {"piecewise": {"means": [[0.0] * n_arms], "horizon": horizon}}
    catalog = Catalog([config_dir] if isinstance(config_dir, str | Path) else config_dir)
    built_in = False
    try:
        cells = build_grid({"env": blank, "policy": {name: params}, "compiled": compiled}, catalog).cells
        if len(cells) > 1:
            raise UsageError("make_policy builds one policy. To sweep, use nsbench.run.")
        _refuse_if_told(cells[0])
        job = cells[0].job
        built_in = job.policy.built_in
        return LivePolicy(job.policy, n_arms, horizon, job.compiled)
    finally:
        if not built_in:  # A user's policy that is being run may make a built-in one, and needs its modules.
            withdraw()


def _refuse_if_told(cell: Cell) -> None:
    variant, name = cell.policy_variant, cell.job.policy.name
    if cell.job.policy.asks_for("oracle"):
        raise UsageError(f"{name} is told {cell.told}, which only a run knows. Use nsbench.run.")
    for key, value in leaves(variant.template.values(variant.settings)):
        if key.rpartition(".")[2] == "changes" and isinstance(value, str) and value == "env":
            raise UsageError(
                f"{key}=env needs an environment, and there is none. Give the number of changes."
            )
    if "env." in cell.told:
        raise UsageError(f"{name} reads {cell.told}, and there is no environment. Give the value itself.")
