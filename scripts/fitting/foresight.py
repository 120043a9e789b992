"""Searches for the constants of policy=foresight, on the random families' draws and seeds from 1000 up.

Usage: .venv/bin/python scripts/fitting/foresight.py [STEPS]    (about 4 CPU minutes)

The loss is its regret over that at its defaults. The constants that it shares with auto are left alone,
so that it stays auto where there is no pattern.
docs/evidence/foresight.md says how the defaults were chosen.
"""

import runpy
import sys
from pathlib import Path

from perturbation import descend

from nsbench._engine.job import Job
from nsbench._engine.simulate import simulate

BENCHMARK = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "foresight.py"))
SEARCH = {
    "occam": (0.5, 0.8),
    "scepticism": (4.0, 0.3),
    "prior_size": (0.1, 0.6),
    "cycle_staleness": (0.65, 0.7),
    "cycle_recheck": (0.06, 0.6),
}
SHORT_AND_QUIET = {"horizon": 1500, "reward": "gaussian", "sigma": 0.03, "shape": "sine", "most_cycles": 50}


def scenarios() -> list[tuple[Job, float]]:
    drawn = [BENCHMARK["draw_cycles"](draw) for draw in range(1000, 1040)]
    drawn += [BENCHMARK["draw_cycles"](draw, **SHORT_AND_QUIET) for draw in range(1040, 1080)]
    drawn += [BENCHMARK["PROBLEMS"]["draw_scenario"](draw) for draw in range(1000, 1030)]
    jobs = [BENCHMARK["job_of"](scenario, "foresight") for scenario in drawn]
    return [(job, float(simulate(job, range(1000, 1003)).arrays["totals"][:, 0].mean())) for job in jobs]


if __name__ == "__main__":
    for name, value in descend(scenarios(), SEARCH, int(sys.argv[1]) if sys.argv[1:] else 80).items():
        print(f"{name}: {float(f'{value:.2g}')}")
