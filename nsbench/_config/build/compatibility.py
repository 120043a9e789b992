"""Whether a policy can play an environment whose rewards are late, or whose arms come and go."""

import logging
from collections.abc import Iterable
from typing import Any

from nsbench._common.errors import UsageError
from nsbench._engine.job import Job

log = logging.getLogger("nsbench")


class IgnoresAbsentArms(UsageError):
    def __init__(self, policy: str, env: str) -> None:
        super().__init__(
            f"policy={policy} cannot play env={env}, whose arms come and go: it does not take the mask of "
            "live arms, as select(t, rng, available). Leave it out, or add that argument."
        )


def require_patience(label: str, policy: Any, job: Job, horizon: int) -> None:
    """A built-in part that keeps notes on its choices says how many it can, as `longest_wait`."""
    wait, longest = min(job.batch + job.delay, horizon), _longest_wait(policy)
    if wait > longest:
        raise UsageError(
            f"policy={label} can wait {longest:,} rounds for a reward. Lower env.batch or env.delay."
        )


def say_left_out(pairs: Iterable[tuple[str, str]]) -> None:
    by_env: dict[str, list[str]] = {}
    for env, policy in pairs:
        by_env.setdefault(env, []).append(policy)
    for env, policies in by_env.items():
        log.warning(
            "left out on %s, as they cannot play arms that come and go: %s.", env, ", ".join(policies)
        )


def _longest_wait(part: Any) -> float:
    inner = map(_longest_wait, part) if isinstance(part, tuple) else ()
    return min([getattr(part, "longest_wait", float("inf")), *inner])
