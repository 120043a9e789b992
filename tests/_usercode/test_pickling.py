"""Classes from a notebook travel as copies."""

import re
import subprocess
import sys

import pytest

import nsbench
from nsbench._usercode import pickling

NOTEBOOK = """
import enum
from nsbench._usercode.code import find_code

class Side(enum.IntEnum):
    LEFT = 0

class Base:
    side = Side.LEFT

class Mine(Base):
    def select(self, t, rng):
        return self.side

code = find_code(Mine, "")
copy = code.load()
assert copy is not Mine and copy.__base__ is not Base and copy.side is not Side.LEFT and copy.side == 0
print(code.digest)
"""


def test_a_class_has_one_digest_in_every_process():
    first, second = (subprocess.check_output([sys.executable, "-c", NOTEBOOK]) for _ in range(2))
    assert first == second


def test_a_cloudpickle_that_tags_classes_in_another_way_is_refused(monkeypatch):
    class Mine:
        pass

    monkeypatch.setattr(pickling, "_TAG", re.compile("another way"))
    with pytest.raises(nsbench.UsageError, match=r"version of cloudpickle.*Put it in a file"):
        nsbench.run("static", Mine)
