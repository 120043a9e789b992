"""Runs a job for a list of seeds."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nsbench._common.types import Ints
from nsbench._compiler.numba_compiler import Notice, compile_for, returns_integers
from nsbench._engine import loop
from nsbench._engine.capabilities import alarm_sources, capabilities
from nsbench._engine.detection import Changes, score_alarms
from nsbench._engine.job import Arrays, Failure, Job, Outcome, build_env, curve_rounds
from nsbench._engine.oracle import Oracle
from nsbench._engine.run import Run, explain
from nsbench._engine.seeds import GLOBALS, seed_sequence
from nsbench._engine.timing import Stopwatch, timings
from nsbench._engine.traces import traced
from nsbench._engine.wrappers import new_reward_buffer
from nsbench._usercode.global_generators import GlobalGenerators, numpy_seed, seed_compiled

# Rounds between two reports of progress, which are also when Ctrl-C is noticed.
_COMPILED_STRIDE, _INTERPRETED_STRIDE = 1 << 16, 1 << 8


def simulate(
    job: Job,
    seeds: Sequence[int],
    progress: Callable[[int], None] = lambda steps: None,
    compiling: Notice = contextlib.nullcontext,
) -> Outcome:
    """A run that raises becomes a Failure, and does not stop the others."""
    return _Simulation(job, seeds, progress, compiling).finish()


def seeded_globals(job: Job, seed: int) -> contextlib.AbstractContextManager[None]:
    if job.policy.built_in:
        return contextlib.nullcontext()
    seeds = seed_sequence(seed, GLOBALS)
    if job.compiled:
        compile_for(seed_compiled, (0,))(numpy_seed(seeds))
    return GlobalGenerators(seeds)


class _Simulation:
    def __init__(
        self, job: Job, seeds: Sequence[int], progress: Callable[[int], None], compiling: Notice
    ) -> None:
        self.job, self.seeds, self.progress, self.compiling = job, seeds, progress, compiling
        self.env = build_env(job.env)
        self.rounds = curve_rounds(self.env.horizon, job.curve_points)
        shape = (len(seeds), len(self.rounds))
        self.arrays: Arrays = {
            "seed": np.array(seeds, np.int64),
            "totals": np.zeros((len(seeds), 4)),
            "regret": np.zeros(shape, np.float32),
            "pseudo_regret": np.zeros(shape, np.float32),
            "arm": np.zeros(shape, np.int32),
        }
        self.cpu_seconds = np.zeros(len(seeds))
        self.failures: dict[int, Failure] = {}
        self.build = job.policy.builder()
        self.is_oracle = job.policy.asks_for("oracle")
        self.loops: tuple[Callable[..., bool], Callable[..., None]] | None = None
        self.compiled = False
        self.changes = Changes(self.env)

    def finish(self) -> Outcome:
        for row, seed in enumerate(self.seeds):
            with seeded_globals(self.job, seed):
                if run := self._start(row, seed):
                    self._drive(row, run)
        for row in np.flatnonzero(~np.isfinite(self.arrays["totals"]).all(axis=1)).tolist():
            reason = "its rewards or regret are not finite; check the environment's settings"
            self.failures.setdefault(row, Failure(self.seeds[row], None, reason))
        finished = [row not in self.failures for row in range(len(self.seeds))]
        arrays = {key: rows[finished] for key, rows in self.arrays.items()} if self.failures else self.arrays
        return Outcome(
            arrays, list(self.failures.values()), timings(self.cpu_seconds[finished], self.job, self.compiled)
        )

    def _start(self, row: int, seed: int) -> Run | None:
        env, arrays = self.env, self.arrays
        curves = (arrays[key][row] for key in ("regret", "pseudo_regret", "arm"))
        ledger = loop.Ledger(arrays["totals"][row], self.rounds, *curves, np.zeros(1, np.int64))  # type: ignore[call-arg]
        try:
            told = {"oracle": Oracle(env, seed)} if self.is_oracle else {}
            policy = self.build(**env.common_knowledge, **told)
            if not self.loops:  # Every run has the same kind of policy.
                self.can = capabilities(policy)
            buffer = new_reward_buffer(self.job.batch, self.job.delay, env.horizon)
            changes, order = self._changes(), self._order(seed)
            run = Run(env, policy, seed, ledger, self._is_masked(), buffer, changes, order, self.can.observes)
        except (Exception, SystemExit) as error:
            self.failures[row] = Failure(seed, None, explain(error))
            return None
        if not self.loops:
            self.loops = self._compile(run)
            self.stopwatch = Stopwatch(self.job, self.compiled)
            self.stopwatch.allow_for(self.loops[0], run.player(), run.block, run.record, 0, 0, run.rng)
        return run

    def _is_masked(self) -> bool:
        """A built-in policy chooses the same without a mask that is all true, and faster."""
        return self.can.takes_mask and (self.env.has_absent_arms or not self.job.policy.built_in)

    def _order(self, seed: int) -> Ints | None:
        """An oracle is told of the arms in the environment's own order."""
        return None if self.is_oracle else self.env.arm_order(seed, self.job.policy.built_in)

    def _changes(self) -> Changes | None:
        """Runs share what the first finds, if their means are sure to be the same."""
        if not self.can.raises_alarms:
            return None
        return self.changes if self.job.env.built_in and not self.env.varies_by_seed else Changes(self.env)

    def _compile(self, run: Run) -> tuple[Callable[..., bool], Callable[..., None]]:
        if not self.job.compiled:
            return loop.play, loop.score
        score = compile_for(loop.score, (run.block, run.record, run.ledger), notice=self.compiling)
        if not self.can.can_compile:
            return loop.play, score
        recipe, mask = self.job.policy, [np.ones(1, bool)] if self._is_masked() else []

        def chooses_integers() -> bool:
            """If not, it runs as plain Python, and so fails at the very round and value."""
            return recipe.built_in or returns_integers(run.policy, "select", 0, run.rng, *mask)

        args = (run.player(), run.block, run.record, 0, 0, run.rng)
        play = compile_for(loop.play, args, recipe.users_digest, self.compiling, only_if=chooses_integers)
        self.compiled = play is not loop.play
        return play, score

    def _drive(self, row: int, run: Run) -> None:
        assert self.loops
        horizon, traces = self.env.horizon, self.job.trace and self.can.has_trace
        stride = _COMPILED_STRIDE if self.compiled else _INTERPRETED_STRIDE
        point = 0
        try:
            while (t := run.t) < horizon:
                run.advance(
                    min(t + stride, int(self.rounds[point]) if traces else horizon),
                    *self.loops,
                    self.stopwatch,
                )
                if traces and run.t == self.rounds[point]:
                    self._trace(row, point, run)
                    point += 1
                self.progress(run.t - t)
            if run.changes:
                score = score_alarms(alarm_sources(run.policy), run.changes, self.env)
                self._rows_of("detection", (len(score),), np.float64)[row] = score
        except (Exception, SystemExit) as error:
            self.failures[row] = Failure(run.seed, run.round, explain(error))
        self.cpu_seconds[row] = self.stopwatch.take()
        if run.order is not None:
            self.arrays["arm"][row] = run.order[self.arrays["arm"][row]]

    def _trace(self, row: int, point: int, run: Run) -> None:
        """Records the policy's view of each arm beside the true mean, in the units that the policy sees."""
        low, high = self.env.reward_range
        for name, values in traced(run.policy, (run.last_means() - low) / (high - low)).items():
            rows = self._rows_of(f"trace_{name}", (len(self.rounds), self.env.n_arms), np.float32)
            rows[row, point, slice(None) if run.order is None else run.order] = values

    def _rows_of(self, key: str, shape: tuple[int, ...], kind: type) -> NDArray[Any]:
        if key not in self.arrays:
            self.arrays[key] = np.full((len(self.seeds), *shape), np.nan, kind)
        return self.arrays[key]
