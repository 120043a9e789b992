"""This tree against the commit in NSBENCH_RELEASE, side by side. scripts/benchmarks/speed.py runs it."""

import contextlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import nsbench
from nsbench._store.summary import aligned

ROOT = Path(__file__).resolve().parents[2]
RELEASE = os.environ.get("NSBENCH_RELEASE", "6b3dd77")
TRIES = 3
Timer = Callable[[str, Path], tuple[float, float]]
COMMANDS = [
    ("run env=abrupt policy=uep cache=false", "warm"),
    ("run env=abrupt policy=auto", "cached"),
    ("report ../uep_baselines --out {fresh}", "first"),
    ("run experiment=fdsw_datasets runs=60 n_jobs=1 cache=false", "warm"),
]
USERS_POLICY = """
from typing import NamedTuple
import numpy as np

class Greedy(NamedTuple):
    estimates: np.ndarray

    def select(self, t, rng):
        return rng.integers(0, len(self.estimates)) if rng.random() < 0.05 else np.argmax(self.estimates)

    def update(self, t, arm, reward):
        self.estimates[arm] += 0.1 * (reward - self.estimates[arm])

def greedy(n_arms):
    return Greedy(np.ones(n_arms))
"""
# Reads a policy, a horizon and a number of seeds from each line, and prints its steps per CPU second.
STOPWATCH = """
import sys, time
from nsbench._config.catalog import Catalog
from nsbench._engine.simulate import simulate
try:
    from nsbench._config.build.grid_builder import build_grid
except ImportError:
    from nsbench._config.grid import build_grid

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
        wanted = ["nsbench", "conf", "requirements.txt"]
        archive = subprocess.check_output(["git", "archive", RELEASE, *wanted], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=old, check=True)
        install_dropped_packages(old)
        for name in ("nsbench", "conf"):
            shutil.copytree(ROOT / name, new / name, ignore=shutil.ignore_patterns("__pycache__"))
        for tree in (old, new):
            (tree / "conf").rename(tree / "nsbench" / "conf")
            subprocess.run([sys.executable, "-m", "compileall", "-q", tree], check=True)
        yield [old, new]


def install_dropped_packages(tree: Path) -> None:
    """Puts the packages that the release needs, and this tree does not, beside the release's code."""

    def pins(folder: Path) -> dict[str, str]:
        lines = (folder / "requirements.txt").read_text().splitlines()
        return {line.partition("==")[0]: line for line in lines if "==" in line}

    installed = pins(ROOT)
    if dropped := [pin for name, pin in pins(tree).items() if name not in installed]:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--no-deps", "--target", tree, *dropped], check=True)


def seconds(words: str, tree: Path, cache: Path | None = None) -> tuple[float, float]:
    """On the clock, and of the processors. `cache` is the folder of compiled code."""
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = {**os.environ, "XDG_CACHE_HOME": str(cache or tree), "PYTHONPATH": str(tree)}
    command = [sys.executable, "-m", "nsbench", *words.format(fresh=f"out{time.time_ns()}").split()]
    subprocess.run(command, cwd=tree, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compared(words: str, state: str, trees: list[Path], time_in: Timer) -> list[str]:
    """The medians of several tries, taken in turn, so that a busy moment falls on both."""
    tries = [[time_in(words, tree) for tree in trees] for _ in range(TRIES)]
    (old, old_cpu), (new, new_cpu) = np.median(tries, axis=0)
    row = [words, state, f"{old:.1f}", f"{new:.1f}", f"{old / new:.2f}", f"{old_cpu / new_cpu:.2f}"]
    print(*row, file=sys.stderr)
    return row


def print_compared(rows: list[list[str]]) -> None:
    print(
        aligned(
            [["command", "state", f"{RELEASE}, s", "now, s", "ratio", "ratio of CPU time"], *rows], left=2
        )
    )


def release() -> None:
    with both_trees() as trees:
        nsbench.run(experiment="uep_baselines", out=trees[0].parent / "uep_baselines")
        for words, _ in COMMANDS:
            for tree in trees:
                seconds(words.replace("runs=60", "runs=1"), tree)
        print_compared([compared(words, state, trees, seconds) for words, state in COMMANDS])


def release_compile() -> None:
    def cold(words: str, tree: Path) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as empty:
            return seconds(words, tree, Path(empty))

    def in_a_copy(words: str, tree: Path) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(tree / "nsbench", Path(copy, "nsbench"))
            return seconds(words, Path(copy), cache=tree)

    with both_trees() as trees:
        run = "run env=abrupt cache=false policy="
        rows = [compared(run + name, "cold", trees, cold) for name in ("ucb1", "auto", "uep", "foresight")]
        own = f"{run}custom policy.target=greedy.py:greedy"
        for tree in trees:
            (tree / "greedy.py").write_text(USERS_POLICY)
            seconds(f"{run}uep", tree), seconds(own, tree)
        rows.append(compared(f"{run}uep", "in a copy", trees, in_a_copy))
        rows.append(compared(own, "cold", trees, cold))
        rows.append(compared(f"{own} seed=range(100,125)", "second", trees, seconds))
    print_compared(rows)


def release_policies() -> None:
    """The best of many tries. Each has a new process, as where its arrays lie can move a time by a tenth."""
    speeds: dict[str, list[float]] = {}
    with both_trees() as trees:
        policies = sorted({path.stem for path in trees[0].glob("nsbench/conf/policy/*")} - {"custom"})
        for _ in range(TRIES):
            with contextlib.ExitStack() as stack:
                stopwatches = [stack.enter_context(stopwatch_in(tree)) for tree in trees]
                for policy in policies:
                    task = f"{policy} 10000 {1 if policy in ('uep', 'uep_recency') else 10}"
                    tries = [[steps_per_second(one, task) for one in stopwatches] for _ in range(5)]
                    speeds[policy] = np.max([*tries, speeds.get(policy, [0, 0])], axis=0)
    by_ratio = sorted(speeds.items(), key=lambda item: item[1][1] / item[1][0])
    rows = [[policy, f"{old:,.0f}", f"{new:,.0f}", f"{new / old:.2f}"] for policy, (old, new) in by_ratio]
    print(aligned([["policy", f"steps / CPU s, {RELEASE}", "now", "ratio"], *rows]))


def stopwatch_in(tree: Path) -> subprocess.Popen[str]:
    environment = {**os.environ, "XDG_CACHE_HOME": str(tree), "OPENBLAS_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", STOPWATCH], cwd=tree, env=environment, **pipes)


def steps_per_second(stopwatch: subprocess.Popen[str], task: str) -> float:
    print(task, file=stopwatch.stdin, flush=True)
    return float(stopwatch.stdout.readline())
