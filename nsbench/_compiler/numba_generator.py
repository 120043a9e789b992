"""A NumPy Generator that compiled code only borrows.

Numba takes a reference to a Generator at each call. Without its runtime it never gives that back, and each
call would leak.
"""

from typing import Any

from numba.core import cgutils, types
from numba.extending import NativeValue, register_model, unbox
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel


class _Borrowed(types.NumPyRandomGeneratorType):
    pass


BORROWED_GENERATOR = _Borrowed("borrowed generator")
_BITS = types.NumPyRandomBitGeneratorType("bit_generator")
register_model(_Borrowed)(NumPyRandomGeneratorTypeModel)


@unbox(_Borrowed)
def _unbox(kind: Any, generator: Any, c: Any) -> Any:
    bit_generator = c.pyapi.object_getattr_string(generator, "bit_generator")
    bits = c.unbox(_BITS, bit_generator)
    c.pyapi.decref(bit_generator)
    native = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    native.bit_generator, native.parent = bits.value, generator
    return NativeValue(native._getvalue(), is_error=bits.is_error)
