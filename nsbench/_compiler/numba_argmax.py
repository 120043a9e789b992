"""`argmax.in_lanes` as LLVM's vector instructions. LLVM does not vectorise a search for a float's place."""

import math
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

from nsbench._compiler.argmax import LANES, in_lanes
from nsbench._compiler.numba_vectors import picked

_SCORES = ir.VectorType(ir.DoubleType(), LANES)
INSTRUCTIONS = {in_lanes}


@type_callable(in_lanes)
def _type(context: Any) -> Any:
    return lambda scores: types.intp if scores == types.float64[::1] else None


@lower_builtin(in_lanes, types.Array)
def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Each lane keeps its highest score and where it first saw it. Places are floats, to share `_extreme`."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    step = cgutils.intp_t(LANES)
    last = builder.sub(array.nitems, step)
    tops = cgutils.alloca_once_value(builder, _SCORES(-math.inf))
    starts = cgutils.alloca_once_value(builder, _SCORES(0.0))

    def take_in(start: Any) -> None:
        scores = builder.load(
            builder.bitcast(builder.gep(array.data, [start]), _SCORES.as_pointer()), align=8
        )
        higher = builder.fcmp_ordered(">", scores, builder.load(tops))
        here = _spread(builder, builder.sitofp(start, _SCORES.element))
        builder.store(builder.select(higher, here, builder.load(starts)), starts)
        builder.store(builder.select(higher, scores, builder.load(tops)), tops)

    with cgutils.for_range_slice(builder, cgutils.intp_t(0), last, step) as (start, _):
        take_in(start)
    take_in(last)  # It may overlap the one before, and a score seen twice does no harm.

    top = _spread(builder, _extreme(builder, ">", builder.load(tops)))
    places = builder.fadd(builder.load(starts), _SCORES([float(lane) for lane in range(LANES)]))
    winners = builder.select(builder.fcmp_ordered("==", builder.load(tops), top), places, _SCORES(math.inf))
    return builder.fptosi(_extreme(builder, "<", winners), cgutils.intp_t)


def _extreme(builder: Any, order: str, vector: Any) -> Any:
    while (half := vector.type.count // 2) >= 1:
        low, high = (picked(builder, vector, list(range(first, first + half))) for first in (0, half))
        vector = builder.select(builder.fcmp_ordered(order, low, high), low, high)
    return builder.extract_element(vector, cgutils.int32_t(0))


def _spread(builder: Any, number: Any) -> Any:
    return picked(builder, builder.insert_element(_SCORES(None), number, cgutils.int32_t(0)), [0] * LANES)
