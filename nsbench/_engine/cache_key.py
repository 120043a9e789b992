"""The name under which a job's runs are cached."""

import functools
from importlib.metadata import version

from nsbench._common.source_digests import package_digest
from nsbench._engine.job import Job
from nsbench._usercode.recipe import digest_of


def cache_key(job: Job) -> str:
    """Covers everything that a run's result depends on, except the seed."""
    code = [job.env.code_digest, job.policy.code_digest, package_digest("nsbench._engine.simulate")]
    stored = [job.curve_points, job.trace, job.compiled]
    clock = getattr(job.env.data, "clock_digest", None)
    return digest_of([job.env.settings, clock, job.policy.settings, code, stored, _library_versions()])[:24]


@functools.cache
def _library_versions() -> list[str]:
    """These draw the random numbers and do the arithmetic."""
    return [version(name) for name in ("numpy", "numba", "torch")]
