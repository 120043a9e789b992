"""Two Bandits on one file, which restart at will, against a list and against one that never stops."""

import math
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from nsbench import Bandit, UsageError
from nsbench._service import plans

WAIT = 10
SETTINGS = {"policy": "thompson", "arms": ["a", "b"], "wait": WAIT, "explore": 0.3, "horizon": 8}
WORKERS = st.integers(0, 1)


class Service(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "a.db")
        self.workers, self.steady = [Bandit(self.path, **SETTINGS) for _ in range(2)], Bandit(**SETTINGS)
        self.rows, self.learnt, self.now, self.latest = [], 0, 0, 0

    def teardown(self):
        for worker in self.workers:
            worker.close()
        self.folder.cleanup()

    @property
    def time(self):
        return datetime(2025, 3, 3) + timedelta(seconds=self.now)

    def settled(self, now):
        waiting = (row["reward"] is None and now - row["time"] <= WAIT for row in self.rows[self.learnt :])
        return self.learnt + [*waiting, True].index(True)

    @rule(seconds=st.integers(-4, 12))
    def tick(self, seconds):
        self.latest = max(self.latest, self.now)
        self.now = max(self.now + seconds, self.latest - WAIT)

    @rule(worker=WORKERS, arms=st.none() | st.lists(st.sampled_from("abcdefghij"), min_size=1, unique=True))
    def choose(self, worker, arms):
        choice, live = self.workers[worker].choose(arms, self.time), arms or SETTINGS["arms"]
        assert choice == self.steady.choose(arms, self.time)
        assert (choice.id, choice.arm in live) == (len(self.rows) + 1, True)
        assert round(choice.propensity - 0.3 / len(live), 9) in (0, 0.7)
        self.learnt = self.settled(self.now)
        self.rows.append({"time": self.now, "arm": choice.arm, "reward": None, "late": False})

    @rule(worker=WORKERS, back=st.integers(0, 5), reward=st.sampled_from([0, 0.5, 1, 1, 2, math.nan]))
    def reward(self, worker, back, reward):
        id = len(self.rows) + 1 - back
        if not (1 <= id <= len(self.rows) and reward <= 1):
            with pytest.raises(UsageError):
                self.workers[worker].reward(id, reward, self.time)
            return
        row = self.rows[id - 1]
        is_first, late = row["reward"] is None, id <= self.learnt or self.now - row["time"] > WAIT
        for bandit in self.workers[worker], self.steady:
            assert bandit.reward(id, reward, self.time) == (is_first and not late)
        if is_first:
            row |= {"reward": reward, "late": late, "came": self.now}

    @rule(worker=WORKERS)
    def restart(self, worker):
        self.workers[worker].close()
        self.workers[worker] = Bandit(self.path)

    @invariant()
    def the_log_is_the_list(self):
        times = [row["came"] for row in self.rows[self.learnt :] if "came" in row and not row["late"]]
        settled = self.settled(max([*times, *(row["time"] for row in self.rows[-1:])], default=0))
        expected = [
            [row["arm"], -(place >= settled) if row["reward"] is None else row["reward"], row["late"]]
            for place, row in enumerate(self.rows)
        ]
        assert self.workers[0].log()[["arm", "reward", "late"]].fillna(-1).to_numpy().tolist() == expected


@pytest.mark.slow
def test_a_bandit_behaves_as_its_model(monkeypatch):
    monkeypatch.setattr(plans, "FED_REWARDS", 4)
    run_state_machine_as_test(Service, settings=settings(max_examples=20, stateful_step_count=60))
