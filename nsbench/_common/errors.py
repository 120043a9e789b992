"""The errors that users see."""

import difflib
from collections.abc import Iterable
from typing import Any


class UsageError(ValueError):
    """Bad usage or input, found before any work. The command line exits 2."""


class CompileError(UsageError):
    """Numba cannot compile a policy. The message has the cause and the place, in one line."""


class RunError(RuntimeError):
    """Work was started and did not all finish. The command line exits 1.

    `results` holds the runs that did finish, or None if they could not be stored.
    """

    def __init__(self, message: str, results: Any = None) -> None:
        super().__init__(message)
        self.results = results


def unknown(kind: str, name: str, known: Iterable[str], see: str = "", prefix: str = "") -> UsageError:
    """An error for a name that does not exist, with the nearest one that does."""
    known = sorted(set(known))
    # A shared prefix would make every name look near.
    stems = [other.removeprefix(prefix) for other in known]
    nearest = difflib.get_close_matches(name.removeprefix(prefix).lower(), stems, n=1, cutoff=0.55)
    if nearest:
        advice = f"Did you mean '{prefix}{nearest[0]}'?"
    else:
        advice = see or f"Choose from: {', '.join(known) or '(none)'}."
    return UsageError(f"unknown {kind} '{name}'. {advice}")


def describe(error: BaseException) -> str:
    """An exception in one line."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {' '.join(lines[:3])}" if lines else type(error).__name__
