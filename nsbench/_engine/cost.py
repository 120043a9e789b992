"""A guess at what a round costs, good to a factor of about three for built-in code."""

from typing import Any

from nsbench._engine.job import Job
from nsbench.envs.base import Environment

# In nanoseconds.
_ROUND, _ARM = 50, 4
_INTERPRETED_ROUND, _INTERPRETED_ARM = 10_000, 1_000
_USERS_ENVIRONMENT, _TRACED_POINT = 10_000, 50_000


def step_cost(job: Job, policy: Any, env: Environment, compiled: bool) -> float:
    """A built-in policy, or a part of one, that does far more than score its arms says so in `extra_cost`."""
    cost: float = (
        _ROUND + _ARM * env.n_arms if compiled else _INTERPRETED_ROUND + _INTERPRETED_ARM * env.n_arms
    )
    cost += _TRACED_POINT * job.trace * min(1, job.curve_points / env.horizon)
    return cost + _USERS_ENVIRONMENT * (not job.env.built_in) + (_extra(policy) if job.policy.built_in else 0)


def _extra(part: Any) -> float:
    return getattr(part, "extra_cost", 0) + (sum(map(_extra, part)) if isinstance(part, tuple) else 0)
