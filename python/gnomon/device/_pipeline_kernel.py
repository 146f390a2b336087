"""Pipelines in numba-cuda kernels."""

from typing import Any

from numba.cuda import cgutils, types
from numba.cuda.core.errors import TypingError
from numba.cuda.cudadecl import registry as typing_registry
from numba.cuda.cudaimpl import registry as lowering_registry
from numba.cuda.datamodel import models
from numba.cuda.extending import register_model, typeof_impl
from numba.cuda.typing.templates import AttributeTemplate

from . import _matmul_code as code
from ._bridge import Argument, Plan, kernel_method
from ._constants import emit_constant, type_of_constant
from ._matmul_kernel import new_accumulator, sums_in
from ._pipeline import PIPELINE_TRAITS, DevicePipeline, PipelineShape
from ._tensor_kernel import tensor_call

_PLACE = types.UniTuple(types.uint32, 4)


class DevicePipelineType(types.CPointer):  # type: ignore[misc]
    """Points to the operands in global memory."""

    def __init__(self, shape: PipelineShape) -> None:
        self.shape = shape
        super().__init__(types.uint8)
        self.name = "DevicePipeline"

    @property
    def key(self) -> Any:
        return self.shape


class TilePipelineType(types.Type):  # type: ignore[misc]
    def __init__(self, shape: PipelineShape) -> None:
        self.shape = shape
        super().__init__("TilePipeline")

    @property
    def key(self) -> Any:
        return self.shape


register_model(DevicePipelineType)(models.PointerModel)
typeof_impl.register(DevicePipeline)(lambda pipeline, context: DevicePipelineType(pipeline.shape))


@register_model(TilePipelineType)
class _TileModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: TilePipelineType) -> None:
        members = [("operands", types.voidptr), ("shared", types.voidptr), ("place", types.CPointer(_PLACE))]
        super().__init__(manager, kind, members)


@typing_registry.register_attr
class _PipelineTraits(AttributeTemplate):  # type: ignore[misc]
    key = DevicePipelineType

    def generic_resolve(self, pipeline: DevicePipelineType, name: str) -> Any:
        return type_of_constant(getattr(pipeline.shape, name)) if name in PIPELINE_TRAITS else None


@lowering_registry.lower_getattr_generic(DevicePipelineType)  # type: ignore[untyped-decorator]
def _lower_trait(context: Any, builder: Any, pipeline: DevicePipelineType, _: Any, name: str) -> Any:
    value = getattr(pipeline.shape, name)
    return emit_constant(context, builder, type_of_constant(value), value)


def _place(idx: Argument, idy: Argument) -> Plan:
    """As a GemmPlace has it."""
    kinds = [tuple(given.type) if isinstance(given.type, types.BaseTuple) else (given.type,) for given in (idx, idy)]
    for given, items in zip((idx, idy), kinds, strict=True):
        if len(items) not in (1, 2) or not all(isinstance(item, types.Integer) for item in items):
            raise TypingError(f"DevicePipeline: {given.name} is {given.type}; expected an integer or a pair of them")

    def emit(context: Any, builder: Any, values: Any) -> Any:
        place = [context.get_constant(types.uint32, 0)] * 4
        for axis, given in enumerate((idx, idy)):
            value = values[given.place]
            items = cgutils.unpack_tuple(builder, value) if isinstance(given.type, types.BaseTuple) else [value]
            for level, (item, kind) in enumerate(zip(items, kinds[axis], strict=True)):
                place[axis + 2 * level] = context.cast(builder, item, kind, types.uint32)
        return context.make_tuple(builder, _PLACE, place)

    return Plan(_PLACE, emit)


@kernel_method(DevicePipelineType, "get_tile")
def _get_tile(self: Argument, smem: Argument, idx: Argument, idy: Argument) -> Plan:
    smem.check_array("get_tile", None)
    kind, place = TilePipelineType(self.type.shape), _place(idx, idy)

    def emit(context: Any, builder: Any, values: Any) -> Any:
        tile = cgutils.create_struct_proxy(kind)(context, builder)
        tile.operands = values[0]
        tile.shared = builder.bitcast(
            context.make_array(smem.type)(context, builder, values[1]).data, cgutils.voidptr_t
        )
        tile.place = cgutils.alloca_once_value(builder, place.emit(context, builder, values))
        return tile._getvalue()

    return Plan(kind, emit)


@kernel_method(DevicePipelineType, "reset_tile")
def _reset_tile(self: Argument, tile_pipeline: Argument, idx: Argument, idy: Argument) -> Plan:
    if tile_pipeline.type != TilePipelineType(self.type.shape):
        raise TypingError(f"reset_tile: tile_pipeline is {tile_pipeline.type}; expected a tile of this pipeline")
    place = _place(idx, idy)

    def emit(context: Any, builder: Any, values: Any) -> None:
        tile = cgutils.create_struct_proxy(tile_pipeline.type)(context, builder, values[1])
        builder.store(place.emit(context, builder, values), tile.place)

    return Plan(types.none, emit)


@kernel_method(TilePipelineType, "get_accumulator")
def _get_accumulator(self: Argument) -> Plan:
    return new_accumulator(self.type.shape.mm)


@kernel_method(TilePipelineType, "execute")
def _execute(self: Argument, accumulator: Argument) -> Plan:
    shape: PipelineShape = self.type.shape
    sums = sums_in("execute", shape.mm, accumulator)
    product = f"""using Pipeline = {code.pipeline_type(shape.mm, shape.stages)};
        static_assert(Pipeline::shared_memory_size == {shape.buffer_size});
        static_assert(Pipeline::suits_hopper == {int(code.hopper_depth(shape.mm) is not None)});
        static_assert(sizeof(Pipeline::Operands) == {shape.storage_bytes});
        struct Tile {{ const Pipeline::Operands* operands; void* shared; const gd::GemmPlace* place; }};
        const Tile tile = read<Tile>(self);
        Pipeline(threadIdx.x, tile.shared).multiply(*tile.operands, *tile.place, sums);
        """
    body = code.accumulate(shape.mm, product, sums.matrix("accumulator"), sums.value_type)
    return tensor_call(shape.mm.get_layout_rmem_c(), "pipeline", body, self, accumulator)


@kernel_method(TilePipelineType, "_del")
def _del(self: Argument) -> Plan:
    """A tile holds nothing between its products."""
    return Plan(types.none, lambda *_: None)
