"""Passes nsbench's NamedTuples from function to function whole.

Numba takes a tuple apart at each call, and each array into seven numbers. For a policy that is hundreds of
instructions a call, which cost more to compile than its arithmetic does, and vanish when it is inlined.
"""

from typing import Any

from numba.core import types
from numba.extending import models, register_model


class _PassedWhole:
    def get_argument_type(self: Any) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    def from_argument(self, builder: Any, value: Any) -> Any:
        return value


def pass_tuples_whole() -> None:
    for kind, usual in ((types.NamedTuple, models.TupleModel), (types.NamedUniTuple, models.UniTupleModel)):
        whole = type("WholeTupleModel", (_PassedWhole, usual), {})

        def model(manager: Any, of: Any, usual: Any = usual, whole: Any = whole) -> Any:
            return (whole if of.instance_class.__module__.startswith("nsbench.") else usual)(manager, of)

        register_model(kind)(model)
