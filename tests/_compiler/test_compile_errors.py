from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import nsbench
from nsbench._compiler.numba_compiler import compile_for
from nsbench._engine import single_steps

POLICY = """from typing import NamedTuple
from nsbench.policies import Tally, highest, new_tally
def helper(tally):
    return tally.mean
class Mine(NamedTuple):
    tally: Tally
    def select(self, t, rng):
        return {select}
    def update(self, t, arm, reward):
        {update}
def mine(n_arms):
    return Mine(new_tally(n_arms))
"""


def write(select="0", update="pass"):
    Path("mine.py").write_text(POLICY.format(select=select, update=update))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"select": "best"}, "Mine.select (mine.py, line 8): NameError: name 'best' is not defined"),
        (
            {"select": "helper(self.tally)"},
            "helper (mine.py, line 4): Unknown attribute 'mean' of type Tally.",
        ),
        ({"select": "highest(self, self.tally, t, rng)"}, "(mine.py, line 8), which calls built-in highest"),
        ({"update": "self.tally.sums[reward] = 1"}, "(mine.py, line 10): Numba cannot do setitem(array("),
    ],
)
def test_a_compile_error_names_its_cause_and_place(cli, slip, message):
    write(**slip)
    status, _, err = cli("run env=static policy=custom policy.target=mine.py:mine runs=1 n_jobs=1")
    assert status == 1 and message in err and "compiled=false" in err


def test_a_built_in_part_checks_bounds_when_users_code_calls_it():
    write(update="self.tally.add(arm + 2, reward, 1.0)")
    with pytest.raises(IndexError):
        nsbench.make_policy("mine.py:mine", 2, 10).update(0, 0, 1.0)


class Allocating(NamedTuple):
    values: np.ndarray

    def update(self, t, arm, reward):
        self.values[arm] = np.zeros(3)[0]


def test_built_in_code_that_allocates_is_told_so():
    with pytest.raises(nsbench.UsageError, match=r"Allocating\.update .*built-in code cannot allocate"):
        compile_for(single_steps.update, (Allocating(np.zeros(2)), 0, 0, 0.0))
