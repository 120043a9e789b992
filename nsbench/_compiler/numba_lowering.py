"""A short way from arithmetic and array elements to LLVM, for built-in code, which is made of little else.

Numba works out the types of each operator again, and copies an array to the stack to read one element of it.
"""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.np.arrayobj import load_item, store_item

_NUMBERS = (types.Boolean, types.Number)
_POWERS = (operator.pow, operator.ipow)  # Numba has faster code for some exponents.
_operators: dict[Any, Any] = {}


class _Lower(Lower):
    def lower_binop(self, result_type: Any, expr: Any, op: Any) -> Any:
        signature = self.fndesc.calltypes[expr]
        if op in _POWERS or not all(isinstance(kind, _NUMBERS) for kind in signature.args):
            return super().lower_binop(result_type, expr, op)
        if (op, signature) not in _operators:
            function = self.context.typing_context.resolve_value_type(op)
            call = function.get_call_type(self.context.typing_context, signature.args, {})
            _operators[op, signature] = self.context.get_function(function, call)
        operands = list(map(self._cast_var, (expr.lhs, expr.rhs), signature.args))
        value = _operators[op, signature](self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result_type)

    def lower_getitem(self, result_type: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_getitem(result_type, expr, array, index, signature)
        kind = self.typeof(array.name)
        value = load_item(self.context, self.builder, kind, address)
        return self.context.cast(self.builder, value, kind.dtype, result_type)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        kind = self.typeof(array.name)
        return store_item(self.context, self.builder, kind, self._cast_var(value, kind.dtype), address)

    def _address(self, array: Any, index: Any) -> Any:
        """Of one element of an array. None for anything else, such as a row or a slice."""
        kind, index_type, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_tuple = isinstance(index_type, types.BaseTuple)
        kinds = list(index_type) if is_tuple else [index_type]
        are_integers = all(isinstance(one, types.Integer) for one in kinds)
        if not (isinstance(kind, types.Array) and kind.ndim == len(kinds) and are_integers):
            return None
        given = self.loadvar(index.name)
        places = cgutils.unpack_tuple(builder, given) if is_tuple else [given]
        places = [self.context.cast(builder, *place, types.intp) for place in zip(places, kinds, strict=True)]
        model, value = self.context.data_model_manager[kind], self.loadvar(array.name)
        shape = cgutils.unpack_tuple(builder, model.get(builder, value, "shape"))
        strides = (
            [] if kind.layout == "C" else cgutils.unpack_tuple(builder, model.get(builder, value, "strides"))
        )
        data = model.get(builder, value, "data")
        return cgutils.get_item_pointer2(
            self.context, builder, data, shape, strides, kind.layout, places, wraparound=True
        )


@register_pass(mutates_CFG=True, analysis_only=False)
class ShortLowering(NativeLowering):
    _name = "nsbench_lowering"
    lowering_class = _Lower
