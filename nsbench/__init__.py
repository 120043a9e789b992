"""An experiment runner for non-stationary multi-armed bandits.

The public API is the names in `__all__`, here and in `nsbench.policies` and `nsbench.envs`.
See docs/reference/api.md.
"""

import importlib
from typing import TYPE_CHECKING, Any

from nsbench._common.errors import RunError, UsageError
from nsbench._common.version import VERSION as __version__

if TYPE_CHECKING:
    from nsbench import envs as envs
    from nsbench import policies as policies
    from nsbench._api.check_policy import check_policy
    from nsbench._api.make_policy import make_policy
    from nsbench._api.run import load, run
    from nsbench._store.results import Results

__all__ = ["Results", "RunError", "UsageError", "__version__", "check_policy", "load", "make_policy", "run"]

# Imported on first use, so that the command line starts quickly.
_MODULES = {
    "run": "_api.run",
    "load": "_api.run",
    "check_policy": "_api.check_policy",
    "make_policy": "_api.make_policy",
    "Results": "_store.results",
}


def __getattr__(name: str) -> Any:
    if name in ("envs", "policies"):
        return importlib.import_module(f"nsbench.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'nsbench' has no attribute '{name}'")
    return getattr(importlib.import_module(f"nsbench.{_MODULES[name]}"), name)
