"""Whether a policy can play an environment: its late rewards, absent arms, clock and context."""

import logging
from collections.abc import Iterable

from nsbench._common.contexts import CONTEXT_WORDS, kind_of_context
from nsbench._common.errors import UsageError
from nsbench._engine.capabilities import Capabilities
from nsbench._engine.job import Job
from nsbench.envs.base import Environment

log = logging.getLogger("nsbench")


class CannotPlay(UsageError):
    """A pair that a glob leaves out, and that is an error where it is asked for by name."""

    why: str  # Follows "as they".

    def __init__(self, policy: str, problem: str) -> None:
        super().__init__(policy, problem)
        self.policy = policy

    def __str__(self) -> str:
        return "policy={} {}".format(*self.args)


class IgnoresAbsentArms(CannotPlay):
    why = "cannot play arms that come and go"


class NeedsClock(CannotPlay):
    why = "need a clock"


class NeedsContext(CannotPlay):
    why = "need a context that it lacks"


def require_compatible(
    can: Capabilities, env: Environment, job: Job, policy_label: str, env_label: str
) -> None:
    if env.has_absent_arms and not can.takes_mask:
        raise IgnoresAbsentArms(
            policy_label,
            f"cannot play env={env_label}, whose arms come and go: it does not take "
            "the mask of live arms, as select(t, rng, available). Leave it out, or add that argument.",
        )
    if can.observes and env.clock_problem:
        raise NeedsClock(policy_label, f"reads the clock. {env.clock_problem}")
    if can.needs_clock and not env.has_clock:
        raise NeedsClock(
            policy_label,
            f"needs the time of day, and env={env_label} has no clock. Leave it out, "
            "or use an environment that has one, such as a table with dates or env=melbourne_hourly.",
        )
    if not can.accepts(env.context_shape):
        found = CONTEXT_WORDS.get(kind_of_context(env.context_shape), "none")
        example = "env=linear_drift" + " env.context=arms" * (can.needs_context == "arms")
        raise NeedsContext(
            policy_label,
            f"needs {can.needed_context}, and env={env_label} has {found}. "
            f"Leave it out, or use another environment, such as {example}.",
        )
    if min(job.batch + job.delay, env.horizon) > can.longest_wait:
        raise UsageError(
            f"policy={policy_label} can wait {can.longest_wait:,} rounds for a reward. "
            "Lower env.batch or env.delay."
        )


def say_left_out(pairs: Iterable[tuple[str, CannotPlay]]) -> None:
    by_cause: dict[tuple[str, str], list[str]] = {}
    for env, error in pairs:
        by_cause.setdefault((env, error.why), []).append(error.policy)
    for (env, why), policies in by_cause.items():
        log.warning("left out on %s, as they %s: %s.", env, why, ", ".join(policies))
