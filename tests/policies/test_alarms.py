"""The record of alarms, and the memories that keep one."""

import pytest
from support import fed, make

from nsbench._common.types import EVERY_ARM
from nsbench.policies import cusum, new_alarms, restarted
from nsbench.policies.alarms import MAX_ALARMS


@pytest.mark.parametrize(("restart", "arm"), [("per_arm", 1), ("global", EVERY_ARM)])
def test_a_restart_is_recorded_with_its_round_and_what_it_cleared(restart, arm):
    # From round 10 the sum rises by 0.9 a round, and passes 2 in round 12.
    detector = cusum(2, horizon=100, warm_up=5, tolerance=0.1, threshold=2.0)
    memory = fed(restarted(2, detector, restart), [(1, 0.0)] * 10 + [(1, 1.0)] * 10)
    assert memory.alarms.alarms_raised().tolist() == [[12, arm]]


def test_a_window_that_shrinks_records_it():
    memory = make("adaptive_window_ucb", horizon=400).memory
    for t in range(400):
        memory.update(t, 1, float(t >= 200))
        if memory.tally.pulls[1] <= t:
            break
    assert 200 < t < 399
    assert memory.alarms.alarms_raised().tolist() == [[t, 1]]


def test_a_record_that_overflows_gives_none_rather_than_a_part():
    alarms = new_alarms()
    for t in range(MAX_ALARMS):
        alarms.sound(t, 0)
    assert alarms.alarms_raised()[-1, 0] == MAX_ALARMS - 1
    alarms.sound(MAX_ALARMS, 0)
    assert alarms.alarms_raised() is None
