"""Mistakes and speed on the two real streams, beside Vowpal Wabbit, river and MABWiser.

Usage: .venv/bin/python scripts/benchmarks/streams.py    (about 20 CPU minutes, or 3 with the settings kept)

Every rival, ours or not, gets the same search on the stream itself, so it is tuned in hindsight. auto_context
is not tuned. The settings are kept in outputs/streams. docs/evidence/contexts.md has the results.
"""

import functools
import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from leaderboard_method import LINEAR
from speed import ROOT, peers_python

from nsbench._common.clock import DAY
from nsbench._common.files import write_text
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.simulate import simulate
from nsbench._store.summary import aligned
from nsbench._tune.problem import Setting, TuningProblem
from nsbench._tune.scales import Categorical, NumericRange, Scale
from nsbench._tune.spaces import with_space
from nsbench._tune.trials import Proposer, setting_at

STREAMS = ("context_rain", "context_smog")
TRIALS, TUNING_SEED, SEEDS = 40, 1000, range(5)
FOLDER = ROOT / "outputs" / "streams"
PEERS: dict[str, dict[str, Scale]] = {
    "Vowpal Wabbit": {
        "explore": Categorical(["epsilon", "squarecb", "bag", "cover"]),
        "amount": NumericRange(0, 1, "linear", False),
        "step": Categorical(["adaptive", "constant"]),
        "rate": NumericRange(0.0001, 10, "log", False),
        "cb_type": Categorical(["dm", "mtr", "dr"]),
        "cost_of_a_mistake": Categorical([1, 0]),  # A right guess costs 1 less.
    },
    "river": {
        "alpha": NumericRange(0.01, 100, "log", False),
        "beta": NumericRange(0.1, 1000, "log", False),
        "forgets": Categorical([False, True]),
        "smoothing": NumericRange(0.8, 0.99999, "logit", False),
    },
    "MABWiser": {
        "rule": Categorical(["LinUCB", "LinTS"]),
        "alpha": NumericRange(0.01, 10, "log", False),
        "ridge": NumericRange(0.01, 100, "log", False),
    },
}
# Most of Vowpal Wabbit's space is no better than the commonest class, so its search has a good start.
STARTS: dict[str, dict[str, float]] = {
    "Vowpal Wabbit": dict.fromkeys(["explore", "cb_type", "cost_of_a_mistake"], 0)
    | {"amount": 0.4, "step": 1, "rate": 0.3}
}
Play = Callable[[Setting, int], tuple[float, float]]  # Gives the mistakes and the CPU seconds of a seed.


def ours(stream: str, policy: str, setting: Setting, seed: int) -> tuple[float, float]:
    outcome = simulate(
        build_grid({"env": stream, "policy": {policy: setting}}, Catalog()).cells[0].job, [seed]
    )
    return outcome.arrays["totals"][0, 0], outcome.timings["cpu_seconds"][0]


def theirs(worker: Any, file: Path, peer: str, setting: Setting, seed: int) -> tuple[float, float]:
    print(json.dumps([str(file), peer, setting, seed]), file=worker.stdin, flush=True)
    return tuple(json.loads(worker.stdout.readline()))


def save(env: Any, file: Path) -> None:
    """The very features that our policies see and, for a peer that wants them, waves of the hour."""
    blocks = list(env.blocks(np.random.default_rng(0)))
    features = np.vstack([block.contexts[:, 0] for block in blocks])
    labels = np.vstack([block.means for block in blocks]).argmax(axis=1)
    angles = 2 * np.pi / DAY * np.outer(np.concatenate([block.times for block in blocks]), [1, 2])
    np.savez(file, features=features, labels=labels, hours=np.hstack([np.cos(angles), np.sin(angles)]))


def tuned(stream: str, name: str, scales: dict[str, Scale], play: Play) -> Setting:
    path, problem = FOLDER / f"{stream} {name}.json", SimpleNamespace(scales=scales)
    if not path.exists():
        start = {key: STARTS[name].get(key, 0) for key in scales} if name in STARTS else None
        proposer, tried = Proposer(problem, TRIALS, start), []
        for _ in range(TRIALS):
            (proposal,) = proposer.ask(1)
            setting = setting_at(problem, proposal.params)
            tried.append((play(setting, TUNING_SEED)[0], setting))
            proposer.study.tell(proposal, tried[-1][0])
        write_text(path, json.dumps(min(tried, key=lambda trial: trial[0])[1]))
    return json.loads(path.read_bytes())


def table(stream: str, worker: Any) -> str:
    cells = build_grid({"env": stream, "policy": LINEAR}, Catalog(), with_space).cells
    env, file = cells[0].env, FOLDER / f"{stream}.npz"
    save(env, file)
    clock: dict[str, Scale] = {"clock": Categorical([False, True])} if env.has_clock else {}
    entrants = {
        peer: (scales | clock, functools.partial(theirs, worker, file, peer))
        for peer, scales in PEERS.items()
    }
    for name in LINEAR:
        scales = TuningProblem([cell for cell in cells if cell.policy_variant.stem == name]).scales
        entrants[name] = scales, functools.partial(ours, stream, name)
    plays = {name: (tuned(stream, name, *entrant), entrant[1]) for name, entrant in entrants.items()}
    plays["auto_context"] = {}, functools.partial(ours, stream, "auto_context")
    plays["d_lin_ucb, untuned"] = {}, plays["d_lin_ucb"][1]
    # A peer's best setting may not be its fastest.
    greedy = setting_at(SimpleNamespace(scales=PEERS["Vowpal Wabbit"]), STARTS["Vowpal Wabbit"])
    plays["Vowpal Wabbit, at its start"] = greedy, plays["Vowpal Wabbit"][1]

    runs = np.array([[play(setting, seed) for setting, play in plays.values()] for seed in SEEDS])
    speeds = dict(zip(plays, env.horizon / runs[..., 1].min(axis=0), strict=True))
    fastest = max(speed for name, speed in speeds.items() if name.startswith(tuple(PEERS)))
    rows = [[stream, "setting", "mistakes", "rounds / CPU s", "over the fastest peer"]]
    for (name, (setting, _)), mistakes in zip(plays.items(), runs[..., 0].mean(axis=0), strict=True):
        words = " ".join(f"{key}={value}" for key, value in setting.items())
        rows.append(
            [name, words, f"{mistakes:,.0f}", f"{speeds[name]:,.0f}", f"{speeds[name] / fastest:.2f}"]
        )
    return aligned(rows, left=2)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    python = peers_python("streams", ["vowpalwabbit==9.11.9", "river==0.27.0", "mabwiser==2.7.4"])
    command, one_thread = [python, Path(__file__).with_name("stream_peers.py")], {"OMP_NUM_THREADS": "1"}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | one_thread, **pipes) as worker:
        for stream in STREAMS:
            print(table(stream, worker), end="\n\n", flush=True)
