"""A product's main loop, from global memory through stages of shared memory."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from ._checks import Descriptor, positive
from ._matmul import Matmul
from ._matmul_code import hopper_depth
from .common import Accumulator, only_in_kernels
from .common_cuda import Dim3, shared_memory_limit


@dataclass(frozen=True)
class PipelineShape:
    """What a kernel is compiled for: all of a `DevicePipeline` but its operands."""

    mm: Matmul
    pipeline_depth: int

    buffer_alignment = 16
    storage_alignment = 128
    storage_bytes = 512

    @property
    def stages(self) -> int:
        return max(self.pipeline_depth, 2)

    @property
    def block_dim(self) -> Dim3:
        return Dim3(self.mm.working_threads)

    @property
    def buffer_size(self) -> int:
        """The bytes of dynamic shared memory to launch with."""
        m, n, k = self.mm.size
        k = hopper_depth(self.mm) or k
        stage = 0
        for operand, shape in (("a", (m, k)), ("b", (k, n))):
            lines, length = shape if self.mm.is_row_major[operand] else shape[::-1]
            stage += lines * _core.gemm_leading(length, self.mm.item_bytes(operand)) * self.mm.item_bytes(operand)
        return self.stages * stage

    def check(self) -> None:
        mm = self.mm
        if not mm.with_pipeline:
            raise ValueError("DevicePipeline: the Matmul needs with_pipeline=True")
        if mm.block_dim != self.block_dim:
            raise ValueError(
                f"DevicePipeline: the Matmul's block is {tuple(mm.block_dim)}; expected whole warps along x"
            )
        if mm.data_type == "complex" and "conj_transposed" in (mm.transpose_mode or ()):
            raise ValueError("DevicePipeline: a pipeline does not conjugate its operands")
        if self.buffer_size > (limit := shared_memory_limit(mm.sm)):
            raise ValueError(
                f"DevicePipeline: {self.stages} stages take {self.buffer_size} bytes, but a block of sm {mm.sm} has at "
                f"most {limit}"
            )


def _describe(mm: Matmul, name: str, array: Any, gpu: int) -> tuple[Any, ...]:
    from cuda.bindings import driver

    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is None:
        raise ValueError(f"DevicePipeline: {name} is a {type(array).__name__}; expected an array on a GPU")
    dtype, shape, address = np.dtype(interface["typestr"]), interface["shape"], interface["data"][0]
    if dtype != (wanted := np.dtype(getattr(mm, f"{name}_value_type"))):
        raise TypeError(f"DevicePipeline: {name} is {dtype}, but the Matmul takes {wanted}")
    if address:
        _, found = driver.cuPointerGetAttribute(driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address)
        if found != gpu:
            raise ValueError(f"DevicePipeline: {name} is on GPU {found}, but the current one is {gpu}")
    steps = interface.get("strides") or [dtype.itemsize * int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    if any(step % dtype.itemsize for step in steps):
        raise ValueError(f"DevicePipeline: {name} has strides {steps} in bytes; expected whole elements")
    # A batch's axis comes last here, and first in C++.
    axes = (2, 0, 1) if len(shape) == 3 else range(len(shape))
    strides = tuple(steps[axis] // dtype.itemsize for axis in axes)
    return address, dtype.name, tuple(shape[axis] for axis in axes), strides, mm.is_row_major[name]


class DevicePipeline(Descriptor):
    """Two matrices on the GPU, or batches along a third axis, for a kernel with `extensions=pipeline_extensions`."""

    mm: Matmul
    pipeline_depth: int
    block_dim: Dim3
    buffer_size: int
    buffer_alignment: int
    storage_bytes: int
    storage_alignment: int

    def __init__(self, mm: Matmul, pipeline_depth: int, a: Any, b: Any) -> None:
        self.shape = PipelineShape(mm, positive("DevicePipeline", "pipeline_depth", pipeline_depth))
        self.shape.check()
        from numba import cuda

        gpu = int(cuda.current_context().device.id)
        self.a, self.b = a, b
        described = _describe(mm, "a", a, gpu), _describe(mm, "b", b, gpu)
        self.a_strides, self.b_strides = (
            strides[1:] + strides[:1] if len(strides) == 3 else strides for *_, strides, _ in described
        )
        operands = _core.gemm_operands(*described, gpu, hopper_depth(mm) is not None)
        self._operands = cuda.to_device(np.frombuffer(operands, np.uint8).copy())
        # A kernel on any stream may read them next.
        cuda.default_stream().synchronize()
        self.address: int = self._operands.__cuda_array_interface__["data"][0]

    def __getattr__(self, name: str) -> Any:
        if name not in PIPELINE_TRAITS:
            raise AttributeError(f"DevicePipeline has no attribute {name!r}")
        return getattr(self.shape, name)

    def get_tile(self, smem: Any, idx: Any, idy: Any) -> "TilePipeline":
        """For a row and a column of tiles. Each may be a pair, with the member of a's or b's batch."""
        self._only_in_kernels("get_tile")

    def reset_tile(self, tile_pipeline: "TilePipeline", idx: Any, idy: Any) -> None:
        """Moves what `get_tile` returned to another row and column of tiles."""
        self._only_in_kernels("reset_tile")


PIPELINE_TRAITS = tuple(inspect.get_annotations(DevicePipeline))


class TilePipeline:
    """One block's part of a `DevicePipeline`. Its methods exist in kernels alone."""

    def __init__(self, *_: object) -> None:
        only_in_kernels("TilePipeline")

    def get_accumulator(self) -> Accumulator:
        """Sums of zero, in the layout that `execute` takes."""
        only_in_kernels("get_accumulator")

    def execute(self, accumulator: Accumulator) -> None:
        """Adds the block's tile of the product to the sums."""
        only_in_kernels("execute")


class _PassByAddress:
    def prepare_args(self, kind: Any, value: Any, **_: object) -> tuple[Any, Any]:
        return kind, value.address if isinstance(value, DevicePipeline) else value


pipeline_extensions = [_PassByAddress()]
