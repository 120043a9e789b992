"""Numba types for the arguments of built-in code. They are nsbench's own, so no other code is affected."""

import hashlib
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel

from nsbench._common.types import Rng
from nsbench._compiler.state import is_named_tuple


def built_in_type_of(value: Any) -> Any:
    if is_named_tuple(value):
        return State(type(value), dict(zip(value._fields, map(built_in_type_of, value), strict=True)))
    return _BORROWED_GENERATOR if isinstance(value, Rng) else numba.typeof(value)


class State(types.Type):
    """A NamedTuple that is passed by its address. It has fields and methods, and cannot be unpacked.

    Numba would take the tuple apart at each call, and each array into seven numbers. For a policy that is
    hundreds of instructions a call, which cost more to compile than its arithmetic does.
    """

    def __init__(self, instance_class: type, fields: dict[str, Any]) -> None:
        self.instance_class, self.fields = instance_class, fields
        # A type's name goes into the name of every function that takes it, so it is kept short.
        digest = hashlib.sha256(" ".join(kind.name for kind in fields.values()).encode()).hexdigest()
        super().__init__(f"{instance_class.__name__}#{digest[:12]}")

    @property
    def key(self) -> Any:
        return self.instance_class, *self.fields.values()


@register_model(State)
class _StateModel(models.PrimitiveModel):
    def __init__(self, manager: Any, state: State) -> None:
        super().__init__(manager, state, cgutils.voidptr_t)
        fields = [manager.lookup(kind) for kind in state.fields.values()]
        # A part lies inside the state that has it, so that one copy takes them all.
        self.layout: Any = ir.LiteralStructType(
            [field.layout if isinstance(field, _StateModel) else field.get_value_type() for field in fields]
        )

    def from_argument(self, builder: Any, address: Any) -> Any:
        """The loop works on a copy, which LLVM keeps in registers, as nothing else can change it."""
        if "alwaysinline" in builder.function.attributes:
            return address
        copy = cgutils.alloca_once(builder, self.layout)
        size = self.layout.get_abi_size(cpu_target.target_context.target_data)
        cgutils.raw_memcpy(builder, copy, address, cgutils.intp_t(size), 1, align=8)
        return builder.bitcast(copy, cgutils.voidptr_t)


@infer_getattr
class _Fields(AttributeTemplate):
    key = State

    def generic_resolve(self, state: State, name: str) -> Any:  # type: ignore[override]
        return state.fields.get(name)


@lower_getattr_generic(State)
def _read_field(context: Any, builder: Any, state: State, address: Any, name: str) -> Any:
    whole = builder.bitcast(address, context.data_model_manager[state].layout.as_pointer())
    field = cgutils.gep_inbounds(builder, whole, 0, list(state.fields).index(name))
    if isinstance(state.fields[name], State):
        return builder.bitcast(field, cgutils.voidptr_t)
    return builder.load(field)


@unbox(State)
def _unbox_state(state: State, python_tuple: Any, c: Any) -> Any:
    """It lives on the stack, for the length of the call."""
    address = cgutils.alloca_once(c.builder, c.context.data_model_manager[state].layout)
    failed = _fill(address, state, python_tuple, c)
    with c.builder.if_then(failed, likely=False):
        c.pyapi.err_set_string("PyExc_TypeError", "a field is not of the type that was compiled for")
    return NativeValue(c.builder.bitcast(address, cgutils.voidptr_t), failed)


def _fill(address: Any, state: State, python_tuple: Any, c: Any) -> Any:
    """Returns whether it failed."""
    failed = cgutils.false_bit
    for place, kind in enumerate(state.fields.values()):
        item = c.pyapi.tuple_getitem(python_tuple, place)
        field = cgutils.gep_inbounds(c.builder, address, 0, place)
        if isinstance(kind, State):
            error = _fill(field, kind, item, c)
        elif isinstance(kind, types.Array):
            status = c.pyapi.numba_array_adaptor(item, c.builder.bitcast(field, cgutils.voidptr_t))
            error = cgutils.is_not_null(c.builder, status)
        else:
            native = c.unbox(kind, item)
            c.builder.store(native.value, field)
            error = native.is_error
        failed = c.builder.or_(failed, error)
    return failed


class _BorrowedGenerator(types.NumPyRandomGeneratorType):
    """Numba takes a reference to a Generator at each call, and without its runtime would never return it."""


_BORROWED_GENERATOR = _BorrowedGenerator("borrowed generator")
_BITS = types.NumPyRandomBitGeneratorType("bit_generator")
register_model(_BorrowedGenerator)(NumPyRandomGeneratorTypeModel)


@unbox(_BorrowedGenerator)
def _unbox_generator(kind: Any, generator: Any, c: Any) -> Any:
    """Reads NumPy's `bitgen_t`. Numba's way calls Python, and crashes if a signal handler raises there."""
    builder, word = c.builder, cgutils.intp_t
    bit_generator = c.pyapi.object_getattr_string(generator, "bit_generator")
    capsule = c.pyapi.object_getattr_string(bit_generator, "capsule")
    signature = ir.FunctionType(word.as_pointer(), [c.pyapi.pyobj, c.pyapi.cstring])
    content_of = cgutils.get_or_insert_function(builder.module, signature, "PyCapsule_GetPointer")
    struct = builder.call(
        content_of, [capsule, c.context.insert_const_string(builder.module, "BitGenerator")]
    )
    bits = cgutils.create_struct_proxy(_BITS)(c.context, builder)
    for place, field in enumerate(("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")):
        setattr(bits, field, builder.load(cgutils.gep_inbounds(builder, struct, place)))
    c.pyapi.decref(capsule)
    c.pyapi.decref(bit_generator)
    native = cgutils.create_struct_proxy(kind)(c.context, builder)
    native.bit_generator, native.parent = bits._getvalue(), generator
    return NativeValue(native._getvalue())
