"""An experiment runner for non-stationary multi-armed bandits.

The names in `__all__` are the public API. Everything in a module that starts with an underscore is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from nsbench._errors import RunError, UsageError
from nsbench._version import VERSION as __version__

if TYPE_CHECKING:
    from nsbench._api import load, run
    from nsbench._checks import check_policy
    from nsbench._store.results import Results

__all__ = ["Results", "RunError", "UsageError", "__version__", "check_policy", "load", "run"]

# Imported on first use, so that the command line starts quickly.
_MODULES = {"run": "_api", "load": "_api", "check_policy": "_checks", "Results": "_store.results"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'nsbench' has no attribute '{name}'")
    return getattr(importlib.import_module(f"nsbench.{_MODULES[name]}"), name)
