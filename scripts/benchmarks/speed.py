"""Speed, as steps per CPU second and as ratios to peers measured in the same invocation.

Usage: .venv/bin/python scripts/benchmarks/speed.py [PART ...]

The parts are policies, peers, commands, scaling, release, release_compile and release_policies. With no
argument it runs `policies`. `peers` installs the other libraries into .venv-peers on first use.
Every figure for nsbench includes drawing the rewards and accounting for regret.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from against_release import release, release_compile, release_policies

from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.parse.overrides import TEMPLATES
from nsbench._engine.job import Job
from nsbench._engine.simulate import simulate
from nsbench._store.summary import aligned

ROOT = Path(__file__).resolve().parents[2]
MEANS = [round(0.1 * arm, 1) for arm in range(1, 10)]  # Nine Bernoulli arms.
HORIZON, WINDOW, GAMMA = 10_000, 1_000, 0.999
SETTINGS = {"sw_ucb": {"window": WINDOW}, "discounted_ucb": {"gamma": GAMMA}}
PEER_PACKAGES = ["pymab==2.0.1", "river", "xbandits==0.0.1.dev0", "SMPyBandits==0.9.7", "scipy<1.14"]
# The command itself, with a stopwatch on the part that plays and scores the runs.
MEASURED = """
import time
from nsbench._cli.main import main
from nsbench._engine.run import Run

advance, spent = Run.advance, 0.0

def timed(*args):
    global spent
    start = time.process_time()
    advance(*args)
    spent += time.process_time() - start

Run.advance = timed
assert main() == 0
print(spent / time.process_time())
"""


def job_for(policy: str, horizon: int = HORIZON, **settings: Any) -> Job:
    env = {"piecewise": {"means": [MEANS], "horizon": horizon}}
    return build_grid({"env": env, "policy": {policy: settings}}, Catalog()).cells[0].job


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of a few tries, since other processes only ever add to it."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed(policy: str) -> tuple[float, float]:
    """Steps per CPU second once compiled, and the mean regret."""
    job = job_for(policy, **SETTINGS.get(policy, {}))
    regret = simulate(job, range(10)).arrays["totals"][:, 0].mean()
    runs = max(2, round(2 / cpu_seconds(lambda: simulate(job, range(10)), 1)))
    return runs * HORIZON / cpu_seconds(lambda: simulate(job, range(runs))), regret


def numpy_ucb1() -> float:
    """The loop that a researcher would write first. Returns its regret."""
    rng, pulls, sums, regret = np.random.default_rng(0), np.zeros(len(MEANS)), np.zeros(len(MEANS)), 0.0
    for t in range(HORIZON):
        arm = t if t < len(MEANS) else int(np.argmax(sums / pulls + np.sqrt(2 * math.log(t + 1) / pulls)))
        pulls[arm] += 1
        sums[arm] += rng.random() < MEANS[arm]
        regret += MEANS[-1] - MEANS[arm]
    return regret


def compiled_policies() -> list[str]:
    """But for the one that needs a clock, as this problem has none."""
    names = [name for name in Catalog().files["policy"] if name not in (*TEMPLATES, "hourly_ts")]
    return [name for name in names if "lin_" not in name]  # streams.py times the linear policies.


def policies() -> None:
    plain = HORIZON / cpu_seconds(numpy_ucb1)
    rows = [
        ["policy", "steps / CPU s", "× NumPy UCB1"],
        ["NumPy UCB1 in a Python loop", f"{plain:,.0f}", "1"],
    ]
    for policy in compiled_policies():
        steps = speed(policy)[0]
        rows.append([policy, f"{steps:,.0f}", f"{steps / plain:.0f}"])
    print(aligned(rows))


def peers_python(purpose: str, packages: list[str]) -> Path:
    """That of an environment with the packages. Each benchmark has its own, as their versions clash."""
    home = Path(os.environ.get("NSBENCH_PEERS", ROOT / ".venv-peers")) / purpose
    python, first = home / "bin" / "python", packages[0].partition("=")[0]
    if not python.exists() or subprocess.run([python, "-m", "pip", "show", "-qq", first]).returncode:
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python


def peers() -> None:
    python = peers_python("speed", PEER_PACKAGES)
    problem = json.dumps({"means": MEANS, "horizon": HORIZON, "window": WINDOW, "gamma": GAMMA})
    output = subprocess.check_output([python, Path(__file__).with_name("peers.py"), problem], text=True)
    rows = [["policy", "peer", "its steps / CPU s", "nsbench's", "ratio", "its regret", "nsbench's"]]
    for policy, peer, theirs, their_regret in json.loads(output.splitlines()[-1]):
        ours, regret = speed(policy)
        figures = (f"{value:,.0f}" for value in (theirs, ours, ours / theirs, their_regret, regret))
        rows.append([policy, peer, *figures])
    print(aligned(rows, left=2))


def timed_command(words: str, folder: str) -> tuple[float, float]:
    """Wall seconds, and the share of CPU time in simulation if there are no workers to do it."""
    start, measured = time.perf_counter(), "n_jobs=1" in words
    command = [sys.executable, *(["-c", MEASURED] if measured else ["-m", "nsbench"]), *words.split()]
    environment = {**os.environ, "XDG_CACHE_HOME": folder}
    done = subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start, float(done.stdout.split()[-1]) if measured else math.nan


def commands() -> None:
    small, long = "run env=abrupt policy=ucb1", "run experiment=fdsw_datasets runs=150 cache=false"
    cases = [
        ("--help", ""),
        ("list", ""),
        (f"{small} runs=1", "cold: compiles"),
        (f"{small} runs=1 cache=false", "warm"),
        (f"{small} runs=1", "cached"),
        (f"{small} runs=10000", "warm"),
        ("run experiment=fdsw_datasets", "cold: compiles"),
        ("run experiment=fdsw_datasets cache=false", "warm"),
        (f"{long} n_jobs=1", "warm"),
        (f"{long} n_jobs=2", "warm"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        times = {case: timed_command(case[0], folder) for case in cases}
    rows = [[f"nsbench {words}", state, f"{wall:.2f}"] for (words, state), (wall, _) in times.items()]
    print(aligned([["command", "state", "seconds"], *rows], left=2))
    print(f"10,000 runs take {times[cases[5]][0] / times[cases[3]][0]:.1f} × as long as one")
    print(f"two workers are {times[cases[-2]][0] / times[cases[-1]][0]:.2f} × as fast as one")
    print(f"with one worker, simulation takes {times[cases[-2]][1]:.0%} of the CPU time")


def scaling() -> None:
    ratios = {}
    for policy in compiled_policies():
        short, repeats = (10_000, 2) if policy in ("uep", "uep_recency") else (100_000, 5)
        jobs = [job_for(policy, horizon) for horizon in (10, short, 10 * short)]
        times = [cpu_seconds(lambda job=job: simulate(job, [0]), repeats) for job in jobs]
        ratios[policy] = times[2] / times[1]
    rows = [[policy, f"{ratio:.1f}"] for policy, ratio in sorted(ratios.items(), key=lambda item: -item[1])]
    print(aligned([["policy", "time at 10 × the horizon"], *rows]))

    words = ["run", "env=obd_abrupt", "policy=fdsw_ucb", "env.horizon=10000000", "n_jobs=1"]
    # A fresh parent, as a child's peak starts from that of the process that forked it.
    watcher = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], capture_output=True, check=True);"
    )
    watcher += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", watcher, sys.executable, "-m", "nsbench", *words]
        peak = int(subprocess.check_output(command, cwd=folder)) / (
            2**20 if sys.platform == "darwin" else 2**10
        )
    print(f"nsbench {' '.join(words)} peaks at {peak:.0f} MB")


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (policies, peers, commands, scaling, release, release_compile, release_policies)
    }
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or ["policies"]:
        parts[name]()
        print()
