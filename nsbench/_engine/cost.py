"""A guess at what a round costs, good to a factor of about three for built-in code."""

import math

from nsbench._engine.job import Job
from nsbench.envs.base import Environment

# In nanoseconds.
_ROUND, _ARM, _FEATURE = 50, 4, 10
_INTERPRETED_ROUND, _INTERPRETED_ARM = 10_000, 1_000
_USERS_ENVIRONMENT, _TRACED_POINT = 10_000, 50_000


def step_cost(job: Job, env: Environment, compiled: bool, extra_cost: float) -> float:
    """`extra_cost` is that of the policy's capabilities."""
    cost: float = (
        _ROUND + _ARM * env.n_arms if compiled else _INTERPRETED_ROUND + _INTERPRETED_ARM * env.n_arms
    )
    cost += _FEATURE * math.prod(env.context_shape)
    cost += _TRACED_POINT * job.trace * min(1, job.curve_points / env.horizon)
    return cost + _USERS_ENVIRONMENT * (not job.env.built_in) + extra_cost
