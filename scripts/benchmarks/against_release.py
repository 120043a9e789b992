"""This tree against the commit in NSBENCH_RELEASE, side by side. scripts/benchmarks/speed.py runs it."""

import contextlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import nsbench
from nsbench._store.summary import aligned

ROOT = Path(__file__).resolve().parents[2]
RELEASE = os.environ.get("NSBENCH_RELEASE", "1bfd20c")
# In order: each leaves the compiled code, runs and folders that later ones use.
COMMANDS = [
    ("run env=abrupt policy=uep cache=false", "cold"),
    ("run env=abrupt policy=uep cache=false", "warm"),
    ("run env=abrupt policy=auto cache=false", "cold"),
    ("run env=abrupt policy=auto", "cached"),
    ("report ../uep_baselines --out report", "first"),
    ("run experiment=fdsw_datasets n_jobs=1", "cold"),
    ("run experiment=fdsw_datasets runs=60 n_jobs=1 cache=false", "warm"),
]
REPRODUCTION = [("reproduce all out=all", "cold"), ("reproduce all out=all", "repeated")]
# Reads a policy, a horizon and a number of seeds from each line, and prints its steps per CPU second.
STOPWATCH = """
import sys, time
from nsbench._config.catalog import Catalog
from nsbench._config.grid import build_grid
from nsbench._engine.simulate import simulate

for policy, horizon, seeds in map(str.split, sys.stdin):
    env = {"piecewise": {"means": [[arm / 10 for arm in range(1, 10)]], "horizon": int(horizon)}}
    job = build_grid({"env": env, "policy": policy}, Catalog()).cells[0].job
    start = time.process_time()
    assert not simulate(job, range(int(seeds))).failures
    print(int(horizon) * int(seeds) / (time.process_time() - start), flush=True)
"""


@contextlib.contextmanager
def both_trees() -> Iterator[list[Path]]:
    """A folder for the release and one for this tree, in each of which `python -m nsbench` finds its own."""
    with tempfile.TemporaryDirectory() as scratch:
        old, new = Path(scratch, "release"), Path(scratch, "now")
        old.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE, "nsbench", "conf"], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=old, check=True)
        for name in ("nsbench", "conf"):
            shutil.copytree(ROOT / name, new / name, ignore=shutil.ignore_patterns("__pycache__"))
        for tree in (old, new):
            (tree / "conf").rename(tree / "nsbench" / "conf")
            subprocess.run([sys.executable, "-m", "compileall", "-q", tree], check=True)
        yield [old, new]


def seconds(words: str, tree: Path) -> tuple[float, float]:
    """On the clock, and of the processors."""
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = {**os.environ, "XDG_CACHE_HOME": str(tree), "PYTHONPATH": str(tree)}
    command = [sys.executable, "-m", "nsbench", *words.split()]
    subprocess.run(command, cwd=tree, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compared(commands: list[tuple[str, str]], trees: list[Path]) -> list[list[str]]:
    rows = [["command", "state", f"{RELEASE}, s", "now, s", "ratio", "ratio of CPU time"]]
    for words, state in commands:
        (old, old_cpu), (new, new_cpu) = (seconds(words, tree) for tree in trees)
        rows.append(
            [words, state, f"{old:.1f}", f"{new:.1f}", f"{old / new:.2f}", f"{old_cpu / new_cpu:.2f}"]
        )
        print(*rows[-1], file=sys.stderr)
    return rows


def release() -> None:
    with both_trees() as trees:
        nsbench.run(experiment="uep_baselines", out=trees[0].parent / "uep_baselines")
        rows = compared(COMMANDS, trees)
        words = "run env=movielens_abrupt policy=uep"
        rows.append([words, "warm", "", f"{seconds(words, trees[1])[0]:.1f}", "", ""])
    print(aligned(rows, left=2))


def release_reproduce() -> None:
    with both_trees() as trees:
        print(aligned(compared(REPRODUCTION, trees), left=2))


def release_policies() -> None:
    """The best of several tries, taken in turn, so that a busy moment falls on both."""
    with both_trees() as trees, contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        watches = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", STOPWATCH], cwd=tree, **pipes))
            for tree in trees
        ]

        def speed(side: int, policy: str, horizon: int, seeds: int) -> float:
            print(policy, horizon, seeds, file=watches[side].stdin, flush=True)
            return float(watches[side].stdout.readline())

        speeds = {}
        for policy in sorted({path.stem for path in trees[0].glob("nsbench/conf/policy/*")} - {"custom"}):
            if policy in ("uep", "uep_recency"):  # The release is at its best on a batch of seeds.
                speed(0, policy, 10, 1), speed(1, policy, 10, 1)
                speeds[policy] = speed(0, policy, 1000, 25), max(speed(1, policy, 1000, 1) for _ in range(5))
            else:
                tries = [[speed(side, policy, 10_000, 10) for side in (0, 1)] for _ in range(8)]
                speeds[policy] = tuple(map(max, zip(*tries, strict=True)))
    by_ratio = sorted(speeds.items(), key=lambda item: item[1][1] / item[1][0])
    rows = [[policy, f"{old:,.0f}", f"{new:,.0f}", f"{new / old:.2f}"] for policy, (old, new) in by_ratio]
    print(aligned([["policy", f"steps / CPU s, {RELEASE}", "now", "ratio"], *rows]))
