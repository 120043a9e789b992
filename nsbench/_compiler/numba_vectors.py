"""The operations of `vectors.py` as LLVM's vector instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from nsbench._compiler import vectors
from nsbench._compiler.vectors import WIDTH

_MACHINE_TYPE = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = ir.Constant(_MACHINE_TYPE, None)
INSTRUCTIONS: set[Callable[..., Any]] = set()  # The plain functions that are replaced here.


class _Vector(types.Type):
    pass


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _MACHINE_TYPE)


_VECTOR = _Vector("vector")


def _instruction(function: Callable[..., Any], result: Any, *forms: tuple[type, ...]) -> Callable[..., None]:
    """Registers `build(builder, *args)` for `function`. It gets each float as a vector, and an element's
    address in place of a matrix, a row and a column."""

    def register(build: Callable[..., Any]) -> None:
        def fits(args: tuple[Any, ...]) -> bool:
            return any(len(args) == len(form) and all(map(isinstance, args, form)) for form in forms)

        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            given = list(zip(args, signature.args, strict=True))
            addresses = []
            if isinstance(signature.args[0], types.Array):
                addresses, given = [_address(context, builder, *given[:3])], given[3:]
            value = build(builder, *addresses, *(_as_vector(context, builder, *arg) for arg in given))
            return context.get_dummy_value() if result is types.none else value

        arity = len(forms[0])
        typers: dict[int, Callable[..., Any]] = {  # Numba reads the number of arguments from the signature.
            1: lambda a: result if fits((a,)) else None,
            2: lambda a, b: result if fits((a, b)) else None,
            3: lambda a, b, c: result if fits((a, b, c)) else None,
            4: lambda a, b, c, d: result if fits((a, b, c, d)) else None,
        }
        type_callable(function)(lambda context: typers[arity])
        for form in forms:
            lower_builtin(function, *form)(lower)
        INSTRUCTIONS.add(function)

    return register


def _address(context: Any, builder: Any, matrix: Any, *indices: Any) -> Any:
    array = context.make_array(matrix[1])(context, builder, matrix[0])
    places = [context.cast(builder, *index, types.intp) for index in indices]
    element = cgutils.get_item_pointer(context, builder, matrix[1], array, places)
    return builder.bitcast(element, _MACHINE_TYPE.as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _VECTOR:
        return value
    first = builder.insert_element(
        _ZEROS, context.cast(builder, value, kind, types.float32), cgutils.int32_t(0)
    )
    return picked(builder, first, [0] * WIDTH)


def picked(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(cgutils.int32_t, len(places)), places)
    )


def _intrinsic(name: str) -> Callable[..., Any]:
    def call(builder: Any, *args: Any) -> Any:
        signature = ir.FunctionType(_MACHINE_TYPE, [_MACHINE_TYPE] * len(args))
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f32"), args
        )

    return call


def _total(builder: Any, vector: Any) -> Any:
    """Half is added to half, in an order that is the same on every processor."""
    while (half := vector.type.count // 2) >= 1:
        places = list(range(2 * half))
        vector = builder.fadd(picked(builder, vector, places[:half]), picked(builder, vector, places[half:]))
    return builder.extract_element(vector, cgutils.int32_t(0))


_PLACE = (types.Array, types.Integer, types.Integer)
_instruction(vectors.spread, _VECTOR, (types.Number,))(lambda builder, vector: vector)
_instruction(vectors.load, _VECTOR, _PLACE)(lambda builder, place: builder.load(place, align=4))
_instruction(vectors.store, types.none, (*_PLACE, _Vector))(
    lambda builder, place, vector: builder.store(vector, place, align=4)
)
_instruction(vectors.multiply_add, _VECTOR, (types.Number, _Vector, _Vector))(_intrinsic("fmuladd"))
_instruction(vectors.root, _VECTOR, (_Vector,))(_intrinsic("sqrt"))
_instruction(vectors.total, types.float32, (_Vector,))(_total)
_instruction(vectors.where_positive, _VECTOR, (_Vector, _Vector))(
    lambda builder, gate, vector: builder.select(builder.fcmp_ordered(">", gate, _ZEROS), vector, _ZEROS)
)
for _operation, _name in {
    operator.add: "fadd",
    operator.iadd: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}.items():
    _instruction(_operation, _VECTOR, (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector))(
        getattr(ir.IRBuilder, _name)
    )
