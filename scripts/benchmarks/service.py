"""nsbench.Bandit's speed, its cost on a long journal, and its regret beside that of a run.

Usage: .venv/bin/python scripts/benchmarks/service.py speed|long|regret

docs/evidence/bandit.md has the results. `speed` installs the other libraries into .venv-peers on first use.
"""

import heapq
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from joblib import Parallel, delayed
from made_up_services import START
from speed import peers_python

import nsbench
from nsbench._common.student import paired_test
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.seeds import ENVIRONMENT, generator
from nsbench._store.summary import aligned

RATES = {"a": 0.03, "b": 0.05, "c": 0.08, "d": 0.04, "e": 0.06}
VISITS, TRIES = 20_000, 5
WAIT, SEEDS = 100, 200
REOPEN = "import sys, nsbench; nsbench.Bandit(sys.argv[1]).choose()"


def visits(bandit: nsbench.Bandit, count: int, has_context: bool = False) -> list[float]:
    """The seconds of each choice with its reward."""
    seconds = []
    for draw in np.random.default_rng(0).random(count).tolist():
        began = time.perf_counter()
        choice = bandit.choose(
            context={"device": "phone" if draw * 1000 % 2 < 1 else "pc"} if has_context else None
        )
        bandit.reward(choice.id, draw < RATES[choice.arm])
        seconds.append(time.perf_counter() - began)
    return seconds


def per_second(
    policy: str, on_file: bool = True, threads: int = 1, processes: int = 1, **settings: Any
) -> float:
    count = VISITS // (10 if settings.get("fsync") else 1)
    with tempfile.TemporaryDirectory(dir=".") as folder:
        path = Path(folder, "served.db") if on_file else None
        with nsbench.Bandit(path, policy, list(RATES), **settings) as bandit:
            began, parent = time.perf_counter(), os.getpid()
            children = [os.fork() for _ in range(processes - 1) if os.getpid() == parent]
            share = [count // threads // processes] * threads
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(lambda own: visits(bandit, own, policy == "auto_context"), share))
            if os.getpid() != parent:
                os._exit(0)
            for child in children:
                os.waitpid(child, 0)
            return count / (time.perf_counter() - began)


def speed() -> None:
    python = peers_python("service", ["river==0.27.0", "mabwiser==2.7.4"])
    peers = [python, Path(__file__).with_name("service_peers.py"), json.dumps(RATES)]
    tries = [
        {
            "thompson, on a file": per_second("thompson"),
            "auto, on a file": per_second("auto"),
            "auto_context with a context, on a file": per_second("auto_context"),
            "auto, on a file, 8 threads": per_second("auto", threads=8),
            "auto, on a file, 4 processes": per_second("auto", processes=4),
            "auto, on a file, fsync=True": per_second("auto", fsync=True),
            "thompson, in memory": per_second("thompson", on_file=False),
            **json.loads(subprocess.check_output(peers)),
        }
        for _ in range(TRIES)
    ]
    rows = [["", "choices a second", "slowest try", "over river", "over MABWiser"]]
    for name in tries[0]:
        own = np.array([one[name] for one in tries])
        ratios = (f"{np.median(own / [one[peer] for one in tries]):.2f}" for peer in ("river", "MABWiser"))
        rows.append([name, f"{np.median(own):,.0f}", f"{own.min():,.0f}", *ratios])
    print(aligned(rows))


def long() -> None:
    for policy in ("auto", "auto_context"):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            path, memory, longest = Path(folder, "served.db"), [], 0.0
            with nsbench.Bandit(path, policy, list(RATES)) as bandit:
                for _ in range(10):
                    longest = max(longest, *visits(bandit, 100_000, policy == "auto_context"))
                    memory.append(round(psutil.Process().memory_info().rss / 1e6))
            print(f"{policy}: MB after each 100,000 choices: {memory}; the longest call took {longest:.2f} s")
            began = time.perf_counter()
            subprocess.run([sys.executable, "-c", REOPEN, path], check=True)
            seconds = time.perf_counter() - began
            print(f"a new process reopens its {path.stat().st_size / 1e6:.0f} MB in {seconds:.1f} s")
            with nsbench.Bandit(path) as bandit:
                for call in ("estimates()", "log()", "choose(['a', 'new'])"):
                    began = time.perf_counter()
                    eval(f"bandit.{call}", {"bandit": bandit})
                    print(f"{call} takes {time.perf_counter() - began:.2f} s")


def served_regrets(env: str, policy: str, seeds: range, settings: dict[str, Any]) -> list[float]:
    """A visitor comes each second. A click is reported at a random time within the wait, and a miss never."""
    problem, regrets = build_grid({"env": env, "policy": "uniform"}, Catalog()).cells[0].env, []
    for seed in seeds:
        bandit = nsbench.Bandit(policy=policy, wait=WAIT, seed=seed, **{"explore": 0} | settings)
        lateness, on_the_way, regret = np.random.default_rng(seed), [], 0.0
        for block in problem.blocks(generator(seed, ENVIRONMENT)):
            masks = block.available if len(block.available) else np.ones((1, problem.n_arms), bool)
            for i, t in enumerate(range(block.start, block.start + len(block.draws))):
                while on_the_way and on_the_way[0][0] <= t:
                    due, id = heapq.heappop(on_the_way)
                    bandit.reward(id, 1, START + timedelta(seconds=due))
                live = np.flatnonzero(masks[i if len(masks) > 1 else 0]).tolist()
                id, arm, _ = bandit.choose(live, START + timedelta(seconds=t))
                if block.reward(i, arm):
                    heapq.heappush(on_the_way, (t + WAIT * lateness.random(), id))
                regret += block.best_mean(i) - block.mean(i, arm)
        regrets.append(regret)
    return regrets


def regret() -> None:
    rows = [["env", "policy", "the Bandit's settings", "run", "Bandit", "difference, with its 95% interval"]]
    for env, policy, settings in (
        ("switching", "auto", {}),
        ("switching", "thompson", {}),
        ("turnover", "auto", {}),
        ("switching", "sw_ucb", {}),
        ("switching", "auto", {"explore": 0.05}),
    ):
        with tempfile.TemporaryDirectory() as folder:
            results = nsbench.run({env: {"delay": WAIT}}, policy, runs=SEEDS, out=folder)
            ran = results.runs.sort_values("seed")["pseudo_regret"].to_numpy()
        tasks = (
            delayed(served_regrets)(env, policy, range(s, s + 10), settings) for s in range(0, SEEDS, 10)
        )
        served = np.ravel(Parallel(-1)(tasks))
        difference = "{:+.1f} ({:+.1f} to {:+.1f})".format(*paired_test(served, ran))
        rows.append([env, policy, str(settings), f"{ran.mean():.1f}", f"{served.mean():.1f}", difference])
    print(aligned(rows, left=3))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, long, regret)}
    if len(sys.argv) != 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]]()
