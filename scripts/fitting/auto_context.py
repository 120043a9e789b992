"""Searches for the constants of policy=auto_context, on generated problems and seeds from 1000 up.

Usage: .venv/bin/python scripts/fitting/auto_context.py [STEPS]    (about 10 CPU minutes)

The loss is its regret over that at its defaults. The constants that it shares with auto are left alone,
so that it stays auto where there is no clock. No real series is played here.
docs/evidence/auto-context.md says how the defaults were chosen.
"""

import runpy
import sys
from pathlib import Path

from perturbation import descend

from nsbench._engine.job import Job
from nsbench._engine.simulate import simulate

PROBLEMS = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "clocked_problems.py"))
SEARCH = {
    "prior_level": (0.1, 0.7),
    "prior_drift": (0.003, 0.7),
    "prior_calendar": (0.02, 0.7),
    "prior_shared": (1.0, 0.7),
    "forecast_optimism": (1.2, 0.3),
    "forecast_staleness": (0.5, 0.7),
    "most_trust": (3.0, 0.4),
    "most_doubt": (1.0, 0.6),
}


def scenarios() -> list[tuple[Job, float]]:
    jobs = [PROBLEMS["job_of"](*PROBLEMS["draw_table"](draw), "auto_context") for draw in range(1000, 1280)]
    return [(job, float(simulate(job, range(1000, 1003)).arrays["totals"][:, 0].mean())) for job in jobs]


if __name__ == "__main__":
    for name, value in descend(scenarios(), SEARCH, int(sys.argv[1]) if sys.argv[1:] else 80).items():
        print(f"{name}: {float(f'{value:.2g}')}")
