"""Layouts and tensors in numba-cuda kernels."""

import operator
from dataclasses import replace
from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.core.errors import TypingError
from numba.cuda.cudadecl import registry as typing_registry
from numba.cuda.cudaimpl import registry as lowering_registry
from numba.cuda.datamodel import models
from numba.cuda.extending import make_attribute_wrapper, overload, register_model
from numba.cuda.typing.templates import AttributeTemplate

from . import _matmul_code as code
from . import common
from ._bridge import Argument, Plan, call, kernel_function
from ._code import DeviceFunction
from ._constants import DescriptorType, descriptor_type
from ._vectors import VectorType
from .common import Layout
from .types import Complex

LayoutType = descriptor_type(Layout, ("size", "cosize", "alignment", "storage_bytes"))


class RunTimeLayoutType(types.Type):  # type: ignore[misc]
    """A layout whose value is its leading dimension."""

    def __init__(self, layout: Layout) -> None:
        self.descriptor = layout
        super().__init__(f"Layout(gmem_{layout.operand})")

    @property
    def key(self) -> Any:
        return self.descriptor


register_model(RunTimeLayoutType)(lambda manager, kind: models.PrimitiveModel(manager, kind, ir.IntType(64)))


def value_type(kind: Any) -> Any:
    """The `Complex` or the NumPy type of one of Numba's numbers, or else None."""
    kind = types.unliteral(kind)
    if isinstance(kind, types.Complex):
        return Complex(value_type(kind.underlying_float))
    if isinstance(kind, VectorType):
        return Complex(value_type(kind.dtype)) if kind.is_complex else None
    return np.dtype(kind.name).type if isinstance(kind, types.Integer | types.Float) else None


class TensorType(types.Type):  # type: ignore[misc]
    def __init__(self, layout: Layout, dtype: Any) -> None:
        self.layout = layout
        self.dtype = dtype
        self.value_type = value_type(dtype)
        self.space = layout.memory_space
        super().__init__(f"{type(self).__name__[:-4]}({self.space}mem_{layout.operand}, {dtype})")

    @property
    def key(self) -> Any:
        return self.layout, self.dtype

    def matrix(self, parameter: str) -> str:
        """In C++, from a parameter that is a `const Tensor&`."""
        return code.matrix(self.layout, self.value_type, f"{parameter}.data", f"{parameter}.leading")


class AccumulatorType(TensorType):
    """A fragment in the sums' type."""


@register_model(AccumulatorType)
@register_model(TensorType)
class _TensorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: TensorType) -> None:
        super().__init__(manager, kind, [("data", types.CPointer(kind.dtype)), ("leading", types.int64)])


make_attribute_wrapper(TensorType, "data", "_data")


@typing_registry.register_attr
class _TensorLayout(AttributeTemplate):  # type: ignore[misc]
    key = TensorType

    def resolve_layout(self, tensor: TensorType) -> Any:
        return LayoutType(tensor.layout)


lowering_registry.lower_getattr(TensorType, "layout")(lambda context, *_: context.get_dummy_value())


def _is_indexed_fragment(tensor: Any, index: Any) -> bool:
    return isinstance(tensor, TensorType) and tensor.space == "r" and isinstance(index, types.Integer)


@overload(operator.getitem, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _get_item(tensor: Any, index: Any) -> Any:
    def get_item(tensor: Any, index: Any) -> Any:
        return tensor._data[index]

    return get_item if _is_indexed_fragment(tensor, index) else None


@overload(operator.setitem, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _set_item(tensor: Any, index: Any, value: Any) -> Any:
    def set_item(tensor: Any, index: Any, value: Any) -> Any:
        tensor._data[index] = value

    return set_item if _is_indexed_fragment(tensor, index) else None


def tensor_in(operation: str, given: Argument, spaces: str = "gsr") -> TensorType:
    if not isinstance(given.type, TensorType) or given.type.space not in spaces:
        places = {"g": "global memory", "s": "shared memory", "r": "registers"}
        wanted = " or ".join(places[space] for space in spaces)
        raise TypingError(f"{operation}: {given.name} is {given.type}; expected a tensor in {wanted}")
    return given.type


def scalar_in(operation: str, given: Argument, like: Any) -> str:
    """In C++, from a parameter of its name that is a `const char&`. It is to scale values of the type `like`."""
    kind = value_type(given.type)
    if kind is None or (isinstance(kind, Complex) and not isinstance(like, Complex)):
        raise TypingError(f"{operation}: {given.name} is {given.type}; expected a number that suits the product's type")
    return f"read<{code.c_type(kind)}>({given.name})"


def _pack(context: Any, builder: Any, kind: TensorType, data: Any, leading: Any) -> Any:
    tensor = cgutils.create_struct_proxy(kind)(context, builder)
    tensor.data = builder.bitcast(data, tensor.data.type)
    if leading is not None:
        tensor.leading = leading
    return tensor._getvalue()


def new_fragment(kind: TensorType) -> Plan:
    def emit(context: Any, builder: Any, _: Any) -> Any:
        storage = ir.ArrayType(context.get_data_type(kind.dtype), kind.layout.size)
        data = cgutils.alloca_once(builder, storage)
        data.align = 16
        builder.store(storage(None), data)
        return _pack(context, builder, kind, data, None)

    return Plan(kind, emit)


def tensor_call(layout: Layout, name: str, body: str, *arguments: Argument) -> Plan:
    """Each argument is a parameter of its name: a `const Tensor&`, an array's address, or else a `const char&`."""
    kinds = {TensorType: "const Tensor&", AccumulatorType: "const Tensor&", types.Array: "void*"}
    parameters = [(kinds.get(type(given.type), "const char&"), given.name) for given in arguments]
    return call(code.product_function(layout.MM, name, parameters, body), *arguments)


@kernel_function(common.make_tensor)
def _make_tensor(array: Argument, layout: Argument) -> Plan:
    array.check_array("make_tensor", None)
    if not isinstance(layout.type, DescriptorType | RunTimeLayoutType) or not isinstance(
        layout.type.descriptor, Layout
    ):
        raise TypingError(f"make_tensor: layout is {layout.type}; expected a Layout")
    if value_type(array.type.dtype) is None:
        raise TypingError(f"make_tensor: array is {array.type}; expected one of real or complex numbers")
    kind = TensorType(layout.type.descriptor, array.type.dtype)

    def emit(context: Any, builder: Any, values: Any) -> Any:
        data = context.make_array(array.type)(context, builder, values[0]).data
        return _pack(context, builder, kind, data, values[1] if isinstance(layout.type, RunTimeLayoutType) else None)

    return Plan(kind, emit)


@kernel_function(common.make_fragment_like)
def _make_fragment_like(tensor: Argument, dtype: Argument) -> Plan:
    if not isinstance(dtype.type, types.DTypeSpec) or value_type(dtype.type.dtype) is None:
        raise TypingError(f"make_fragment_like: dtype is {dtype.type}; expected a real or complex type")
    return new_fragment(TensorType(tensor_in("make_fragment_like", tensor, "r").layout, dtype.type.dtype))


def _check_copy(operation: str, source: TensorType, target: TensorType) -> None:
    shapes = [kind.layout.MM.shapes[kind.layout.operand] for kind in (source, target)]
    if shapes[0] != shapes[1]:
        raise TypingError(f"{operation}: the tensors' shapes are {shapes[0]} and {shapes[1]}; expected the same")
    if isinstance(source.value_type, Complex) and not isinstance(target.value_type, Complex):
        raise TypingError(f"{operation}: {source.dtype} does not convert to {target.dtype}")
    if source.space == target.space == "r" and not code.share_sums(source.layout.MM, target.layout.MM):
        raise TypingError(f"{operation}: the fragments are of products that share out their sums differently")


@kernel_function(common.copy)
def _copy(src: Argument, dst: Argument, alignment: Argument | None = None) -> Plan:
    source = tensor_in("copy", src, "gs")
    target = tensor_in("copy", dst, "s" if source.space == "g" else "gs")
    _check_copy("copy", source, target)
    return tensor_call(source.layout, "copy", f"gemm.copy({source.matrix('src')}, {target.matrix('dst')});", src, dst)


@kernel_function(common.copy_fragment)
def copy_fragment(src: Argument, dst: Argument, alignment: Argument | None = None) -> Plan:
    source = tensor_in("copy_fragment", src)
    target = tensor_in("copy_fragment", dst, "gsr" if source.space == "r" else "r")
    _check_copy("copy_fragment", source, target)
    there, here = target.matrix(dst.name), source.matrix(src.name)
    if source.space == target.space:
        body = code.assign(there, target.value_type, here)
    else:
        body = f"gemm.{'store' if source.space == 'r' else 'load'}({here}, {there});"
    return tensor_call((source if source.space == "r" else target).layout, "copy_fragment", body, src, dst)


@kernel_function(common.copy_wait)
def _copy_wait() -> Plan:
    return call(DeviceFunction("copy_wait", code.HEADERS, (), "gd::BlockGemm<float, 1, 1, 1>::wait_for_copies();"))


@kernel_function(common.clear)
def clear(arr: Argument) -> Plan:
    kind = tensor_in("clear", arr)
    if kind.space == "r":
        return tensor_call(kind.layout, "clear", code.for_places(f"{kind.matrix(arr.name)}[i] = {{}}"), arr)
    shape = code.matrix(replace(kind.layout, memory_space="s", leading_dimension=None), kind.value_type, "nullptr", "0")
    body = f"""using Shape = decltype({shape});
        if (gemm.thread() >= Gemm::block_size) return;
        gd::detail::for_runs<Shape, Shape::order, 1, Gemm::block_size>(
            gemm.thread(), [&](int row, int column) {{ {kind.matrix(arr.name)}(row, column) = {{}}; }});"""
    return tensor_call(kind.layout, "clear", body, arr)


@kernel_function(common.axpby)
def _axpby(alpha: Argument, x_tensor: Argument, beta: Argument, y_tensor: Argument) -> Plan:
    x, y = tensor_in("axpby", x_tensor, "r"), tensor_in("axpby", y_tensor, "r")
    _check_copy("axpby", x, y)
    wide = code.widest_type(x.value_type, y.value_type)
    scaled = f"scale * convert<T>({x.matrix('x_tensor')}[i])"
    result = f"{y.matrix('y_tensor')}[i]"
    total = f"is_nought(keep) ? {scaled} : {scaled} + keep * convert<T>({result})"
    update = f"{result} = convert<{code.c_type(y.value_type)}>({total})"
    body = f"""using namespace gd::detail;
        auto given_scale = {scalar_in("axpby", alpha, wide)};
        auto given_keep = {scalar_in("axpby", beta, wide)};
        using T = ForScaling<{code.c_type(wide)}, decltype(given_scale), decltype(given_keep)>;
        const T scale = convert<T>(given_scale);
        const T keep = convert<T>(given_keep);
        {code.for_places(update)}"""
    return tensor_call(x.layout, "axpby", body, alpha, x_tensor, beta, y_tensor)
