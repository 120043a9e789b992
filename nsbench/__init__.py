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
    from nsbench._api.bandit import Bandit
    from nsbench._api.check_policy import check_policy
    from nsbench._api.make_policy import make_policy
    from nsbench._api.report import report
    from nsbench._api.results import Results, load
    from nsbench._api.run import run, tune

__all__ = [
    "Bandit",
    "Results",
    "RunError",
    "UsageError",
    "__version__",
    "check_policy",
    "load",
    "make_policy",
    "report",
    "run",
    "tune",
]

# Imported on first use, so that the command line starts quickly.
_MODULES = {
    "run": "_api.run",
    "tune": "_api.run",
    "report": "_api.report",
    "load": "_api.results",
    "check_policy": "_api.check_policy",
    "make_policy": "_api.make_policy",
    "Bandit": "_api.bandit",
    "Results": "_api.results",
}


def __getattr__(name: str) -> Any:
    if name in ("envs", "policies"):
        return importlib.import_module(f"nsbench.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'nsbench' has no attribute '{name}'")
    return getattr(importlib.import_module(f"nsbench.{_MODULES[name]}"), name)
