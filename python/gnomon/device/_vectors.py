"""Numba's types for CUDA's vectors, such as float2, which one instruction loads or stores."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import types
from numba.cuda.cudadecl import registry as typing_registry
from numba.cuda.cudaimpl import registry as lowering_registry
from numba.cuda.datamodel import models
from numba.cuda.extending import register_model, type_callable, typeof_impl
from numba.cuda.np.numpy_support import from_dtype
from numba.cuda.typeconv import Conversion
from numba.cuda.typing.templates import AttributeTemplate

from .types import Complex, Vector


class VectorType(types.Number):  # type: ignore[misc]
    """`count` values of `dtype`. Two floats also serve as a complex number."""

    def __init__(self, dtype: Any, count: int) -> None:
        super().__init__(f"{dtype}x{count}")
        self.dtype = dtype
        self.count = count
        self.bitwidth = count * dtype.bitwidth
        self.is_complex = count == 2 and isinstance(dtype, types.Float)
        self.fields = dict(zip("xyzw", range(count), strict=False)) | (
            {"real": 0, "imag": 1} if self.is_complex else {}
        )

    @property
    def make(self) -> type:
        return _MAKERS[self]

    def can_convert_to(self, context: Any, other: Any) -> Any:
        is_complex = isinstance(other, types.Complex) or (isinstance(other, VectorType) and other.is_complex)
        return _conversion(self, other) if self.is_complex and is_complex else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return _conversion(other, self) if self.is_complex and isinstance(other, types.Complex) else None

    def unify(self, context: Any, other: Any) -> Any:
        if self.is_complex and isinstance(other, types.Complex):
            return types.complex128 if self.bitwidth > other.bitwidth else other
        return None


def _conversion(source: Any, target: Any) -> Any:
    if source.bitwidth == target.bitwidth:
        return Conversion.exact
    return Conversion.safe if source.bitwidth < target.bitwidth else Conversion.unsafe


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.count))


def _part(builder: Any, value: Any, index: int) -> Any:
    return builder.extract_element(value, ir.IntType(32)(index))


def _assemble(context: Any, builder: Any, vector: VectorType, kinds: Any, parts: Any) -> Any:
    value = context.get_value_type(vector)(ir.Undefined)
    for index, (kind, part) in enumerate(zip(kinds, parts, strict=True)):
        value = builder.insert_element(value, context.cast(builder, part, kind, vector.dtype), ir.IntType(32)(index))
    return value


def _from_complex(context: Any, builder: Any, source: Any, target: VectorType, value: Any) -> Any:
    number = context.make_complex(builder, source, value=value)
    return _assemble(context, builder, target, [source.underlying_float] * 2, [number.real, number.imag])


def _to_complex(context: Any, builder: Any, source: VectorType, target: Any, value: Any) -> Any:
    number = context.make_complex(builder, target)
    number.real, number.imag = (
        context.cast(builder, _part(builder, value, index), source.dtype, target.underlying_float) for index in (0, 1)
    )
    return number._getvalue()


@lowering_registry.lower_cast(VectorType, VectorType)  # type: ignore[untyped-decorator]
def _to_vector(context: Any, builder: Any, source: VectorType, target: VectorType, value: Any) -> Any:
    return _assemble(context, builder, target, [source.dtype] * 2, [_part(builder, value, index) for index in (0, 1)])


class _VectorClass(types.NumberClass):  # type: ignore[misc]
    """A `Complex` or a `Vector` in a kernel: a dtype, and a constructor of several arguments."""

    def get_impl_key(self, signature: Any) -> type:
        return _MAKERS[self.instance_type]


register_model(_VectorClass)(models.OpaqueModel)


@typing_registry.register_attr
class _VectorClassCall(AttributeTemplate):  # type: ignore[misc]
    key = _VectorClass

    def resolve___call__(self, vector_class: _VectorClass) -> Any:
        return self.context.resolve_value_type(vector_class.instance_type.make)


@typing_registry.register_attr
class _VectorFields(AttributeTemplate):  # type: ignore[misc]
    key = VectorType

    def generic_resolve(self, vector: VectorType, name: str) -> Any:
        return vector.dtype if name in vector.fields else None


_MAKERS: dict[VectorType, type] = {}


def _define(dtype: Any, count: int) -> tuple[type, VectorType]:
    vector = VectorType(dtype, count)
    maker = _MAKERS[vector] = type(vector.name, (), {"__doc__": f"In a kernel, makes a vector of {count} {dtype}."})
    # Numba makes local and shared arrays of the numbers that are listed here alone.
    types.number_domain |= {vector}

    def type_call(x: Any, y: Any = None, z: Any = None, w: Any = None) -> VectorType | None:
        parts = [part for part in (x, y, z, w) if part is not None]
        if len(parts) == 1 and vector.is_complex and (x == vector or isinstance(x, types.Complex)):
            return vector
        kinds = (types.Integer, types.Float) if isinstance(dtype, types.Float) else types.Integer
        return vector if len(parts) == count and all(isinstance(part, kinds) for part in parts) else None

    def lower_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if len(values) == 1:
            return context.cast(builder, values[0], signature.args[0], vector)
        return _assemble(context, builder, vector, signature.args, values)

    type_callable(maker)(lambda context: type_call)
    lowering_registry.lower(maker, types.VarArg(types.Any))(lower_call)
    for name, index in vector.fields.items():
        lowering_registry.lower_getattr(vector, name)(
            lambda context, builder, kind, value, index=index: _part(builder, value, index)
        )
    if vector.is_complex:
        lowering_registry.lower_cast(types.Complex, vector)(_from_complex)
        lowering_registry.lower_cast(vector, types.Complex)(_to_complex)
    return maker, vector


float16x2, float16x2_type = _define(types.float16, 2)
float16x4, float16x4_type = _define(types.float16, 4)
float32x2, float32x2_type = _define(types.float32, 2)
float32x4, float32x4_type = _define(types.float32, 4)
float64x2, float64x2_type = _define(types.float64, 2)
float64x4, float64x4_type = _define(types.float64, 4)
uint32x4, uint32x4_type = _define(types.uint32, 4)


def numba_type(dtype: Any) -> Any:
    """The type, in a kernel, of a `Complex`, a `Vector` or one of NumPy's real types."""
    if isinstance(dtype, Complex | Vector):
        return VectorType(numba_type(dtype.real_dtype), dtype.size if isinstance(dtype, Vector) else 2)
    return types.float16 if dtype == np.float16 else from_dtype(np.dtype(dtype))


for _host_type in (Complex, Vector):
    typeof_impl.register(_host_type)(lambda dtype, context: _VectorClass(numba_type(dtype)))
