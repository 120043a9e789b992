"""Classes from a notebook travel as copies."""

import abc
import dataclasses
import enum
import pickle
import subprocess
import sys
from typing import Generic, NamedTuple, TypedDict, TypeVar

import pytest

from nsbench._usercode.pickling import pickle_by_value

T = TypeVar("T")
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


class Point(NamedTuple):
    x: int
    y: int = 2

    def total(self):
        return self.x + self.y


def test_classes_of_every_kind_come_back_as_working_copies():
    class Shape(abc.ABC):
        @abc.abstractmethod
        def area(self): ...

    @dataclasses.dataclass(frozen=True, slots=True)
    class Square(Shape):
        side: int = 3

        def area(self):
            return self.side**2

    class Box(Generic[T]):
        __slots__ = ("content",)

    class Colour(enum.Flag):
        RED, BLUE, SCARLET = 1, 2, 1

        def flipped(self):
            return ~self

    class Settings(TypedDict):
        arm: int

    originals = [Shape, Square, Box, Colour, Point, Settings]
    copies = pickle.loads(pickle_by_value(originals, [sys.modules[__name__]]))
    assert not set(copies) & set(originals)
    shape, square, box, colour, point, settings = copies
    assert square().area() == 9 and isinstance(square(), shape) and isinstance(box[int](), box)
    assert colour.RED.flipped() is colour.BLUE and point(1).total() == 3
    assert colour.SCARLET is colour.RED and settings(arm=1) == {"arm": 1}
    with pytest.raises(TypeError, match="abstract"):
        shape()


def test_the_types_that_have_no_name_to_import_are_sent():
    """An annotation such as Optional[int] holds the first."""
    kinds = [type(None), type(...), type(NotImplemented)]
    assert pickle.loads(pickle_by_value(kinds, [])) == kinds
