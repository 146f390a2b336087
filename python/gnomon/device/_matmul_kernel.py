"""`Matmul` and its accumulators in numba-cuda kernels."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from numba.cuda import types
from numba.cuda.core.errors import TypingError

from . import _matmul_code as code
from ._bridge import Argument, Plan, call, constant, kernel_method
from ._constants import descriptor_type
from ._matmul import Matmul
from ._tensor_kernel import (
    AccumulatorType,
    RunTimeLayoutType,
    TensorType,
    clear,
    copy_fragment,
    new_fragment,
    scalar_in,
    tensor_call,
    tensor_in,
)
from ._vectors import numba_type

_TRAITS = """size precision data_type sm function execution block_size block_dim max_threads_per_block leading_dimension
    transpose_mode arrangement alignment static_block_dim with_pipeline enable_input_streaming"""
_OF_OPERANDS = [f"{operand}_{trait}" for operand in "abc" for trait in ("value_type", "dim", "size")]
MatmulType = descriptor_type(Matmul, _TRAITS.split() + _OF_OPERANDS)


def _layout_planner(name: str) -> Callable[..., Plan]:
    def fixed(self: Matmul) -> Plan:
        return constant(getattr(self, name)())

    def with_leading(self: Matmul, leading_dimension: Argument | None = None) -> Plan:
        if leading_dimension is None:
            return fixed(self)
        kind = leading_dimension.type
        if not isinstance(kind, types.Integer):
            raise TypingError(f"{name}: leading_dimension is {kind}; expected an integer")
        if isinstance(kind, types.Literal):
            return constant(getattr(self, name)(kind.literal_value))
        layout = RunTimeLayoutType(replace(getattr(self, name)(), leading_dimension=None))
        return Plan(layout, lambda context, builder, values: context.cast(builder, values[1], kind, types.int64))

    return with_leading if "gmem" in name else fixed


for _name in dir(Matmul):
    if _name.startswith(("get_layout_", "suggest_layout_")):
        kernel_method(MatmulType, _name)(_layout_planner(_name))


@kernel_method(MatmulType, "get_accumulator")
@kernel_method(MatmulType, "suggest_accumulator")
def new_accumulator(self: Matmul) -> Plan:
    return new_fragment(AccumulatorType(self.get_layout_rmem_c(), numba_type(code.sum_type(self))))


def _tile(mm: Matmul, given: Argument, leading: Argument | None = None) -> str:
    """In C++, the operand of that name, which is a tensor or a plain array in shared memory."""
    operand = given.name
    dtype = getattr(mm, f"{operand}_value_type")
    if isinstance(given.type, types.Array):
        given.check_array("execute", dtype)
        if leading is not None and not isinstance(leading.type, types.Integer):
            raise TypingError(f"execute: {leading.name} is {leading.type}; expected an integer")
        layout = code.shared_layout(mm, operand, leading is not None)
        return code.matrix(layout, dtype, operand, scalar_in("execute", leading, int) if leading else "")
    kind = tensor_in("execute", given, "s")
    shape = kind.layout.MM.shapes[kind.layout.operand]
    if leading is not None or shape != mm.shapes[operand] or (operand != "c" and kind.value_type != dtype):
        wanted = "an array" if leading else f"{mm.shapes[operand]} of {numba_type(dtype)}"
        raise TypingError(f"execute: {operand} is a tensor, {shape} of {kind.dtype}; expected {wanted}")
    return kind.matrix(operand)


def sums_in(operation: str, mm: Matmul, given: Argument) -> TensorType:
    kind = tensor_in(operation, given, "r")
    if not code.share_sums(mm, kind.layout.MM):
        raise TypingError(f"{operation}: {given.name} is of a product that shares out its sums differently")
    return kind


@kernel_method(MatmulType, "execute")
def _execute(
    self: Matmul,
    first: Argument,
    second: Argument,
    third: Argument,
    fourth: Argument | None = None,
    fifth: Argument | None = None,
    sixth: Argument | None = None,
    seventh: Argument | None = None,
    eighth: Argument | None = None,
) -> Plan:
    listed = [given for given in (first, second, third, fourth, fifth, sixth, seventh, eighth) if given is not None]
    forms = {3: "a b c", 5: "alpha a b beta c", 8: "alpha a lda b ldb beta c ldc"}
    if len(listed) not in forms:
        raise TypingError(
            f"execute: {len(listed)} arguments were given; expected {' or '.join(map(repr, forms.values()))}"
        )
    named = {name: replace(given, name=name) for name, given in zip(forms[len(listed)].split(), listed, strict=True)}
    a, b = (_tile(self, named[operand], named.get(f"ld{operand}")) for operand in "ab")
    if len(listed) == 3:
        sums = sums_in("execute", self, named["c"])
        body = code.accumulate(self, code.multiply(self, a, b), sums.matrix("c"), sums.value_type)
    else:
        alpha, beta = (scalar_in("execute", named[name], self.c_value_type) for name in ("alpha", "beta"))
        body = code.update(self, alpha, a, b, beta, _tile(self, named["c"], named.get("ldc")))
    return tensor_call(self.get_layout_rmem_c(), "execute", body, *named.values())


def _filled_fragment(like: TensorType, dtype: Any, source: Argument) -> Plan:
    fragment = new_fragment(TensorType(like.layout, dtype))
    fill = copy_fragment(replace(source, name="src", place=0), Argument("dst", fragment.returns, 1))

    def emit(context: Any, builder: Any, values: Any) -> Any:
        made = fragment.emit(context, builder, ())
        fill.emit(context, builder, (values[source.place], made))
        return made

    return Plan(fragment.returns, emit)


@kernel_method(AccumulatorType, "make_empty_fragment")
def _make_empty_fragment(self: Argument) -> Plan:
    return new_fragment(TensorType(self.type.layout, numba_type(self.type.layout.dtype)))


@kernel_method(AccumulatorType, "get_results")
def _get_results(self: Argument) -> Plan:
    return _filled_fragment(self.type, numba_type(self.type.layout.dtype), self)


@kernel_method(AccumulatorType, "make_partition_and_copy")
def _make_partition_and_copy(self: Argument, src: Argument) -> Plan:
    return _filled_fragment(self.type, tensor_in("make_partition_and_copy", src).dtype, src)


@kernel_method(AccumulatorType, "partition_and_copy")
def _partition_and_copy(self: Argument, src: Argument, dst: Argument) -> Plan:
    return copy_fragment(src, dst)


@kernel_method(AccumulatorType, "partition_and_store")
def _partition_and_store(self: Argument, tensor: Argument) -> Plan:
    return copy_fragment(self, tensor)


@kernel_method(AccumulatorType, "clear")
def _clear(self: Argument) -> Plan:
    return clear(self)


@kernel_method(AccumulatorType, "finish_accumulation")
def _finish_accumulation(self: Argument) -> Plan:
    """A product's sums are whole when it returns."""
    return Plan(types.none, lambda *_: None)


def _ask(accumulator: Argument, expression: str, *index: Argument) -> Plan:
    parameters = [("int", "index")] * len(index)
    return call(
        code.product_function(accumulator.type.layout.MM, "ask", parameters, f"return {expression};", "int"), *index
    )


def _as_truth(asked: Plan) -> Plan:
    def emit(context: Any, builder: Any, values: Any) -> Any:
        return context.cast(builder, asked.emit(context, builder, values), types.int32, types.boolean)

    return Plan(types.boolean, emit)


@kernel_method(AccumulatorType, "is_thread_active")
def _is_thread_active(self: Argument) -> Plan:
    return _as_truth(_ask(self, "gemm.is_active()"))


@kernel_method(AccumulatorType, "is_predicated")
def _is_predicated(self: Argument) -> Plan:
    return _as_truth(_ask(self, "Gemm::has_gaps"))


@kernel_method(AccumulatorType, "is_index_in_bounds")
def _is_index_in_bounds(self: Argument, index: Argument) -> Plan:
    return _as_truth(_ask(self, "gemm.holds(index)", index))


@kernel_method(AccumulatorType, "map_fragment_index")
def _map_fragment_index(self: Argument, fragment_index: Argument) -> Plan:
    asked = [_ask(self, f"gemm.{axis}_of(index)", fragment_index) for axis in ("row", "column")]
    pair = types.UniTuple(types.int32, 2)

    def emit(context: Any, builder: Any, values: Any) -> Any:
        return context.make_tuple(builder, pair, [axis.emit(context, builder, values) for axis in asked])

    return Plan(pair, emit)
