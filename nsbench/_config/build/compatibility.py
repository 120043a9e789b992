"""Whether a policy can play an environment whose rewards are late, or whose arms come and go."""

import logging
from collections.abc import Iterable

from nsbench._common.errors import UsageError
from nsbench._engine.capabilities import Capabilities
from nsbench._engine.job import Job
from nsbench.envs.base import Environment

log = logging.getLogger("nsbench")


class IgnoresAbsentArms(UsageError):
    def __init__(self, policy: str, env: str) -> None:
        super().__init__(
            f"policy={policy} cannot play env={env}, whose arms come and go: it does not take the mask of "
            "live arms, as select(t, rng, available). Leave it out, or add that argument."
        )


def require_compatible(
    can: Capabilities, env: Environment, job: Job, policy_label: str, env_label: str
) -> None:
    if env.has_absent_arms and not can.takes_mask:
        raise IgnoresAbsentArms(policy_label, env_label)
    if min(job.batch + job.delay, env.horizon) > can.longest_wait:
        raise UsageError(
            f"policy={policy_label} can wait {can.longest_wait:,} rounds for a reward. "
            "Lower env.batch or env.delay."
        )


def say_left_out(pairs: Iterable[tuple[str, str]]) -> None:
    by_env: dict[str, list[str]] = {}
    for env, policy in pairs:
        by_env.setdefault(env, []).append(policy)
    for env, policies in by_env.items():
        log.warning(
            "left out on %s, as they cannot play arms that come and go: %s.", env, ", ".join(policies)
        )
